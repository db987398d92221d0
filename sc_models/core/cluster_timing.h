// When a cluster takes, runs and retires its instructions.
#pragma once

#include <optional>
#include <vector>

#include "isa/cluster/receiver.h"
#include "sc_models/core/burst_writer.h"
#include "sc_models/core/drain_queue.h"
#include "sc_models/core/sweep_engine.h"
#include "sc_models/core/unit_timing.h"

namespace ktsim {

/// The sequencer runs one instruction at a time, but a GEMM retires as its sweep starts. So the
/// array, the drain queue and the burst writer each go on beside it, with no interlock on L1.
class ClusterTiming final : public UnitTiming {
 public:
  /// `banks` holds side A, then side B.
  ClusterTiming(const Context& context, NodeId node, Wire& wire, std::vector<BankPort*> banks);

 private:
  enum class State : std::uint8_t {
    kIdle,
    kFillStart,
    kFilling,
    kGemmWait,
    kDrainWait,
    kDrainStart,
    kDraining,
    kRetiring,
  };

  /// The registers that more than one block reads, as they stand at the start of a cycle.
  struct Flags {
    bool filling;
    bool drain_busy;
    bool writer_idle;
    bool takes_bursts;
  };

  /// While it waits, nothing more is taken from the receive queue.
  struct InboundEntry {
    L1Place place;
    Flit last_word;
    Cycle came;
    std::optional<Origin> fill{};  ///< That it counts for.
    std::optional<Flit> ack{};     ///< That follows it.
    Cycle due = came;
    bool is_written = false;
  };

  void step(Cycle cycle, bool may_send) override;
  void persist(Archive& archive) override;
  void persist_timing(Archive& archive) override;
  bool takes_early(const Flit& response) override;
  [[nodiscard]] bool is_upset() const override;
  [[nodiscard]] Counters counters() const override;
  void count_again(const Counters& before, const Counters& after) override;
  [[nodiscard]] UnitView view() override { return {.tile = tile_.all()}; }
  [[nodiscard]] bool owes_words() const override { return drain_.busy(); }
  [[nodiscard]] std::optional<Blockage> instruction_blockage() const override;
  [[nodiscard]] std::uint64_t debug_counter(Cycle cycle) const override;

  [[nodiscard]] Activity activity(Cycle cycle, const Flags& flags) const;
  void send_next(Cycle cycle);
  void sequence(Cycle cycle, const Flags& flags);
  void begin(const ClusterInstruction& instruction, Cycle cycle);
  void try_gemm(Cycle cycle, const Flags& flags);
  void try_drain(Cycle cycle);
  void enter(State state, Cycle at);
  void finish(Cycle last_cycle);
  void add_from_peer(Cycle cycle, const Flags& flags);
  void receive(const Flit& flit, Cycle cycle, const Flags& flags);
  /// Offers the assembled entry to its bank. In the RTL that always takes it at once.
  void store(InboundEntry& inbound, Cycle cycle);
  /// Reports an instruction that takes the drain path from words that are still on it.
  void check_target(Cycle cycle, const Flags& flags) const;

  Tile tile_;
  DrainTarget target_;
  ClusterReceiver receiver_;
  DrainQueue drain_;
  BurstWriter writer_;
  SweepEngine array_;

  State state_ = State::kIdle;
  Cycle state_from_ = kLongAgo;
  ClusterInstruction instruction_;
  std::uint8_t entries_received_ = 0;  ///< Eight bits, so a FILL of more than 255 never ends.
  std::uint16_t executed_ = 0;
  CycleCounter fill_cycles_;

  std::optional<InboundEntry> inbound_;
  std::optional<Flit> ack_;
  std::optional<Flit> request_;

  std::optional<int> peer_sub_tile_;  ///< An inbound sub-tile that waits for the accumulator.
  Origin peer_origin_;
  bool peer_open_ = false;     ///< A burst for the tile holds off GEMM and DRAIN.
  bool peer_granted_ = false;  ///< And the last sweep has left the accumulator to it.
};

}  // namespace ktsim
