// The operators of constant expressions, with the ISA's rules for signs.
#pragma once

#include "isa/ptx/lexer.h"
#include "isa/ptx/syntax.h"

namespace ktsim::ptx::syntax {

/// Of a binary operator, from 1 for `||` up. 0 for any other token.
int precedence_of(std::string_view token);

/// These fail through the lexer if an operand is of the wrong kind. An integer may be added to a
/// name, or taken from one.
std::uint64_t integer_of(const Lexer& lexer, const Term& term);
Term apply(const Lexer& lexer, std::string_view operation, Term operand);
Term apply(const Lexer& lexer, std::string_view operation, Term left, Term right);
/// `condition ? first : second`
Term choose(const Lexer& lexer, const Term& condition, const Term& first, const Term& second);

}  // namespace ktsim::ptx::syntax
