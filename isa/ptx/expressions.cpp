// Works out one operator at a time, on 64-bit integers and on doubles.
#include "isa/ptx/expressions.h"

#include <algorithm>

#include "isa/numerics/minifloat.h"
#include "isa/numerics/standard_rounding.h"

namespace ktsim::ptx::syntax {
namespace {

Term whole(std::uint64_t bits, bool is_unsigned = false) {
  return {.kind = Term::Kind::kInteger, .bits = bits, .is_unsigned = is_unsigned};
}
Term truth(bool holds) { return whole(holds ? 1 : 0); }

bool is_address(const Term& term) {
  return (term.kind == Term::Kind::kName && !term.negated) || term.kind == Term::Kind::kGeneric;
}

template <class Number>
std::optional<Term> compared(std::string_view operation, Number a, Number b) {
  if (operation == "==" || operation == "!=") return truth((a == b) == (operation == "=="));
  if (operation == "<" || operation == ">") return truth(operation == "<" ? a < b : a > b);
  if (operation == "<=" || operation == ">=") return truth(operation == "<=" ? a <= b : a >= b);
  return std::nullopt;
}

Term on_doubles(const Lexer& lexer, std::string_view operation, const Term& left,
                const Term& right) {
  if (left.kind != right.kind) lexer.fail("an expression mixes a fraction with something else");
  const StandardRounding rounding;
  const auto a = std::bit_cast<double>(left.bits);
  const auto b = std::bit_cast<double>(right.bits);
  if (auto result = compared(operation, a, b)) return *std::move(result);
  if (precedence_of(operation) < precedence_of("+") || operation == "%")
    lexer.fail("an integer is missing");
  const double result = operation == "+"   ? a + b
                        : operation == "-" ? a - b
                        : operation == "*" ? a * b
                                           : a / b;
  return {Term::Kind::kFloat64, {}, std::bit_cast<std::uint64_t>(result)};
}

Term shifted(const Lexer& lexer, bool left, const Term& value, std::uint64_t count) {
  if (count > 63) lexer.fail("a shift is out of range");
  const auto arithmetic =
      static_cast<std::uint64_t>(static_cast<std::int64_t>(value.bits) >> count);
  return whole(left                ? value.bits << count
               : value.is_unsigned ? value.bits >> count
                                   : arithmetic,
               value.is_unsigned);
}

}  // namespace

int precedence_of(std::string_view token) {
  constexpr std::array<std::array<std::string_view, 4>, 10> kLevels{{{"||"},
                                                                     {"&&"},
                                                                     {"|"},
                                                                     {"^"},
                                                                     {"&"},
                                                                     {"==", "!="},
                                                                     {"<", ">", "<=", ">="},
                                                                     {"<<", ">>"},
                                                                     {"+", "-"},
                                                                     {"*", "/", "%"}}};
  if (token.empty() || token == "," || token == ";") return 0;
  const auto* level = std::ranges::find_if(
      kLevels, [&](const auto& each) { return std::ranges::count(each, token) != 0; });
  return level == kLevels.end() ? 0 : static_cast<int>(level - kLevels.begin()) + 1;
}

std::uint64_t integer_of(const Lexer& lexer, const Term& term) {
  if (term.kind != Term::Kind::kInteger) lexer.fail("an integer is missing");
  return term.bits;
}

Term apply(const Lexer& lexer, std::string_view operation, Term operand) {
  if (operation == "!" && operand.kind == Term::Kind::kName) {
    operand.negated = !operand.negated;
  } else if (operation == "-") {
    operand.bits = operand.kind == Term::Kind::kFloat32 ? operand.bits ^ numerics::kBinary32.sign()
                   : operand.kind == Term::Kind::kFloat64
                       ? operand.bits ^ numerics::kBinary64.sign()
                       : -integer_of(lexer, operand);
  } else if (operation != "+") {
    const std::uint64_t bits = integer_of(lexer, operand);
    if (operation == "!") return truth(bits == 0);
    return whole(operation == "~" ? ~bits : bits, operation != ".s64");
  }
  return operand;
}

Term apply(const Lexer& lexer, std::string_view operation, Term left, Term right) {
  if (operation == "+" && is_address(right)) std::swap(left, right);
  if (is_address(left) && (operation == "+" || operation == "-")) {
    left.bits += operation == "+" ? integer_of(lexer, right) : -integer_of(lexer, right);
    return left;
  }
  if (left.kind == Term::Kind::kFloat64 || right.kind == Term::Kind::kFloat64)
    return on_doubles(lexer, operation, left, right);
  const std::uint64_t a = integer_of(lexer, left);
  const std::uint64_t b = integer_of(lexer, right);
  const bool is_unsigned = left.is_unsigned || right.is_unsigned;
  const auto value_of = [is_unsigned](std::uint64_t bits) {
    return is_unsigned ? __int128_t{bits} : __int128_t{static_cast<std::int64_t>(bits)};
  };
  if (auto result = compared(operation, value_of(a), value_of(b))) return *std::move(result);
  if (operation == "&&") return truth(a != 0 && b != 0);
  if (operation == "||") return truth(a != 0 || b != 0);
  if (operation == "<<" || operation == ">>") return shifted(lexer, operation == "<<", left, b);
  switch (operation.front()) {
    case '|': return whole(a | b, is_unsigned);
    case '^': return whole(a ^ b, is_unsigned);
    case '&': return whole(a & b, is_unsigned);
    case '+': return whole(a + b, is_unsigned);
    case '-': return whole(a - b, is_unsigned);
    case '*': return whole(a * b, is_unsigned);
    default: break;
  }
  if (b == 0) lexer.fail("a division is out of range");
  // Unlike C's, a remainder takes its operands as unsigned.
  if (operation == "%") return whole(a % b);
  return whole(static_cast<std::uint64_t>(value_of(a) / value_of(b)), is_unsigned);
}

Term choose(const Lexer& lexer, const Term& condition, const Term& first, const Term& second) {
  if (first.kind != second.kind) lexer.fail("the two sides of a ':' are of different kinds");
  Term chosen = integer_of(lexer, condition) != 0 ? first : second;
  chosen.is_unsigned = first.is_unsigned || second.is_unsigned;
  return chosen;
}

}  // namespace ktsim::ptx::syntax
