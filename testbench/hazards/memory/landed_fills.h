// Which of a vector core's VFILLs are sure to have landed.
#pragma once

#include <algorithm>
#include <deque>

#include "isa/events/events.h"
#include "isa/unit/per_unit.h"
#include "isa/vector/sequencer.h"
#include "isa/vector/step.h"

namespace ktsim {

/// VBAR, VHALT and the next VFILL each wait for every word in flight.
class LandedFills {
 public:
  void on(const RoundBegan& /*event*/) {
    barriers_.for_each([](NodeId /*node*/, std::deque<Origin>& barriers) { barriers.clear(); });
  }

  void on(const KernelStepBegan& event) {
    const VectorOp op = event.step.instruction.op;
    if (op != VectorOp::kBar && op != VectorOp::kHalt && op != VectorOp::kFill) return;
    std::deque<Origin>& barriers = barriers_[event.node];
    barriers.push_back(event.step.origin);
    if (barriers.size() > kRemembered) barriers.pop_front();
  }

  /// The step that first waits for a VFILL's words, or null if none has come yet.
  [[nodiscard]] const Origin* barrier_after(const Origin& fill) const {
    const std::deque<Origin>* barriers = barriers_.find(fill.node);
    if (barriers == nullptr) return nullptr;
    const auto found = std::ranges::upper_bound(*barriers, fill, std::less());
    return found == barriers->end() ? nullptr : &*found;
  }

 private:
  /// Accesses are never that many barriers behind, and a later barrier proves as much.
  static constexpr std::size_t kRemembered = 1024;

  PerUnit<std::deque<Origin>> barriers_;
};

}  // namespace ktsim
