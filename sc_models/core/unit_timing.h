// The port that every unit has: its queues, its completions and its one outbound register.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "isa/events/blockage.h"
#include "isa/machine/context.h"
#include "isa/machine/unit_kind.h"
#include "isa/machine/unit_view.h"
#include "isa/mesh/unit_protocol.h"
#include "isa/unit/bank.h"
#include "sc_models/core/cycle_counter.h"
#include "sc_models/core/part.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

/// A unit derives from it, and is stepped through the cycles in which something can happen.
class UnitTiming : public Part {
 public:
  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) final;
  [[nodiscard]] int room(std::size_t /*port*/) const final {
    return std::min(instructions_.room(), received_.room());
  }
  void offer_later(std::size_t port, std::span<const LaterFlit> flits, Cycle cycle) final;
  void accepted(std::size_t port, Cycle cycle) final;
  void advance(Cycle now) final;
  [[nodiscard]] Cycle next_wake() const final { return agenda_.next(); }

  /// What the unit waits for, if it is not idle. Meant for when nothing is left to wake it.
  [[nodiscard]] std::optional<Blockage> blockage() const;

  /// Without its L1, which is its module's.
  [[nodiscard]] virtual UnitView view() { return {}; }
  /// As in `FastUnit`.
  [[nodiscard]] virtual bool owes_words() const { return false; }
  void persist_with_port(Archive& archive);
  /// What decides its later cycles besides. One that overrides it calls it.
  virtual void persist_timing(Archive& archive);

  // A round that the fast engine runs for it needs these.
  /// True if a bad or unfinished burst will get in the way of its next instructions.
  [[nodiscard]] virtual bool is_upset() const { return true; }
  /// What a control request can read, and no program changes. The first is the port's.
  using Counters = std::array<Cycles, 3>;
  [[nodiscard]] virtual Counters counters() const { return {busy_.total()}; }
  /// They move on as they did between those two.
  virtual void count_again(const Counters& before, const Counters& after) {
    busy_.add(after[0] - before[0]);
  }

 protected:
  UnitTiming(const Context& context, NodeId node, Wire& wire);

  /// The same bytes as its fast mode's `persist`.
  virtual void persist(Archive& archive);
  /// One cycle. `may_send` says whether the unit can load the outbound register in it.
  virtual void step(Cycle cycle, bool may_send) = 0;
  /// It may take a read response that finds the receive queue empty here and now, if it is sure to
  /// take it as soon as it can, and nothing will show of that. It is then spared a step.
  virtual bool takes_early(const Flit& /*response*/) { return false; }
  /// What the running instruction waits for, other than the link.
  [[nodiscard]] virtual std::optional<Blockage> instruction_blockage() const {
    return std::nullopt;
  }
  /// The value of `CU_DBG` in a cycle that has been stepped, or that needed no step.
  [[nodiscard]] virtual std::uint64_t debug_counter(Cycle /*cycle*/) const { return 0; }
  /// As in `FastUnit`.
  virtual void amend(UnitStatus& /*status*/) const {}

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] NodeId memory_port() const { return memory_port_; }
  /// Of the instruction that was taken last.
  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] Header running_header() const { return running_.value_or(Header{}); }
  [[nodiscard]] Agenda& agenda() { return agenda_; }

  /// The next instruction, if the unit can latch it in this cycle.
  template <class Record>
  std::optional<Record> take_instruction(Cycle cycle) {
    const std::optional<Word> payload = take_payload(cycle);
    if (!payload) return std::nullopt;
    const auto instruction = decode<Record>(*payload);
    announce(*payload, DecodedInstruction::of(instruction), cycle);
    return instruction;
  }
  void retire(Result result, Cycle cycle);

  /// The head of the receive queue, if it can be read in this cycle.
  [[nodiscard]] const Flit* received(Cycle cycle) const {
    return received_.ready(cycle) ? &received_.front() : nullptr;
  }
  void pop_received(Cycle cycle);

  void send(const Flit& flit, Cycle cycle);
  [[nodiscard]] bool link_is_free(Cycle cycle) const { return link_.is_free(cycle); }
  /// What a unit is doing while its last flit is not taken.
  [[nodiscard]] Activity blocked_activity() const { return blocked_activity_; }

  /// The writes whose acknowledgement has not arrived by this cycle. The RTL does not count them;
  /// with `completion-before-data` turned off, an instruction waits for zero.
  [[nodiscard]] int unacknowledged_writes(Cycle cycle) const {
    return writes_in_flight_ + (last_ack_ >= cycle ? 1 : 0);
  }
  [[nodiscard]] bool writes_hold_completion(Cycle cycle) const {
    return !context_.errata().completion_before_data && unacknowledged_writes(cycle) != 0;
  }

  void note(Activity activity, Cycle from);

 private:
  struct ControlRequest {
    Flit flit;
    std::uint32_t instructions_before = 0;  ///< How many had been queued when it came.
  };

  std::optional<Word> take_payload(Cycle cycle);
  void announce(const Word& payload, const DecodedInstruction& instruction, Cycle cycle) const;
  Cycle admit(const Flit& flit, Cycle cycle);
  void enqueue(const Flit& flit, Cycle taken);
  void retry_inbound();
  void latch_control(Cycle cycle);
  /// Completions go first, then a control reply. Returns true if the register is left to the unit.
  bool serve_link(Cycle cycle);
  /// The port's registers in the cycle before the one being stepped.
  [[nodiscard]] UnitStatus status_in(Cycle cycle, const ControlRequest& request) const;
  /// Counts the cycles before `cycle` in which the unit was busy as `CU_STATUS` means it.
  void count_busy(Cycle cycle);

  const Context& context_;
  NodeId node_;
  NodeId memory_port_;
  const UnitKind& kind_;
  Agenda agenda_;
  LinkPort link_;
  TimedQueue<Flit> instructions_;
  TimedQueue<Flit> received_;
  TimedQueue<Flit> completions_;
  TimedQueue<ControlRequest> control_requests_;
  std::optional<Flit> control_reply_;
  Cycle replied_at_ = kLongAgo;

  std::optional<Header> running_;
  Origin origin_;
  Cycle taken_at_ = kLongAgo;
  Cycle retired_at_ = kLongAgo;
  std::uint32_t admitted_ = 0;
  std::uint32_t retired_ = 0;
  CycleCounter busy_;
  int writes_in_flight_ = 0;
  Cycle last_ack_ = kLongAgo;
  Activity activity_ = Activity::kIdle;
  Activity blocked_activity_ = Activity::kWaitsForLink;
};

/// The timing of whatever unit the map has at `node`. `banks` has a port for each side.
std::unique_ptr<UnitTiming> make_unit_timing(const Context& context, NodeId node, Wire& wire,
                                             const std::vector<BankPort*>& banks);

}  // namespace ktsim
