// The parts of the ISA that ktsim leaves out, so that they are not taken for mistakes.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace ktsim::ptx {

/// Says so, as a clause, if a statement with this opcode and these modifiers is one of them.
std::optional<std::string> why_unsupported(std::string_view opcode,
                                           std::span<const std::string> modifiers);

}  // namespace ktsim::ptx
