// Follows what shares a cluster's assembly register, and who drains into its tile.
#include "testbench/hazards/cluster/cluster_bursts.h"

#include <string>

namespace ktsim {

using enum Hazard;

void ClusterBursts::expect(const Outbound& outbound) {
  if (outbound.whole.buffer == kBufferTile) return check_tile_drain(outbound);
  if (program_.timed()) return;
  Receiver& receiver = receivers_[outbound.receiver];
  receiver.last_l1_burst[outbound.origin.node] = outbound.origin;
  // A burst that starts within an entry takes the words before that from the last one assembled.
  const bool inherits = std::exchange(receiver.fill_assembled_last, false) &&
                        outbound.whole.offset % static_cast<int>(kEntryWords) != 0;
  if (receiver.last_fill &&
      (inherits || !program_.retired_before(*receiver.last_fill, outbound.origin))) {
    findings_.report({kFillMeetsCuData,
                      outbound.origin,
                      *receiver.last_fill,
                      kNever,
                      {},
                      false,
                      outbound.receiver});
  }
}

void ClusterBursts::fill_began(const Origin& fill) {
  Receiver& receiver = receivers_[fill.node];
  receiver.last_fill = fill;
  receiver.fill_assembled_last = true;
  if (program_.is_reusing()) receiver.assembled.fill(std::pair(FlitType::kReadResponse, fill));
  for (const auto& [sender, origin] : receiver.last_l1_burst) {
    if (!program_.delivered_before(origin, fill.node, fill)) {
      findings_.report(
          {.hazard = kFillMeetsCuData, .blamed = fill, .other = origin, .certain = false});
    }
  }
}

void ClusterBursts::check_tile_drain(const Outbound& outbound) {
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

void ClusterBursts::link_blocked(NodeId node) {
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

void ClusterBursts::entry_word_arrives(const FlitMoved& event, int word) {
  Receiver& receiver = receivers_[event.link.to.at];
  const Flit& flit = event.flit;
  const std::size_t part = static_cast<std::size_t>(word) % kEntryWords;
  receiver.assembled[part] = {flit.header.type, flit.origin};
  if (part != kEntryWords - 1) return;
  for (const auto& other : receiver.assembled) {
    if (!other || other->second == flit.origin) continue;
    Sighting sighting{{}, flit.origin, other->second,    event.cycle,
                      {}, true,        event.link.to.at, Domain::kMesh};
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
