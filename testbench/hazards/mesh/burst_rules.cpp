// Checks each transfer as it is sent, and each flit of one as it arrives.
#include "testbench/hazards/mesh/burst_rules.h"

#include <fmt/format.h>

#include "isa/mesh/topology.h"
#include "isa/numerics/entry_words.h"

namespace ktsim {

using enum Hazard;

void BurstRules::sends(const Outbound& outbound, Cycle cycle) {
  check_destination(outbound, cycle);
  if (outbound.far_mesh || !outbound.is_stored(program_.machine())) return;
  if (!program_.timed()) check_company(outbound, receivers_[outbound.receiver]);
}

void BurstRules::check_destination(const Outbound& outbound, Cycle cycle) {
  const MeshMap& map =
      program_.machine().map_of(outbound.far_mesh.value_or(program_.context().mesh()));
  const BurstDescriptor& burst = outbound.whole;
  const auto report = [&](Hazard hazard, auto describe) {
    findings_.report({hazard, outbound.origin, {}, cycle},
                     [describe](const Extent& /*extent*/) { return describe(); });
  };
  if (const auto mesh = outbound.far_mesh; mesh && !program_.is_other_mesh(*mesh)) {
    report(kNoUnitAtDestination,
           [mesh] { return fmt::format("The interlink leads to no mesh {} from here.", *mesh); });
    return;
  }
  if (!is_unit(map.kind(outbound.addressed))) {
    report(kNoUnitAtDestination,
           [node = outbound.addressed] { return "No unit is at " + to_string(node) + "."; });
    return;
  }
  const NodeKind kind = outbound.receiver_kind;
  if (!outbound.is_stored(program_.machine())) {
    report(kBurstOutOfRange, [burst, kind, node = outbound.receiver] {
      return fmt::format("Buffer {} of {} {} does not take words {}..{}.", burst.buffer,
                         to_string(kind), to_string(node), burst.offset, burst.offset + burst.len);
    });
  }
  const NodeId ack = burst.ack_target(outbound.origin.node);
  if (burst.asks_for_ack() && map.kind(exit_node(map, ack)) != NodeKind::kMemoryPort) {
    report(kAckToNonAgent, [ack, agent = map.agent()] {
      return fmt::format("Its acknowledgements go to {}, and the dispatch agent is at {}.",
                         to_string(ack), to_string(agent));
    });
  }
}

void BurstRules::check_company(const Outbound& outbound, Receiver& receiver) {
  for (const auto& [sender, origin] : receiver.last_burst) {
    if (sender != outbound.origin.node &&
        !program_.delivered_before(origin, outbound.receiver, outbound.origin)) {
      findings_.report(
          {kInterleavedSenders, outbound.origin, origin, kNever, {}, false, outbound.receiver});
    }
  }
  receiver.last_burst[outbound.origin.node] = outbound.origin;
}

void BurstRules::arrives(const FlitMoved& event) {
  const Flit& flit = event.flit;
  if (flit.header.type == FlitType::kReadResponse)
    hub_.checks_at(event.link.to.at).arrives(event, nullptr);
  if (flit.header.type != FlitType::kData) return;
  Receiver& receiver = receivers_[event.link.to.at];
  if (receiver.words_left == 0) {
    receiver.opener = flit.origin;
    receiver.burst = decode<BurstDescriptor>(flit.payload);
    receiver.words_left = receiver.burst.len + 1;
    return;
  }
  --receiver.words_left;
  if (flit.origin.node != receiver.opener.node) {
    findings_.report({kInterleavedSenders,
                      flit.origin,
                      receiver.opener,
                      event.cycle,
                      {},
                      true,
                      event.link.to.at,
                      Domain::kMesh});
  }
  hub_.checks_at(event.link.to.at).arrives(event, &receiver.burst);
  ++receiver.burst.offset;
}

}  // namespace ktsim
