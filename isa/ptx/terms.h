// Reads operands and literals.
#pragma once

#include "isa/ptx/lexer.h"
#include "isa/ptx/syntax.h"

namespace ktsim::ptx::syntax {

/// Constant expressions are worked out.
Term read_term(Lexer& lexer);
/// The same, but parentheses hold a list.
Term read_call_operand(Lexer& lexer);
/// An integer from 0 to `most`.
std::uint64_t read_count(Lexer& lexer, std::uint64_t most);

/// A literal's bits as an operand of this type, or nothing if it cannot be one.
std::optional<std::uint64_t> literal_bits(const Term& literal, Type type);

}  // namespace ktsim::ptx::syntax
