// The walk from a round's last signal, through units, dispatch and the host, to its first cycle.
#include <algorithm>

#include "testbench/profile/round_record.h"

namespace ktsim {
namespace {

class PathWalk {
 public:
  explicit PathWalk(RoundRecord& round) : round_(round), cursor_(round.end) {}

  Path walk() && {
    std::optional<Step> step;
    if (round_.awaited) step = from_signal(*round_.awaited);
    while (step) {
      at_ = &round_.instructions[step->instruction];
      step = step->in_unit ? through_unit(step->instruction) : through_dispatch();
    }
    wait_as_host(round_.begin);
    return path_;
  }

 private:
  /// The cursor is at the end of an instruction, or at its dispatch.
  struct Step {
    std::size_t instruction = 0;
    bool in_unit = false;
  };

  void give(Cause cause, Cycles cycles) {
    cycles = std::clamp<Cycles>(cycles, 0, cursor_ - round_.begin);
    cursor_ = cursor_ - cycles;
    path_[cause] += cycles;
    if (at_ != nullptr) at_->on_path[cause] += cycles;
  }
  void back_to(Cycle cycle, Cause cause) { give(cause, cursor_ - cycle); }

  void wait_as_host(Cycle from) {
    at_ = nullptr;
    const auto& work = round_.agent_work;
    for (auto each = work.rbegin(); each != work.rend(); ++each) {
      if (each->from >= cursor_ || each->until <= from) continue;
      back_to(std::min(each->until, cursor_), Cause::kHost);
      back_to(std::max(each->from, from), each->cause);
    }
    back_to(from, Cause::kHost);
  }

  Step from_signal(const SeenSignal& signal) {
    const Cycle ended = round_.instructions[signal.instruction].ended;
    wait_as_host(std::max(signal.arrived, ended));
    give(Cause::kMemory, std::min(signal.behind_writes, cursor_ - ended));
    back_to(ended, Cause::kLink);
    return {signal.instruction, true};
  }

  /// Shares the cycles back to `first` out as the unit spent them.
  void spend(const Spent& before, const Spent& after, Cycle first, Cycles queued, Cause if_busy) {
    const auto of = [&](Activity activity) {
      return after[static_cast<std::size_t>(activity)] - before[static_cast<std::size_t>(activity)];
    };
    const auto take = [&](Cause cause, Cycles cycles) {
      give(cause, std::min(cycles, cursor_ - first));
    };
    const Cycles memory =
        of(Activity::kWaitsForMemory) + (if_busy == Cause::kMemory ? of(Activity::kBusy) : 0);
    take(Cause::kPort, std::min(queued, memory));
    take(Cause::kMemory, memory - queued);
    take(Cause::kLink, of(Activity::kWaitsForLink));
    take(Cause::kBank, of(Activity::kWaitsForBank));
    take(Cause::kDependency, of(Activity::kWaitsForResults));
    back_to(first, Cause::kCompute);
  }

  Step through_unit(std::size_t index) {
    const Issued& now = *at_;
    // A sweep outlasts its GEMM, and runs beside the FILLs that follow. It is on the path only if
    // it outlasts those too. Otherwise the last of them was seen to wait.
    outlasts_sweep_ =
        now.is(ClusterOp::kFill) && (outlasts_sweep_ || now.spent(Activity::kWaitsForMemory) != 0);
    // The array is busy while a FILL's writes wait for it, but that wait is the bank's doing.
    Spent spent = now.at_end;
    if (now.is(ClusterOp::kFill)) {
      const Cycles held = std::clamp<Cycles>(now.held - now.spent(Activity::kWaitsForBank), 0,
                                             now.spent(Activity::kBusy));
      spent[static_cast<std::size_t>(Activity::kBusy)] -= held;
      spent[static_cast<std::size_t>(Activity::kWaitsForBank)] += held;
    }
    spend(now.at_begin, spent, now.began, now.queued,
          outlasts_sweep_ ? Cause::kMemory : Cause::kCompute);
    if (now.was_waiting && now.runs_after) {
      const Issued& before = round_.instructions[*now.runs_after];
      spend(before.at_end, now.at_begin, before.ended, 0, Cause::kCompute);
      return {*now.runs_after, true};
    }
    outlasts_sweep_ = false;
    back_to(now.dispatched, Cause::kLink);
    return {index, false};
  }

  std::optional<Step> through_dispatch() {
    const Issued& now = *at_;
    const Cycle last_sent =
        now.sent_after ? round_.instructions[*now.sent_after].dispatched : round_.begin;
    give(Cause::kDispatch, std::min(now.pace, cursor_ - last_sent));
    switch (now.gap) {
      case Issued::Gap::kNone: back_to(last_sent, Cause::kLink); break;
      case Issued::Gap::kCredit:
        // While its own unit still worked, more credit would have won nothing.
        if (now.runs_after) {
          const Cycle ended = round_.instructions[*now.runs_after].ended;
          if (last_sent < ended && ended <= cursor_) {
            back_to(ended, Cause::kCredit);
            return Step{*now.runs_after, true};
          }
        }
        back_to(last_sent, Cause::kCredit);
        break;
      case Issued::Gap::kKick:
        if (now.awaited && now.awaited->arrived > last_sent) return from_signal(*now.awaited);
        wait_as_host(last_sent);
        break;
    }
    return now.sent_after ? std::optional(Step{*now.sent_after, false}) : std::nullopt;
  }

  RoundRecord& round_;
  Cycle cursor_;
  Path path_;
  Issued* at_ = nullptr;
  bool outlasts_sweep_ = false;
};

}  // namespace

Path trace_critical_path(RoundRecord& round) { return PathWalk(round).walk(); }

}  // namespace ktsim
