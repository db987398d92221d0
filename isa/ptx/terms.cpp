// Numbers in PTX's notations, the grammar of expressions, and the brackets around operands.
#include "isa/ptx/terms.h"

#include <algorithm>
#include <charconv>

#include "isa/numerics/minifloat.h"
#include "isa/ptx/expressions.h"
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
  const bool has_suffix = text.ends_with('U');
  if (has_suffix) text.remove_suffix(1);
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text.front() == '0' ? 8 : 10;
  const auto bits =
      parsed<std::uint64_t>(lexer, text.substr(base == 16 || base == 2 ? 2 : 0), base);
  return {.kind = Kind::kInteger, .bits = bits, .is_unsigned = has_suffix || bits > INT64_MAX};
}

Term read(Lexer& lexer, std::size_t depth);

Term read_items(Lexer& lexer, Kind kind, std::string_view closer, std::size_t depth) {
  Term term{kind};
  if (kind == Kind::kList && lexer.take(closer)) return term;
  do {
    term.items.push_back(read(lexer, depth + 1));
  } while (lexer.take(","));
  lexer.expect(closer);
  return term;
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
  if (lexer.take("(")) {
    if (lexer.peek() != ".s64" && lexer.peek() != ".u64") return read_enclosed(lexer, depth);
    const std::string_view cast = lexer.next();
    lexer.expect(")");
    return apply(lexer, cast, read_single(lexer, depth + 1));
  }
  if (lexer.at_number()) {
    Term term = read_number(lexer);
    if (term.kind != Kind::kInteger || term.bits == 0 || !lexer.take("(")) return term;
    term.kind = Kind::kMasked;
    term.items.push_back(read_enclosed(lexer, depth));
    return term;
  }
  if (lexer.take("WARP_SZ")) return {Kind::kInteger, {}, kWarpSize};
  for (const std::string_view sign : {"!", "~", "-", "+"}) {
    if (lexer.take(sign)) return apply(lexer, sign, read_single(lexer, depth + 1));
  }
  if (!lexer.at_name()) lexer.fail("an operand is missing");
  Term term{Kind::kName, std::string(lexer.next())};
  if (term.name == "generic" && lexer.take("(")) {
    term = {Kind::kGeneric, std::string(lexer.expect_name())};
    lexer.expect(")");
  } else if (lexer.take("[")) {
    term.index = integer_of(lexer, read(lexer, depth + 1));
    lexer.expect("]");
  }
  return term;
}

Term read_operations(Lexer& lexer, std::size_t depth, int least_precedence) {
  Term term = read_single(lexer, depth);
  if (term.kind != Kind::kInteger && lexer.take("|")) {
    Term pair{Kind::kPair};
    pair.items.push_back(std::move(term));
    pair.items.push_back(read_single(lexer, depth));
    return pair;
  }
  for (int precedence = 0; (precedence = precedence_of(lexer.peek())) >= least_precedence;) {
    const std::string_view operation = lexer.next();
    term = apply(lexer, operation, std::move(term), read_operations(lexer, depth, precedence + 1));
  }
  return term;
}

Term read(Lexer& lexer, std::size_t depth) {
  Term term = read_operations(lexer, depth, 1);
  if (!lexer.take("?")) return term;
  const Term first = read(lexer, depth + 1);
  lexer.expect(":");
  return choose(lexer, term, first, read(lexer, depth + 1));
}

}  // namespace

Term read_term(Lexer& lexer) { return read(lexer, 0); }

Term read_call_operand(Lexer& lexer) {
  return lexer.take("(") ? read_items(lexer, Kind::kList, ")", 0) : read_term(lexer);
}

std::uint64_t read_count(Lexer& lexer, std::uint64_t most) {
  // A `>` may close the count.
  const Term count = read_operations(lexer, 0, precedence_of("<<"));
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
