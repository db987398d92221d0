// Drives a part's timing with no kernel: flits go in at chosen cycles, and what comes out is kept.
#pragma once

#include <array>
#include <deque>
#include <utility>
#include <vector>

#include "isa/machine/context.h"
#include "sc_models/core/part.h"

namespace ktsim::test {

using CycleList = std::vector<Cycles>;

/// The far end of both links at one port.
class FarEnd final : public Wire {
 public:
  /// Offers a flit from `cycle` on, behind those before it.
  void put(const Flit& flit, Cycles cycle) { waiting_.emplace_back(flit, Cycle{cycle}); }

  /// When the part's flits of one type were taken.
  [[nodiscard]] CycleList cycles_of(FlitType type) const {
    CycleList cycles;
    for (const auto& [flit, cycle] : got) {
      if (flit.header.type == type) cycles.push_back(cycle);
    }
    return cycles;
  }

  /// It takes nothing between these, and does not say in advance for how long.
  Cycles busy_from = 0;
  Cycles busy_until = 0;
  std::vector<std::pair<Flit, Cycles>> got;
  CycleList given;  ///< When the part took each flit.

 private:
  friend class Rig;

  Cycle send(const Flit& flit, Cycle cycle) override {
    owes_answer_ = busy_from <= cycle.count && cycle.count < busy_until;
    got.emplace_back(flit, owes_answer_ ? busy_until : cycle.count);
    return owes_answer_ ? kNever : cycle;
  }
  void take(Cycle cycle) override {
    given.push_back(cycle.count);
    free_at_ = cycle;
  }

  /// A link starts at a register, so what happens in one cycle is told in the one before.
  void step(Part& part, std::size_t port, Cycle now) {
    if (owes_answer_ && busy_until <= now.count + 1) {
      owes_answer_ = false;
      part.accepted(port, {busy_until});
    }
    if (waiting_.empty() || waiting_.front().second > now + 1 || free_at_ > now) return;
    free_at_ = part.offer(port, waiting_.front().first, now + 1);
    if (is_known(free_at_)) take(free_at_);
    waiting_.pop_front();
  }

  std::deque<std::pair<Flit, Cycle>> waiting_;
  Cycle free_at_ = kLongAgo;
  bool owes_answer_ = false;
};

class Rig {
 public:
  explicit Rig(const Machine& machine = {}) : context(machine) {}

  void run(Part& part, Cycles until = 3000) {
    for (; now_.count < until; now_ = now_ + 1) {
      for (std::size_t port = 0; port < ends.size(); ++port) ends[port].step(part, port, now_);
      if (part.next_wake() <= now_) part.advance(now_);
    }
  }

  /// Appends the cycle of each such event to `cycles`.
  template <class Event>
  void record(CycleList& cycles) {
    context.events().subscribe<Event>(
        [&cycles](const Event& event) { cycles.push_back(event.cycle.count); });
  }

  Context context;
  std::array<FarEnd, 5> ends;

 private:
  Cycle now_;
};

/// A unit on a rig. Its instructions come from the dispatch agent at (0,1).
class UnitRig : public Rig {
 public:
  explicit UnitRig(const Machine& machine) : Rig(machine) {
    record<InstructionBegan>(taken);
    record<InstructionEnded>(done);
    context.events().subscribe<BankAccessed>([this](const BankAccessed& event) {
      (event.write ? writes : reads).push_back(event.access);
    });
  }

  void put(FlitType type, const Word& payload, Cycles cycle, std::uint8_t txn = 0,
           std::uint8_t rsvd = 0) {
    mesh.put({{{}, {0, 1}, type, txn, false, rsvd}, payload}, cycle);
  }
  template <class Instruction>
  void instruct(const Instruction& instruction, Cycles cycle = 10) {
    put(FlitType::kInstruction, encode(instruction), cycle);
  }

  FarEnd& mesh = ends[0];
  CycleList taken;
  CycleList done;
  std::vector<BankAccess> reads;
  std::vector<BankAccess> writes;
};

}  // namespace ktsim::test
