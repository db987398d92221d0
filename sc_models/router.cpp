// Gives a router's timing its sockets.
#include "sc_models/router.h"

namespace ktsim {

Router::Router(const sc_core::sc_module_name& name, const Context& context, NodeId at,
               std::span<const Direction> attached)
    : FlitModule(name, Clock(context)) {
  std::array<Wire*, kRouterPorts> wires{};
  for (const Direction direction : attached) {
    const auto index = static_cast<std::size_t>(direction);
    wires[index] = ports_[index] = &add_port(std::string(to_string(direction)), index);
  }
  drive(timing_.emplace(context, at, wires));
}

}  // namespace ktsim
