// What a checkpoint keeps of an idle mesh. `persist` has the same bytes as in the fast mode, and
// `persist_timing` adds the arbiters, counters and stamps that can still bear on a later cycle.
#include "isa/base/archive.h"
#include "sc_models/core/cluster_timing.h"
#include "sc_models/core/dispatch_timing.h"
#include "sc_models/core/dram_timing.h"
#include "sc_models/core/interlink_timing.h"
#include "sc_models/core/memory_agent_timing.h"
#include "sc_models/core/mover_timing.h"
#include "sc_models/core/vector_timing.h"
#include "sc_models/core/vector_word_timing.h"

namespace ktsim {

void UnitTiming::persist_with_port(Archive& archive) {
  archive(retired_);
  admitted_ = retired_;
  persist(archive);
}

void UnitTiming::persist(Archive& /*archive*/) { refuse_to_persist(kind_); }

void UnitTiming::persist_timing(Archive& archive) {
  archive(replied_at_, origin_, taken_at_, retired_at_, busy_, writes_in_flight_, last_ack_,
          activity_, blocked_activity_);
}

void ClusterTiming::persist(Archive& archive) { archive(receiver_, executed_, drain_); }

void ClusterTiming::persist_timing(Archive& archive) {
  UnitTiming::persist_timing(archive);
  archive(target_, array_, instruction_, fill_cycles_, peer_open_, peer_granted_);
}

void DrainQueue::persist(Archive& archive) {
  produced_ = popped_ = static_cast<std::uint16_t>(archive.pass(int{popped_}));
}

void SweepEngine::persist(Archive& archive) {
  archive(origin_, pace_, first_issue_, last_issue_, last_command_, busy_);
}

void VectorTiming::persist(Archive& archive) {
  lanes_.write_back();
  archive(datapath_.state(), receiver_);
  const bool has_fault = archive.pass(is_known(burst_fault_from_));
  if (archive.loads()) burst_fault_from_ = has_fault ? kLongAgo : kNever;
}

void VectorTiming::persist_timing(Archive& archive) {
  UnitTiming::persist_timing(archive);
  archive(lanes_, l1_, sender_, kernel_began_, kernel_ended_, last_kernel_cycles_,
          last_burst_fault_);
}

void VectorLanes::persist(Archive& archive) {
  archive(stages_);
  archive.each(beats_, [&](Beat& beat) {
    Chunk value = values_.empty() ? Chunk{} : value_of(beat);
    archive(value, beat.origin, beat.issued);
    if (!values_.empty()) value_of(beat) = value;
    for (std::uint8_t* field :
         {&beat.depth, &beat.stages_done, &beat.chunk, &beat.phase, &beat.target})
      *field = static_cast<std::uint8_t>(archive.pass<int>(*field));
    archive(beat.compares, beat.compared, beat.lanes);
  });
  archive(retired_, pending_, compares_, last_issue_, last_issuer_);
}

void LaneRehearsal::persist(Archive& archive) { archive(lanes_, fetch_); }

void VectorL1::persist(Archive& archive) { archive(upper_half_, words_come_, fills_in_flight_); }

void VectorSender::persist(Archive& archive) { archive(route_, extent_, burst_sent_); }

void DispatchTiming::persist(Archive& archive) { archive(dispatcher_); }

void MemoryAgentTiming::persist(Archive& archive) {
  std::size_t reads = 0;
  std::size_t writes = 0;
  for (std::size_t port = 0; port < stations_.size(); ++port) {
    reads += dram_.reads(port);
    writes += dram_.writes(port);
  }
  archive(reads, writes);
  if (archive.loads()) dram_.set_counts(reads, writes);
  if (archive.pass(mover_ != nullptr)) archive(mover().state());
  if (interlink_) archive(interlink_->state());
}

void MemoryAgentTiming::persist_timing(Archive& archive) {
  archive(upward_turn_, outward_turn_);
  if (archive.pass(mover_ != nullptr)) archive(mover());
  if (interlink_) archive(*interlink_);
  archive(dram_);
}

bool MemoryAgentTiming::is_idle(Cycle now) {
  if (mover_) mover_->publish(now);
  if (interlink_) interlink_->publish(now);
  return !busy() && !(mover_ && mover_->is_active()) &&
         std::ranges::none_of(stations_, [](const Station& at) { return at.port->has_write(); });
}

void DramPort::set_counts(std::size_t reads, std::size_t writes) {
  for (Requester& requester : requesters_) {
    requester.reads = std::exchange(reads, 0);
    requester.writes = std::exchange(writes, 0);
  }
}

void DramPort::persist(Archive& archive) { archive(turns_); }

void MoverTiming::persist(Archive& archive) { archive(jitter_); }

void InterlinkTiming::persist(Archive& archive) {
  for (LinkEndTiming& link : links_) archive(link);
  archive(offered_, offered_at_, outbound_, outbound_side_, last_source_, inbound_side_);
}

void LinkEndTiming::persist(Archive& archive) { archive(jitter_, channels_); }

void DramTiming::persist(Archive& archive) { archive(read_jitter_, write_jitter_); }

}  // namespace ktsim
