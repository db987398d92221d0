// What a checkpoint keeps of the hazard checks. All that they forget at a round's start is left
// out.
#include "isa/base/archive.h"
#include "testbench/hazards/cluster/cluster_checks.h"
#include "testbench/hazards/memory/memory_taint.h"
#include "testbench/hazards/memory/opaque_checks.h"
#include "testbench/hazards/memory/write_bursts.h"
#include "testbench/hazards/mesh/burst_rules.h"
#include "testbench/hazards/mesh/dispatch_rules.h"
#include "testbench/hazards/vector/vector_checks.h"

namespace ktsim {

void persist(Archive& archive, Sighting& sighting) {
  archive(sighting.hazard, sighting.blamed, sighting.other, sighting.cycle, sighting.extent,
          sighting.certain, sighting.at, sighting.clock);
}

void persist(Archive& archive, Change& change) {
  archive(change.results, change.got, change.wanted);
}

void persist(Archive& archive, Outbound& outbound) {
  archive(outbound.origin, outbound.addressed, outbound.receiver, outbound.receiver_kind,
          outbound.whole, outbound.bursts, outbound.far_mesh);
}

void Program::persist(Archive& archive) {
  archive(order_, instructions_, rounds_, op_, kernels_, first_of_round_);
  nodes_.persist(archive, [&](Node& node) {
    archive(node.signals.instructions, node.signals.acks, node.signals.awaited, node.last_acked,
            node.retired, node.delivered);
  });
}

void Findings::persist(Archive& archive, std::span<Findings* const> meshes) {
  for (Table* table : {&findings_, &margins_}) {
    archive(table->index, table->last_key, table->last_index);
    archive.each(table->records, [&](Record& record) {
      archive(record.first, record.seen, record.last, record.timed, record.instances, record.change,
              record.harm_told, record.label, record.slack, record.guarded);
      // Its first instructions are over, so its extent is final.
      std::string text = archive.pass(record.describe ? record.describe(record.first.extent) : "");
      if (archive.loads())
        record.describe = [text = std::move(text)](const Extent&) { return text; };
    });
  }
  archive(labels_used_, shared_labels_, results_);
  archive.each(adopted_, [&](Adopted& adopted) {
    const auto mesh = archive.pass(std::ranges::find(meshes, adopted.from) - meshes.begin());
    adopted.from = meshes[static_cast<std::size_t>(mesh) % meshes.size()];
    archive(adopted.theirs, adopted.ours);
  });
}

void MemoryTaint::persist(Archive& archive) {
  archive(tainted_pages_);
  archive.each(pages_, [&](Page& page) {
    archive(page.written);
    if (!archive.pass(page.taints != nullptr)) return;
    if (!page.taints) page.taints = std::make_unique<std::array<Taint, kPageWords>>();
    archive(*page.taints);
  });
  archive.each(l2_stores_, [&](std::unique_ptr<MemoryTaint>& store) {
    if (!store) store = std::make_unique<MemoryTaint>(program_, findings_, kL2Bytes);
    archive(*store);
  });
}

void WriteBursts::persist(Archive& archive) { archive(senders_); }

void BurstRules::persist(Archive& archive) {
  receivers_.persist(archive, [&](Receiver& receiver) {
    archive(receiver.last_burst, receiver.opener, receiver.burst, receiver.words_left);
  });
}

void DispatchRules::persist(Archive& archive) {
  archive(round_open_);
  units_.persist(archive, [&](Unit& unit) {
    archive(unit.last_sent, unit.running, unit.sent, unit.began, unit.ended, unit.last_reader,
            unit.fault);
  });
}

void OpaqueChecks::persist(Archive& archive) { archive(held_); }

void ClusterChecks::persist(Archive& archive) {
  archive(taint_, races_, rules_, shared_fills_, bursts_);
}

void ClusterTaint::persist(Archive& archive) {
  archive(shared_non_finite_, shared_round_);
  clusters_.persist(archive, [&](Cluster& cluster) {
    archive(cluster.running, cluster.sweep, cluster.filled, cluster.entries, cluster.tile,
            cluster.opened, cluster.opener, cluster.early_word, cluster.scrambled);
  });
}

void ClusterRaces::persist(Archive& archive) {
  archive(memo_);
  clusters_.persist(archive, [&](Cluster& cluster) {
    archive(cluster.instruction, cluster.origin, cluster.cells, cluster.sweep_before);
    if (!archive.pass(cluster.live.has_value())) return;
    const ClusterInstruction gemm =
        archive.pass(cluster.live ? cluster.live->sweep.instruction() : ClusterInstruction{});
    if (!cluster.live) cluster.live.emplace(Live{Sweep(program_.context(), gemm), {}});
    Live& live = *cluster.live;
    archive(live.origin, live.computed, live.first_read, live.closed, live.spoilt, live.spoilt_by);
  });
}

void ClusterRules::persist(Archive& archive) {
  clusters_.persist(archive, [&](Cluster& cluster) {
    archive(cluster.last_op, cluster.emitter, cluster.emitting);
  });
}

void SharedFills::persist(Archive& archive) {
  clusters_.persist(archive, [&](Cluster& cluster) {
    const auto keep = [&](Fill& fill) { archive(fill.instruction, fill.origin, fill.fetch); };
    archive.each(cluster.last, keep);
    archive.each(cluster.before_last, keep);
    archive.each(cluster.offered, keep);
    archive(cluster.last_leader, cluster.last_burst);
  });
}

void ClusterBursts::persist(Archive& archive) {
  receivers_.persist(archive, [&](Receiver& receiver) {
    archive(receiver.last_l1_burst, receiver.last_fill, receiver.fill_assembled_last,
            receiver.tile_drain, receiver.blocked);
    for (auto& word : receiver.assembled) archive(word);
  });
}

void VectorChecks::persist(Archive& archive) { archive(taint_, races_, rules_); }

void VectorTaint::persist(Archive& archive) {
  cores_.persist(
      archive, [&](Core& core) { archive(core.vectors, core.scalars, core.predicates, core.l1); });
}

void VectorRaces::persist(Archive& archive) { archive(memo_, cells_); }

void VectorRules::persist(Archive& archive) {
  cores_.persist(archive, [&](Core& core) {
    archive(core.loaded, core.last_command, core.last_loop, core.last_masked, core.last_select,
            core.last_elastic, core.draining, core.stale, core.last_compare);
    if (archive.pass(core.rehearsal.has_value())) archive(rehearsal_of(core));
  });
}

}  // namespace ktsim
