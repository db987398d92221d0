// Checks each FILL, GEMM and DRAIN as it begins, and the products of a sweep where they can go
// wrong.
#include "testbench/hazards/cluster/cluster_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/cluster/transfers.h"
#include "isa/numerics/accumulator.h"
#include "isa/numerics/pump.h"
#include "testbench/hazards/memory/address_rules.h"

namespace ktsim {

using enum Hazard;

namespace {

constexpr int kAccumulatorFractionBits = 14;

bool has_zero_block(const Machine& machine, const Entry* bank, int first, int entries) {
  bool found = false;
  for (int entry = first; entry < first + entries; ++entry) {
    for (const std::uint8_t scale : bank[entry & (machine.l1_bank_entries - 1)].scales)
      found |= scale == numerics::kZeroBlockScale;
  }
  return found;
}

}  // namespace

bool may_spoil_terms(const Context& context, const SweepComputed& event) {
  const Sweep& sweep = event.sweep;
  if (context.numerics() != Numerics::kRtl || event.a == nullptr) return false;
  if (!numerics::anchor_is_safe(sweep.instruction().anchor)) return true;
  if (!context.machine().pumped || !context.errata().pump_zero_block) return false;
  const auto has_any = [&](const Entry* bank, Side side) {
    return has_zero_block(context.machine(), bank, sweep.first_operand(side).entry,
                          sweep.operand_count(side));
  };
  // A piece of a few issues is quicker to look at than all of the operands.
  return event.end - event.first < sweep.sub_tiles() || has_any(event.a, Side::kA) ||
         has_any(event.b, Side::kB);
}

Labels ClusterRules::began(const ClusterInstruction& instruction, const Origin& origin,
                           Cycle cycle) {
  Cluster& cluster = clusters_[origin.node];
  Subject subject{instruction, origin, cycle};
  switch (instruction.op) {
    case ClusterOp::kFill: check_fill(subject); break;
    case ClusterOp::kGemm: check_gemm(subject, cluster); break;
    case ClusterOp::kDrain: check_drain(subject, cluster); break;
  }
  if (const int words = DrainAccess::of(program_.context(), instruction).words();
      words != 0 && writes_far_memory(program_.machine(), instruction)) {
    check_far_drain(subject);
  } else if (words != 0 && !instruction.dnode) {
    check_address(program_, findings_, origin, cycle, instruction.addr,
                  static_cast<std::uint64_t>(words) * kWordBytes);
    if (instruction.dfin != NodeId{}) {
      findings_.report({kAddressOutsideMemory, origin, {}, cycle}, [](const Extent& /*extent*/) {
        return std::string(
            "Its dfin marks the writes for the interlink, so the card does not serve them here, "
            "though the model does. Leave dfin zero in a drain to memory.");
      });
    }
  }
  cluster.last_op = instruction.op;
  return subject.spoilt;
}

void ClusterRules::check_far_drain(const Subject& subject) {
  const ClusterInstruction& drain = subject.instruction;
  const MeshMap& map = program_.machine().map;
  const auto report = [&](const char* what) {
    findings_.report({kAddressOutsideMemory, subject.origin, {}, subject.cycle},
                     [what](const Extent& /*extent*/) { return std::string(what); });
  };
  if (!program_.is_other_mesh(drain.dmesh) ||
      map.kind(exit_node(map, drain.dfin)) != NodeKind::kMemoryPort) {
    report("Its dmesh and dfin name no memory port of another mesh.");
  } else if (!program_.context().errata().completion_before_data) {
    report(
        "Without completion-before-data it waits for acknowledgements, and the other mesh keeps "
        "them.");
  }
}

void ClusterRules::check_fill(Subject& subject) {
  const ClusterInstruction& fill = subject.instruction;
  const FillAccess access(fill, subject.origin.node);
  if (!access.ends()) {
    findings_.report({kFillCountWrap, subject.origin, {}, subject.cycle});
    return;
  }
  if (!access.fetches()) return;
  check_span(subject, fill.sel, fill.eoff, fill.count());
  check_address(program_, findings_, subject.origin, subject.cycle, fill.addr,
                access.words() * kWordBytes, access.is_verbatim());
}

void ClusterRules::check_gemm(Subject& subject, Cluster& cluster) {
  const ClusterInstruction& gemm = subject.instruction;
  const Sweep sweep(program_.context(), gemm);
  const auto report = [&](Hazard hazard) {
    return findings_.report({hazard, subject.origin, {}, subject.cycle});
  };
  check_span(subject, Side::kA, gemm.aoff, sweep.operand_count(Side::kA));
  check_span(subject, Side::kB, gemm.boff, sweep.operand_count(Side::kB));
  check_tile(subject, sweep.sub_tiles());
  if (cluster.last_op == ClusterOp::kGemm) report(kGemmRestartGap);
  if (sweep.pace() > 1) report(kSmallTilePacing);
  if (!gemm.emit) return;
  if (!sweep.emits_words()) report(kEmitOnOpeningSweep);
  check_target(subject, cluster);
  cluster.emitter = {gemm, subject.origin};
  cluster.emitting = true;
}

void ClusterRules::check_drain(Subject& subject, Cluster& cluster) {
  const ClusterInstruction& drain = subject.instruction;
  check_target(subject, cluster);
  if (!drain.fuse) {
    check_tile(subject, drain.count());
    cluster.emitter.reset();
    cluster.emitting = false;
    return;
  }
  const int emitted = cluster.emitter ? cluster.emitter->first.sub_tiles() : 0;
  if (waits_for_all_words(drain, emitted)) cluster.emitting = false;
  if (drain.count() <= emitted) return;
  const Origin emitter = cluster.emitter ? cluster.emitter->second : Origin{};
  findings_.report({kFusedDrainCount, subject.origin, emitter, subject.cycle},
                   [emitted, wanted = drain.count()](const Extent& /*extent*/) {
                     return fmt::format("It waits for {} emitted words, and {} are emitted.",
                                        wanted, emitted);
                   });
}

void ClusterRules::check_target(Subject& subject, Cluster& cluster) {
  if (!cluster.emitting) return;
  const auto& [gemm, origin] = *cluster.emitter;
  // In the timed mode the cluster itself says whether any word was still there for another target.
  // It says nothing of a second GEMM with the same one, which numbers the words afresh.
  const bool upsets = DrainTarget(gemm, origin, {}).is_upset_by(subject.instruction);
  if (upsets ? !program_.timed() : subject.instruction.op == ClusterOp::kGemm) {
    findings_.report({.hazard = kEmitTargetOverwritten,
                      .blamed = subject.origin,
                      .other = origin,
                      .certain = false});
  }
}

void ClusterRules::check_span(Subject& subject, Side side, int first, int entries) {
  const int size = program_.machine().l1_bank_entries;
  if (first % size + entries <= size) return;
  const Sighting sighting{
      kL1OffsetWrap, subject.origin, {}, subject.cycle, {size, first % size + entries - 1}};
  subject.spoilt |= findings_.label(findings_.report(sighting, [side, size](const Extent& extent) {
    return fmt::format("Entries {} of side {} lie past a bank of {}, and wrap to its start.",
                       extent.range(), side == Side::kA ? 'A' : 'B', size);
  }));
}

void ClusterRules::check_tile(Subject& subject, int sub_tiles) {
  const int capacity = program_.machine().tile_capacity;
  if (sub_tiles <= capacity) return;
  const Sighting sighting{
      kTileIndexWrap, subject.origin, {}, subject.cycle, {capacity, sub_tiles - 1}};
  subject.spoilt |= findings_.label(findings_.report(sighting, [capacity](const Extent& extent) {
    return fmt::format("Sub-tiles {} lie past a tile of {}, and wrap to its start.", extent.range(),
                       capacity);
  }));
}

void ClusterRules::on(const SweepComputed& event) {
  const Context& context = program_.context();
  const Sweep& sweep = event.sweep;
  // The timed mode computes a sweep in as many pieces as suit it, so a finding names its start.
  Cycle& began = sweeps_began_[event.origin.node];
  if (event.first == 0) began = event.cycle;
  if (const int issue = sweep.false_pair(); issue >= event.first && issue < event.end) {
    const std::size_t finding = findings_.report({kPumpOddNk, event.origin, {}, began});
    taint_.spoil_sub_tile(event.origin.node, 0, findings_.label(finding));
  }
  if (!may_spoil_terms(context, event)) return;
  const bool may_wrap = !numerics::anchor_is_safe(sweep.instruction().anchor);
  const auto pairs_zero = [&](const Entry* bank, Side side, int issue) {
    return has_zero_block(context.machine(), bank, sweep.operand(side, issue).entry, 2);
  };
  for (int issue = event.first; issue < event.end; ++issue) {
    if (may_wrap || (sweep.is_pair(issue) && (pairs_zero(event.a, Side::kA, issue) ||
                                              pairs_zero(event.b, Side::kB, issue)))) {
      check_terms(event, issue, began);
    }
  }
}

void ClusterRules::check_terms(const SweepComputed& event, int issue, Cycle began) {
  const Sweep& sweep = event.sweep;
  const Errata& errata = program_.context().errata();
  const auto products = [&](int block) {
    const auto entry = [&](Side side) {
      return (sweep.operand(side, issue).entry + block) % program_.machine().l1_bank_entries;
    };
    return numerics::multiply_entries(event.a[entry(Side::kA)], event.b[entry(Side::kB)],
                                      sweep.instruction().anchor);
  };
  auto terms = products(0);
  unsigned truncated = 0;
  unsigned wrapped = 0;
  if (sweep.is_pair(issue)) {
    const auto partners = products(1);
    for (std::size_t element = 0; element < kLanes; ++element) {
      const auto exact = numerics::merge_pair(terms[element], partners[element], Errata::none());
      terms[element] = numerics::merge_pair(terms[element], partners[element], errata);
      const int shift =
          std::clamp(terms[element].exponent - exact.exponent, 0, numerics::kLongestMergeShift);
      // The accumulator would round away what is lost up to its own last place.
      const auto size = static_cast<unsigned>(std::abs(exact.value));
      const unsigned last_place = std::bit_floor(size) >> kAccumulatorFractionBits;
      if (size % (1U << shift) > last_place) truncated |= 1U << element;
    }
  }
  for (std::size_t element = 0; element < kLanes; ++element) {
    if (numerics::term_wraps(terms[element])) wrapped |= 1U << element;
  }
  const int sub_tile = issue % sweep.sub_tiles();
  const auto report = [&](Hazard hazard, unsigned elements, const char* what) {
    if (elements == 0) return;
    const Sighting sighting{
        hazard, event.origin, {}, began, {sub_tile, sub_tile, std::popcount(elements)}};
    const std::size_t finding = findings_.report(sighting, [what](const Extent& extent) {
      return fmt::format("{} products, within sub-tiles {}, {}.", extent.spoilt, extent.range(),
                         what);
    });
    taint_.spoil_sub_tile(event.origin.node, sub_tile, findings_.label(finding),
                          static_cast<LaneMask>(elements));
  };
  report(kPumpZeroBlock, truncated,
         "lose bits to the scale of the zero block that they are paired with");
  report(kAnchorExponentWrap, wrapped, "have an exponent that wraps");
}

}  // namespace ktsim
