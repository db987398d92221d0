// Numbers in PTX's notations, constant expressions, and the brackets around operands.
#include "isa/ptx/terms.h"

#include <algorithm>
#include <charconv>

#include "isa/numerics/minifloat.h"
#include "isa/ptx/limits.h"

namespace ktsim::ptx::syntax {
namespace {

using Kind = Term::Kind;

template <class Number, class... Base>
Number parsed(Lexer& lexer, std::string_view digits, Base... base) {
  Number value{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base...);
  if (error != std::errc() || stop != end) lexer.fail("a number is malformed or too large");
  lexer.next();
  return value;
}

Term read_number(Lexer& lexer) {
  std::string_view text = lexer.peek();
  const char prefix =
      text.size() > 2 && text.front() == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if ((prefix == 'f' && text.size() != 10) || (prefix == 'd' && text.size() != 18))
    lexer.fail("a number is malformed: 0f takes 8 digits, and 0d takes 16");
  if (prefix == 'f') return {Kind::kFloat32, {}, parsed<std::uint32_t>(lexer, text.substr(2), 16)};
  if (prefix == 'd') return {Kind::kFloat64, {}, parsed<std::uint64_t>(lexer, text.substr(2), 16)};
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos)
    return {Kind::kFloat64, {}, std::bit_cast<std::uint64_t>(parsed<double>(lexer, text))};
  if (text.ends_with('U')) text.remove_suffix(1);
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text.front() == '0' ? 8 : 10;
  return {Kind::kInteger,
          {},
          parsed<std::uint64_t>(lexer, text.substr(base == 16 || base == 2 ? 2 : 0), base)};
}

Term read(Lexer& lexer, std::size_t depth, int least_precedence = 1);

Term read_items(Lexer& lexer, Kind kind, std::string_view closer, std::size_t depth) {
  Term term{kind};
  if (kind == Kind::kList && lexer.take(closer)) return term;
  do {
    term.items.push_back(read(lexer, depth + 1));
  } while (lexer.take(","));
  lexer.expect(closer);
  return term;
}

std::uint64_t integer_of(const Lexer& lexer, const Term& term) {
  if (term.kind != Kind::kInteger) lexer.fail("an integer is missing");
  return term.bits;
}

/// Once the opening parenthesis has been taken.
Term read_enclosed(Lexer& lexer, std::size_t depth) {
  Term term = read(lexer, depth + 1);
  lexer.expect(")");
  return term;
}

Term read_single(Lexer& lexer, std::size_t depth) {
  if (depth > kMaxTermDepth)
    lexer.fail("an operand nests more than " + std::to_string(kMaxTermDepth) + " deep");
  if (lexer.take("{")) return read_items(lexer, Kind::kVector, "}", depth);
  if (lexer.take("[")) return read_items(lexer, Kind::kAddress, "]", depth);
  if (lexer.take("(")) return read_enclosed(lexer, depth);
  if (lexer.at_number()) {
    Term term = read_number(lexer);
    if (term.kind != Kind::kInteger || term.bits == 0 || !lexer.take("(")) return term;
    term.kind = Kind::kMasked;
    term.items.push_back(read_enclosed(lexer, depth));
    return term;
  }
  if (lexer.take("WARP_SZ")) return {Kind::kInteger, {}, kWarpSize};
  if (lexer.take("!")) return {Kind::kName, std::string(lexer.expect_name()), 0, true};
  if (lexer.take("~"))
    return {Kind::kInteger, {}, ~integer_of(lexer, read_single(lexer, depth + 1))};
  if (lexer.take("-")) {
    Term term = read_single(lexer, depth + 1);
    term.bits = term.kind == Kind::kFloat32   ? term.bits ^ numerics::kBinary32.sign()
                : term.kind == Kind::kFloat64 ? term.bits ^ numerics::kBinary64.sign()
                                              : -integer_of(lexer, term);
    return term;
  }
  if (!lexer.at_name()) lexer.fail("an operand is missing");
  Term term{Kind::kName, std::string(lexer.next())};
  if (term.name == "generic" && lexer.take("(")) {
    term = {Kind::kGeneric, std::string(lexer.expect_name())};
    lexer.expect(")");
  }
  return term;
}

/// Of a binary operator, or 0. A shift is two tokens.
int precedence_of(std::string_view token) {
  constexpr std::array<std::string_view, 6> kLevels{"|", "^", "&", "<>", "+-", "*/"};
  const auto* level = std::ranges::find_if(kLevels, [&](std::string_view each) {
    return token.size() == 1 && each.find(token) != std::string_view::npos;
  });
  return level == kLevels.end() ? 0 : static_cast<int>(level - kLevels.begin()) + 1;
}

std::uint64_t apply(const Lexer& lexer, char operation, std::uint64_t a, std::uint64_t b) {
  switch (operation) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    default: break;
  }
  // Nothing keeps track of which values are signed.
  if ((operation != '<' && (a | b) > INT64_MAX) || (operation == '/' ? b == 0 : b > 63))
    lexer.fail("a shift or a division is out of range");
  return operation == '<' ? a << b : operation == '>' ? a >> b : a / b;
}

Term read(Lexer& lexer, std::size_t depth, int least_precedence) {
  Term term = read_single(lexer, depth);
  if (term.kind != Kind::kInteger && lexer.take("|")) {
    Term pair{Kind::kPair};
    pair.items.push_back(std::move(term));
    pair.items.push_back(read_single(lexer, depth));
    return pair;
  }
  for (int precedence = 0; (precedence = precedence_of(lexer.peek())) >= least_precedence;) {
    const std::string_view token = lexer.next();
    if (token == "<" || token == ">") lexer.expect(token);
    const bool is_offset =
        (token == "+" || token == "-") && (term.kind == Kind::kName || term.kind == Kind::kGeneric);
    const std::uint64_t left = is_offset ? term.bits : integer_of(lexer, term);
    term.bits =
        apply(lexer, token.front(), left, integer_of(lexer, read(lexer, depth, precedence + 1)));
  }
  return term;
}

}  // namespace

Term read_term(Lexer& lexer) { return read(lexer, 0); }

Term read_call_operand(Lexer& lexer) {
  return lexer.take("(") ? read_items(lexer, Kind::kList, ")", 0) : read_term(lexer);
}

std::uint64_t read_count(Lexer& lexer, std::uint64_t most) {
  if (!lexer.at_number()) lexer.fail("a number is missing");
  const Term count = read_number(lexer);
  if (count.kind != Kind::kInteger || count.bits > most)
    lexer.fail("a count must be an integer up to " + std::to_string(most));
  return count.bits;
}

std::optional<std::uint64_t> literal_bits(const Term& literal, Type type) {
  if (literal.kind != Kind::kInteger && literal.kind != Kind::kFloat32 &&
      literal.kind != Kind::kFloat64)
    return std::nullopt;
  const bool is_integer = literal.kind == Kind::kInteger;
  if (type == kPred)
    return is_integer ? std::optional<std::uint64_t>(literal.bits != 0) : std::nullopt;
  const int own_width = literal.kind == Kind::kFloat32 ? 32 : 64;
  if (is_integer ? type != kF32 && type != kF64 : type.width() == own_width) return literal.bits;
  const double value = is_integer ? static_cast<double>(static_cast<std::int64_t>(literal.bits))
                       : own_width == 32
                           ? std::bit_cast<float>(static_cast<std::uint32_t>(literal.bits))
                           : std::bit_cast<double>(literal.bits);
  if (type == kF64) return std::bit_cast<std::uint64_t>(value);
  if (type != kF32 && type != kB32 && type != kF16) return std::nullopt;
  return round_to(type == kF16 ? numerics::kBinary16 : numerics::kBinary32,
                  numerics::to_real(value));
}

}  // namespace ktsim::ptx::syntax
