// Finds a function's registers by name, though inline assembly declares the same names many times.
#include "isa/ptx/kernel.h"

#include <fmt/format.h>

namespace ktsim::ptx {

std::string Function::namesake(std::string_view register_name, int declared_at) {
  return fmt::format("{}@{:010}", register_name, declared_at);
}

const Function::Register* Function::register_at(std::string_view register_name, int line) const {
  const auto first = registers.lower_bound(namesake(register_name, 0));
  const auto end = registers.upper_bound(namesake(register_name, line));
  const auto found = first != end ? std::prev(end) : registers.find(register_name);
  return found != registers.end() ? &found->second : nullptr;
}

}  // namespace ktsim::ptx
