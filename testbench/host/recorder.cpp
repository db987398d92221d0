// Keeps both forms side by side, since only the end shows which is needed.
#include "testbench/host/recorder.h"

#include "isa/agent/registers.h"

namespace ktsim {

void CaptureRecorder::performed(const Op& op) {
  if (const auto* write = std::get_if<WriteOp>(&op)) {
    rounds_.add_write(write->address, {write->bytes.begin(), write->bytes.end()});
    set_names(rounds_.ops.back(), write->names);
    accesses_.ops.push_back(rounds_.ops.back());
    accesses_.storage.push_back(rounds_.storage.back());
    return;
  }
  const auto* poll = std::get_if<PollOp>(&op);
  const auto* set = std::get_if<SetOp>(&op);
  const bool is_in_round =
      set != nullptr && static_cast<Register>(set->offset) != Register::kClockDividers;
  if (poll == nullptr && !is_in_round) rounds_.ops.push_back(op);
  // Only the last value of a run of reads matters.
  const auto* last = accesses_.ops.empty() ? nullptr : std::get_if<PollOp>(&accesses_.ops.back());
  if (poll != nullptr && last != nullptr && last->mesh == poll->mesh &&
      last->offset == poll->offset)
    accesses_.ops.pop_back();
  accesses_.ops.push_back(op);
}

}  // namespace ktsim
