// Gives a router's timing its sockets.
#include "sc_models/router.h"

namespace ktsim {

Router::Router(const sc_core::sc_module_name& name, const Context& context, NodeId at,
               std::span<const Direction> attached)
    : FlitModule(name, Clock(context)), context_(context), at_(at) {
  for (const Direction direction : attached) {
    const auto index = static_cast<std::size_t>(direction);
    ports_[index] = &add_port(std::string(to_string(direction)), index);
  }
  renew();
}

void Router::renew() {
  std::array<Wire*, kRouterPorts> wires{};
  std::ranges::copy(ports_, wires.begin());
  drive(timing_.emplace(context_, at_, wires));
}

}  // namespace ktsim
