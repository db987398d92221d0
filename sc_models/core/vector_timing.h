// When a vector core executes each word of its kernel.
#pragma once

#include <optional>

#include "isa/vector/datapath.h"
#include "isa/vector/transfers.h"
#include "sc_models/core/unit_timing.h"
#include "sc_models/core/vector_l1.h"
#include "sc_models/core/vector_lanes.h"
#include "sc_models/core/vector_sender.h"
#include "sc_models/core/vector_word_timing.h"

namespace ktsim {

/// A word that stays within the registers is timed in one go when it is fetched. One that touches
/// L1 or the port is stepped a transfer at a time, since the mesh can get in its way.
class VectorTiming final : public UnitTiming {
 public:
  VectorTiming(const Context& context, NodeId node, Wire& wire,
               const std::vector<BankPort*>& banks);

 private:
  enum class State : std::uint8_t {
    kIdle,
    kFetch,
    kLoad,
    kStore,
    kFillWait,
    kFill,
    kDrain,
    kBarrier,
    kHalt,
    kRetiring,
    kStuck,
  };

  void step(Cycle cycle, bool may_send) override;
  void persist(Archive& archive) override;
  void persist_timing(Archive& archive) override;
  [[nodiscard]] bool is_upset() const override;
  [[nodiscard]] Counters counters() const override;
  void count_again(const Counters& before, const Counters& after) override;
  [[nodiscard]] UnitView view() override { return {&datapath_.state()}; }
  [[nodiscard]] std::optional<Blockage> instruction_blockage() const override;
  [[nodiscard]] std::uint64_t debug_counter(Cycle cycle) const override;

  void sequence(Cycle cycle);
  void begin_command(const VectorCommand& command, Cycle cycle);
  void receive(const Flit& flit, Cycle cycle);
  void enter(State state, Cycle at);
  /// The kernel's last state is in `cycle`.
  void end_kernel(VectorFault fault, Cycle cycle);

  // The words of a kernel, in vector_kernel.cpp. `execute` is the cycle after decoding.
  void fetch(Cycle cycle);
  void execute_word(Cycle execute);
  /// Enters `state` for the next word of the walk, or fetches if none is left.
  void walk_on(State state, Cycle from);
  void load(Cycle cycle);
  void store(Cycle cycle);
  void fill(Cycle cycle);
  void drain(Cycle cycle);
  void halt(Cycle cycle);
  /// How many words from the next on one request can move.
  [[nodiscard]] int burst_words() const;
  /// Returns the cycle in which a read of this cycle is over.
  Cycle after(const VectorL1::Read& read, Cycle cycle);
  /// False, with a stall noted and a step asked for, until `cycle` has reached `until`.
  bool reached(Cycle cycle, Cycle until, Activity otherwise);

  VectorDatapath datapath_;
  VectorLanes lanes_;
  VectorL1 l1_;
  VectorSender sender_;
  VectorReceiver receiver_;

  State state_ = State::kIdle;
  Cycle state_from_ = kLongAgo;
  Result result_;
  Cycle kernel_began_;
  Cycle kernel_ended_;
  Cycles last_kernel_cycles_ = 0;  ///< `CU_DBG` shows them until the next kernel starts.
  Cycle burst_fault_from_ =
      kNever;  ///< When the sequencer can see a bad burst that it has not reported.
  Cycle last_burst_fault_ = kLongAgo;
  Cycle receive_from_ = kLongAgo;

  // The word being executed.
  KernelStep step_;
  WordMoves moves_;
  Cycle move_due_;
  int burst_left_ = 0;  ///< Words of a VDRAIN's open burst.
};

}  // namespace ktsim
