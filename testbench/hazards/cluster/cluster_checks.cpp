// Joins the checks of clusters.
#include "testbench/hazards/cluster/cluster_checks.h"

namespace ktsim {

ClusterChecks::ClusterChecks(CheckHub& hub) : hub_(hub) {
  EventStream& events = program_.context().events();
  events.attach_unconverted<TileAccessed>(*this);
  events.attach_unconverted<RoundBegan, SweepComputed>(races_);
  events.attach_unconverted<SweepComputed>(rules_);
  events.attach_unconverted<NonFiniteQuantised>(taint_);
}

void ClusterChecks::on(const InstructionBegan& event) {
  const ClusterInstruction& instruction = *event.instruction.as<ClusterInstruction>();
  taint_.began(instruction, event.origin, rules_.began(instruction, event.origin, event.cycle));
  races_.began(instruction, event.origin);
  if (instruction.op == ClusterOp::kFill) {
    shared_fills_.began(instruction, event.origin, event.cycle);
    bursts_.fill_began(event.origin);
  }
  const auto outbound = outbound_of(program_.context(), instruction, event.origin);
  if (!outbound) return;
  const bool to_cluster = program_.machine().map.kind(outbound->addressed) == event.kind &&
                          outbound->is_stored(program_.machine()) &&
                          (!outbound->far_mesh || program_.is_other_mesh(*outbound->far_mesh));
  if (to_cluster && !DrainAccess::of(program_.context(), instruction).raw)
    hub_.findings().report({Hazard::kDrainFormatMismatch, event.origin, {}, event.cycle});
  hub_.sends(*outbound, event.cycle);
}

void ClusterChecks::on(const BankAccessed& event) {
  races_.on(event);
  taint_.on(event);
  shared_fills_.on(event);
}

void ClusterChecks::on(const TileAccessed& event) {
  taint_.on(event);
  if (event.use != TileUse::kSum || !is_from_outside(event.origin)) races_.on(event);
}

void ClusterChecks::expect(const Outbound& outbound) {
  if (outbound.is_stored(program_.machine())) bursts_.expect(outbound);
  shared_fills_.sends(outbound);
}

void ClusterChecks::arrives(const FlitMoved& event, const BurstDescriptor* burst) {
  if (burst == nullptr) return bursts_.entry_word_arrives(event, event.flit.header.rsvd);
  if (burst->buffer <= kBufferB) bursts_.entry_word_arrives(event, burst->offset);
}

void ClusterChecks::finish(const std::optional<Hang>& hang) {
  for (const Blockage& blockage : hang ? hang->blockages : std::vector<Blockage>()) {
    if (blockage.reason == Blockage::Reason::kLink) bursts_.link_blocked(blockage.node);
  }
  shared_fills_.finish();
}

}  // namespace ktsim
