// Turns an event's cycles, which count in the clock of the part that sent it, into the mesh's.
#pragma once

#include <array>

#include "isa/base/clocks.h"
#include "isa/events/events.h"

namespace ktsim {

struct MeshTime {
  const Clocks* clocks = nullptr;
  std::array<Domain, 256> domains{};  ///< By node.

  template <class Event>
  static constexpr bool kConverts = requires(Event event) {
    event.clock;
  }
  || requires(Event event) { event.node; }
  || requires(Event event) { event.bank; };

  [[nodiscard]] Domain domain_of(NodeId node) const { return domains[node.packed()]; }

  template <class Event>
  [[nodiscard]] Domain domain_of(const Event& event) const {
    if constexpr (requires { event.clock; }) {
      return event.clock;
    } else if constexpr (requires { event.bank.node; }) {
      return domain_of(event.bank.node);
    } else if constexpr (requires { event.node; }) {
      return domain_of(event.node);
    } else {
      return Domain::kMesh;
    }
  }
  [[nodiscard]] Domain domain_of(const QueueChanged& event) const {
    return event.queue <= QueueChanged::Queue::kLocal ? Domain::kMesh : domain_of(event.node);
  }
  [[nodiscard]] Domain domain_of(const Collision& event) const {
    return event.kind == Collision::Kind::kRouterOutput ? Domain::kMesh : domain_of(event.node);
  }

  template <class Event>
  [[nodiscard]] Event of(Event event) const {
    if constexpr (requires { event.cycle; }) {
      event.cycle = clocks->in_mesh(domain_of(event), event.cycle);
    } else if constexpr (requires { event.access; }) {
      event.access.from = clocks->in_mesh(domain_of(event), event.access.from);
      event.access.until = clocks->in_mesh(domain_of(event), event.access.until);
    }
    return event;
  }
};

}  // namespace ktsim
