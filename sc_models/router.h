// A router of the mesh.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "sc_models/core/router_timing.h"
#include "sc_models/flit_module.h"

namespace ktsim {

class Router final : public FlitModule {
 public:
  /// It has sockets for the `attached` ports alone. The others swallow what is routed to them.
  Router(const sc_core::sc_module_name& name, const Context& context, NodeId at,
         std::span<const Direction> attached);

  [[nodiscard]] FlitPort& port(Direction direction) {
    return *ports_.at(static_cast<std::size_t>(direction));
  }

 private:
  void renew() override;

  const Context& context_;
  NodeId at_;
  std::array<FlitPort*, kRouterPorts> ports_{};
  std::optional<RouterTiming> timing_;
};

}  // namespace ktsim
