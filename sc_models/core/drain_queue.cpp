// Issues a DRAIN's reads of the tile and keeps count of the words in flight.
#include "sc_models/core/drain_queue.h"

#include "isa/cluster/cluster_access.h"

namespace ktsim {
namespace {

/// Room that is kept for the words which a sweep issues before it sees the stall.
constexpr int kQueueMargin = 16;
/// A DRAIN's read passes a register on its way to the accumulator.
constexpr Cycles kIssueToCommand = 1;

}  // namespace

DrainQueue::DrainQueue(const Machine& machine, Tile& tile, const DrainTarget& target,
                       Agenda& agenda)
    : pipeline_(machine),
      limit_(machine.drain_queue_depth - kQueueMargin),
      tile_(tile),
      target_(target),
      agenda_(agenda),
      words_(machine.fifo_latency),
      announcements_(ClusterPipeline::kIssueToArray) {}

void DrainQueue::restart() { outstanding_ = produced_ = popped_ = 0; }

void DrainQueue::emit(std::optional<int> sub_tile, Cycle issued) {
  announcements_.push(true, issued);
  if (sub_tile) push_fp16(*sub_tile, issued + pipeline_.issue_to_command);
}

std::optional<DrainQueue::Item> DrainQueue::step(Cycle cycle, bool has_room) {
  std::optional<Item> leaving;
  if (has_room && words_.ready(cycle)) {
    leaving = words_.front();
    words_.pop(cycle);
  }
  int entering = 0;
  if (announcements_.ready(cycle)) {
    announcements_.pop(cycle);
    entering = 1;
  }
  if (to_issue_ > 0 && !at_limit() && next_issue_ <= cycle) entering += issue(cycle);
  if (waiting_ && popped_ >= wanted_) {
    waiting_ = false;
    agenda_.again();
  }

  // A start reads the counters as they were, and a reset wins over this cycle's changes.
  if (starting_ && starting_->fuse) waiting_ = popped_ < starting_->count();
  const int left = leaving ? 1 : 0;
  outstanding_ = static_cast<std::uint16_t>(outstanding_ + entering - left);
  popped_ = static_cast<std::uint16_t>(popped_ + left);
  if (starting_) begin(*starting_);

  if (entering != 0 || leaving) agenda_.again();
  agenda_.at(words_.ready_at());
  agenda_.at(announcements_.ready_at());
  agenda_.at(next_issue_);
  return leaving;
}

void DrainQueue::begin(const ClusterInstruction& drain) {
  wanted_ = drain.count();
  if (!drain.fuse) {
    const DrainAccess access = DrainAccess::of_drain(drain);
    restart();
    to_issue_ = access.sub_tiles;
    raw_ = access.raw;
  }
  starting_.reset();
  agenda_.again();
}

int DrainQueue::issue(Cycle cycle) {
  const int sub_tile = wanted_ - to_issue_--;
  last_command_ = cycle + kIssueToCommand;
  if (!raw_) {
    push_fp16(sub_tile, last_command_);
    return 1;
  }
  // The two words enter the queue one after the other, so a read issues every other cycle.
  Cycle written = last_command_ + pipeline_.command_to_write + ClusterPipeline::kWriteToRaw;
  for (const Word& word : tile_.drain_raw(sub_tile)) {
    words_.push({produced_++, word}, written);
    written = written + 1;
  }
  next_issue_ = cycle + 2;
  return 2;
}

void DrainQueue::push_fp16(int sub_tile, Cycle command) {
  const Cycle written = command + pipeline_.command_to_write + ClusterPipeline::kWriteToFp16;
  const int index = produced_++;
  words_.push({index, tile_.drain(sub_tile, written, target_.address(index), target_.origin())},
              written);
}

}  // namespace ktsim
