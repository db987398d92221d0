// Checks each transfer as it is sent, and each flit of one as it arrives.
#include "testbench/hazards/burst_rules.h"

#include <fmt/core.h>

#include "isa/numerics/entry_words.h"

namespace ktsim {

using enum Hazard;

void BurstRules::sends(const Outbound& outbound, Cycle cycle) {
  check_destination(outbound, cycle);
  if (outbound.far_mesh || !outbound.is_stored(program_.machine())) return;
  check_tile_drain(outbound);
  if (!program_.timed()) check_company(outbound, receivers_[outbound.receiver]);
}

void BurstRules::check_destination(const Outbound& outbound, Cycle cycle) {
  const MeshMap& map = program_.machine().map;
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
  const NodeKind addressed = map.kind(outbound.addressed);
  if (addressed != NodeKind::kCluster && addressed != NodeKind::kVectorCore) {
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
  } else if (kind == NodeKind::kCluster && map.kind(outbound.origin.node) == NodeKind::kCluster &&
             !outbound.raw) {
    findings_.report({kDrainFormatMismatch, outbound.origin, {}, cycle});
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
  const auto report = [&](Hazard hazard, const Origin& other) {
    findings_.report({.hazard = hazard,
                      .blamed = outbound.origin,
                      .other = other,
                      .certain = false,
                      .at = outbound.receiver});
  };
  for (const auto& [sender, origin] : receiver.last_burst) {
    if (sender != outbound.origin.node &&
        !program_.delivered_before(origin, outbound.receiver, outbound.origin)) {
      report(kInterleavedSenders, origin);
    }
  }
  receiver.last_burst[outbound.origin.node] = outbound.origin;
  if (outbound.receiver_kind != NodeKind::kCluster || outbound.whole.buffer == kBufferTile) return;
  receiver.last_l1_burst[outbound.origin.node] = outbound.origin;
  // A burst that starts within an entry takes the words before that from the last one assembled.
  const bool inherits = std::exchange(receiver.fill_assembled_last, false) &&
                        outbound.whole.offset % static_cast<int>(kEntryWords) != 0;
  if (receiver.last_fill &&
      (inherits || !program_.retired_before(*receiver.last_fill, outbound.origin))) {
    report(kFillMeetsCuData, *receiver.last_fill);
  }
}

void BurstRules::fill_began(const Origin& fill) {
  Receiver& receiver = receivers_[fill.node];
  receiver.last_fill = fill;
  receiver.fill_assembled_last = true;
  for (const auto& [sender, origin] : receiver.last_l1_burst) {
    if (!program_.delivered_before(origin, fill.node, fill)) {
      findings_.report(
          {.hazard = kFillMeetsCuData, .blamed = fill, .other = origin, .certain = false});
    }
  }
}

void BurstRules::check_tile_drain(const Outbound& outbound) {
  if (outbound.receiver_kind != NodeKind::kCluster || outbound.whole.buffer != kBufferTile) return;
  receivers_[outbound.origin.node].tile_drain = outbound;
  if (outbound.receiver != outbound.origin.node) return;
  // The registers on the way hold a few flits more, and how many of them fill depends on timing.
  const Machine& machine = program_.machine();
  if (!program_.timed() && outbound.words() + outbound.bursts >
                               machine.router_queue_depth + machine.receive_queue_depth) {
    findings_.report(
        {.hazard = kSelfAddressedPeerDrain, .blamed = outbound.origin, .certain = false});
  }
}

void BurstRules::link_blocked(NodeId node) {
  Receiver& sender = receivers_[node];
  const std::optional<Outbound>& drain = sender.tile_drain;
  if (!drain || !program_.in_this_round(drain->origin)) return;
  sender.blocked = true;
  if (drain->receiver == node) {
    findings_.report({kSelfAddressedPeerDrain, drain->origin});
  } else if (const Receiver& peer = receivers_[drain->receiver]; peer.blocked) {
    findings_.report({kPeerAddRace, drain->origin, peer.tile_drain->origin},
                     [](const Extent& /*extent*/) {
                       return std::string(
                           "The second's cluster takes no sums until its own DRAIN is over, and "
                           "both DRAINs are stuck.");
                     });
  }
}

void BurstRules::on(const FlitMoved& event) {
  if (!event.link.to.is_unit()) return;
  const Flit& flit = event.flit;
  const bool at_cluster = event.link.to.kind == NodeKind::kCluster;
  if (flit.header.type == FlitType::kReadResponse && at_cluster) {
    entry_word_arrives(event, receivers_[event.link.to.at], flit.header.rsvd);
  }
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
                      event.link.to.at});
  }
  if (at_cluster && receiver.burst.buffer <= kBufferB)
    entry_word_arrives(event, receiver, receiver.burst.offset++);
}

void BurstRules::entry_word_arrives(const FlitMoved& event, Receiver& receiver, int word) {
  const Flit& flit = event.flit;
  const std::size_t part = static_cast<std::size_t>(word) % kEntryWords;
  receiver.assembled[part] = {flit.header.type, flit.origin};
  if (part != kEntryWords - 1) return;
  for (const auto& other : receiver.assembled) {
    if (!other || other->second == flit.origin) continue;
    Sighting sighting{{}, flit.origin, other->second, event.cycle, {}, true, event.link.to.at};
    if (other->first != flit.header.type) {
      sighting.hazard = kFillMeetsCuData;
      findings_.report(sighting);
    } else if (flit.header.type == FlitType::kReadResponse) {
      sighting.hazard = kMulticastFillRace;
      findings_.report(sighting, [](const Extent& /*extent*/) {
        return std::string("The words of the two fetches arrive mixed, and so make one entry.");
      });
    }
  }
}

}  // namespace ktsim
