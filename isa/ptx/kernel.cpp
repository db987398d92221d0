// Finds a kernel's statements, their sources, and registers, whose names inline assembly reuses.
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

const Statement& Kernel::statement(std::size_t number) const {
  auto function = functions.begin();
  for (; number >= function->statements.size(); ++function) number -= function->statements.size();
  return function->statements[number];
}

std::string Kernel::source_of(const Statement& statement) const {
  const auto text = [this](SourcePlace::Line line) {
    const auto name = source_files.find(line.file);
    return name == source_files.end() || line.number == 0
               ? std::string()
               : fmt::format("{}:{}", name->second, line.number);
  };
  const std::string outer = text(statement.place.outermost);
  const std::string own = text(statement.place.own);
  if (outer.empty() || own.empty()) return outer + own;
  return own == outer ? own : outer + ", inlined from " + own;
}

}  // namespace ktsim::ptx
