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

void Program::persist(Archive& archive) {
  archive(order_, instructions_, rounds_, op_, kernels_, first_of_round_, nodes_);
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
  last_found_ = {};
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

void BurstRules::persist(Archive& archive) { archive(receivers_); }

void DispatchRules::persist(Archive& archive) { archive(units_, round_open_); }

void OpaqueChecks::persist(Archive& archive) { archive(held_); }

void ClusterChecks::persist(Archive& archive) {
  archive(taint_, races_, rules_, shared_fills_, bursts_);
}

void ClusterTaint::persist(Archive& archive) {
  archive(clusters_, shared_non_finite_, shared_round_);
}

void ClusterRaces::persist(Archive& archive) {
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

void ClusterRules::persist(Archive& archive) { archive(clusters_); }

void SharedFills::persist(Archive& archive) { archive(clusters_); }

void ClusterBursts::persist(Archive& archive) { archive(receivers_); }

void VectorChecks::persist(Archive& archive) { archive(taint_, races_, rules_); }

void VectorTaint::persist(Archive& archive) {
  cores_.persist(
      archive, [&](Core& core) { archive(core.vectors, core.scalars, core.predicates, core.l1); });
}

void VectorRaces::persist(Archive& archive) { archive(cells_); }

void VectorRules::persist(Archive& archive) {
  cores_.persist(archive, [&](Core& core) {
    archive(core.loaded, core.last_command, core.last_loop, core.last_masked, core.last_select,
            core.last_elastic, core.draining, core.stale, core.last_compare);
    if (archive.pass(core.rehearsal.has_value())) archive(rehearsal_of(core));
  });
}

}  // namespace ktsim
