// What a checkpoint keeps of the parts that both modes share, and of the fast mode.
#include <fmt/format.h>

#include "isa/agent/l2_adapter.h"
#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "isa/cluster/fast_cluster.h"
#include "isa/cluster/program_order.h"
#include "isa/cluster/transfers.h"
#include "isa/fast/fast_device.h"
#include "isa/machine/unit_kind.h"
#include "isa/unit/fast_l2.h"
#include "isa/vector/fast_vector.h"

namespace ktsim {

void Clocks::persist(Archive& archive) {
  archive(rates_, khz_, first_, first_time_, eras_, changes_);
}

void SourceLines::persist(Archive& archive, EventStream& events) {
  const bool has_subscribed = !files_.empty();
  archive(files_, staged_, instructions_, uploads_);
  if (!has_subscribed && !files_.empty()) subscribe(events);
}

void SparseMemory::persist(Archive& archive) {
  if (archive.loads()) *this = {};
  while (!shared_.empty()) page({shared_.begin()->first * kPageBytes});
  archive.each(pages_, [&](Page*& each) {
    if (each == nullptr) each = new_page();
    archive.pages(*each);
  });
}

void UnitView::persist(Archive& archive) const {
  for (const std::span<std::byte> side : l1) {
    // An entry's padding holds whatever was on the stack.
    constexpr std::size_t kUsed = offsetof(Entry, scales) + kEntryLanes;
    for (std::size_t at = 0; !tile.empty() && at < side.size(); at += sizeof(Entry))
      std::ranges::fill(side.subspan(at + kUsed, sizeof(Entry) - kUsed), std::byte{});
    archive.pages(side);
  }
  archive.pages(std::as_writable_bytes(tile));
}

void Dispatcher::persist(Archive& archive) {
  archive(staging_, nodes_, program_, destination_, length_, base_, slot_, dispatched_, signals_,
          ctrl_, irq_enable_, irq_status_, raw_, mailbox_, mailbox_overflowed_);
}

void Mover::persist(Archive& archive) {
  archive(control_, source_, destination_, pending_, indices_, rows_, seed_, fill_value_,
          index_buffer_, status_, walking_, row_, word_in_row_, last_index_word_);
}

void Interlink::persist(Archive& archive) {
  archive(enabled_, faults_, ring_, open_, doorbells_, rings_sent_, strayed_credit_, sent_,
          received_);
}

void L2Adapter::persist(Archive& archive) {
  archive(window_, served_, forwarded_, words_owed_, cursor_, write_);
  archive.pages(std::as_writable_bytes(lines_.span()));
}

void ClusterReceiver::persist(Archive& archive) {
  archive(assembler_, accumulators_, burst_, opener_, words_left_, refused_, fault_);
}

void ProgramOrder::persist(Archive& archive) {
  archive(instructions_, clusters_, turns_, in_dispatch_order_);
}

void MoverWalk::persist(Archive& archive) { archive(walker_, dimensions_, axes_); }

void EntryAssembler::persist(Archive& archive) { archive(words_, side_); }

void DrainTarget::persist(Archive& archive) { archive(instruction_, header_, origin_); }

void VectorReceiver::persist(Archive& archive) { archive(sender_, burst_, words_left_, dropped_); }

void refuse_to_persist(const UnitKind& kind) {
  throw InputError(fmt::format("a {} has no `persist`, so its state cannot be kept", kind.name));
}

void FastUnit::persist_with_port(Archive& archive) {
  if (l2_) archive(l2_->adapter());
  archive(retired_);
  persist(archive);
  if (archive.keeps_pages()) view().persist(archive);
}

void FastUnit::persist(Archive& /*archive*/) { refuse_to_persist(unit_kind(kind_)); }

void FastCluster::persist(Archive& archive) { archive(receiver_, executed_, words_drained_); }

void FastVector::persist(Archive& archive) { archive(datapath_.state(), receiver_, burst_fault_); }

void FastAgent::persist(Archive& archive) {
  archive(port_reads_, port_writes_, has_used_mover_);
  if (has_used_mover_) archive(*mover_);
  if (interlink_) archive(*interlink_);
}

void FastDevice::persist(Archive& archive) { archive(dispatcher_, mesh_); }

void FastMesh::persist(Archive& archive) {
  archive(agent_);
  for (const NodeId node : context_.machine().map.units())
    units_[node.packed()]->persist_with_port(archive);
}

bool FastMesh::is_idle() const {
  return blockages().empty() && open_writes_.none() &&
         std::ranges::none_of(units_, [](const auto& unit) { return unit && unit->owes_words(); });
}

}  // namespace ktsim
