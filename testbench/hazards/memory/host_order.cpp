// Follows the host's steps from one piece of work to the next.
#include "testbench/hazards/memory/host_order.h"

#include <algorithm>
#include <span>

namespace ktsim {

using StepKind = HostStepped::Kind;

void HostOrder::on(const AwaitMet& event) {
  steps_.push_back({{StepKind::kSawSignals, program_.context().mesh()},
                    program_.last_awaited(event.node),
                    event.node});
}

Origin HostOrder::stamped(Origin outsider) const {
  const HostStepped start{outsider.is_mover() ? StepKind::kMove : StepKind::kKick, outsider.mesh()};
  std::size_t step = steps_.size();
  while (step != 0 && steps_[step - 1].what != start) --step;
  outsider.word = static_cast<std::uint32_t>(step);
  return outsider;
}

std::size_t HostOrder::start_of(const Origin& origin) const {
  if (origin.is_outsider()) return origin.word;
  const HostStepped kick{StepKind::kKick, program_.context().mesh()};
  std::size_t step = steps_.size();
  while (step != 0 &&
         (steps_[step - 1].what != kick || steps_[step - 1].instruction > origin.instruction))
    --step;
  return step;
}

std::size_t HostOrder::next(std::size_t step, const HostStepped& what) const {
  while (++step <= steps_.size() && steps_[step - 1].what != what) continue;
  return step;
}

bool HostOrder::awaited_before(const Origin& earlier, const Origin& later) const {
  const std::size_t start = start_of(later);
  if (!earlier.is_outsider()) {
    return std::ranges::any_of(std::span(steps_).first(start), [&](const Step& step) {
      return step.what.kind == StepKind::kSawSignals && step.awaited == earlier.node &&
             step.instruction >= earlier.instruction;
    });
  }
  // Nothing tells the host that a drain from another mesh has landed.
  if (!earlier.is_mover()) return false;
  const int here = program_.context().mesh();
  std::size_t seen = next(start_of(earlier), {StepKind::kSawIdleMover, earlier.mesh()});
  if (earlier.mesh() != here) {
    seen = next(seen, {StepKind::kRing, earlier.mesh(), here});
    seen = next(seen, {StepKind::kSawDoorbell, here, earlier.mesh()});
  }
  return seen < start;
}

bool HostOrder::acknowledged_before(const Origin& burst, NodeId receiver,
                                    const Origin& later) const {
  const std::size_t end = start_of(later);
  for (std::size_t index = start_of(burst); index < end; ++index) {
    const Step& step = steps_[index];
    if (step.what.kind == StepKind::kSawSignals && step.awaited == receiver) return true;
  }
  return false;
}

}  // namespace ktsim
