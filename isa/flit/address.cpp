// Addresses and nodes as text.
#include "isa/flit/address.h"

#include <fmt/format.h>

namespace ktsim {

std::string to_string(Address address) { return fmt::format("{:#x}", address.value); }

std::string to_string(NodeId node) { return fmt::format("({},{})", node.x, node.y); }

}  // namespace ktsim
