// Sorts a unit's flits between its adapter and the mesh.
#include "isa/unit/fast_l2.h"

#include <algorithm>

namespace ktsim {

using Route = L2Adapter::Route;

FastL2::FastL2(const Context& context, NodeId node, Fabric& mesh)
    : map_(context.machine().map), adapter_(map_.kind(node)), mesh_(mesh) {}

bool FastL2::receive(const Flit& flit) {
  if (!L2Adapter::claims(flit)) return false;
  if (const auto reply = adapter_.control(flit, map_)) mesh_.send(*reply);
  return true;
}

void FastL2::send(const Flit& flit) {
  const Route route = adapter_.route(flit);
  // The answers are addressed to the unit, so the mesh hands them straight back.
  if (const auto ack = adapter_.take(flit, route)) mesh_.send(*ack);
  if (route == Route::kOnward) mesh_.send(flit);
  while (adapter_.reading()) mesh_.send(adapter_.respond());
}

void FastL2::read(const Origin& origin, Address from, std::span<std::byte> out) {
  // The reads that skip the flits are a VFILL's words, and the whole of a FILL that quantises.
  const Flit request{{.dst = {}, .src = {}, .type = FlitType::kReadRequest},
                     encode(ReadRequest{.addr = from, .quantise = out.size() != kWordBytes})};
  const Route route = adapter_.route(request);
  adapter_.take(request, route);
  if (route == Route::kOnward) return mesh_.read(origin, from, out);
  const Flit response = adapter_.respond();
  std::ranges::copy(response.payload.bytes(), out.begin());
}

}  // namespace ktsim
