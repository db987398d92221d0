// Precedence climbing over C's operators, on 64-bit integers and on doubles.
#include "testbench/assembly/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "isa/machine/unit_kind.h"
#include "isa/vector/state.h"
#include "testbench/io/text.h"

namespace ktsim::assembly {
namespace {

using Integer = std::int64_t;

constexpr int kMaxDepth = 64;
/// Lists could otherwise be nested without end, a line at a time.
constexpr int kMaxListDepth = 2;

struct Operator {
  std::string_view symbol;
  int binding;
};
/// One that starts with another comes before it.
constexpr auto kOperators = std::to_array<Operator>({{"<<", 4},
                                                     {">>", 4},
                                                     {"==", 1},
                                                     {"!=", 1},
                                                     {"<=", 1},
                                                     {">=", 1},
                                                     {"<", 1},
                                                     {">", 1},
                                                     {"|", 2},
                                                     {"&", 3},
                                                     {"+", 5},
                                                     {"-", 5},
                                                     {"*", 6},
                                                     {"/", 6},
                                                     {"%", 6}});

Integer integer_result(std::string_view op, Integer a, Integer b) {
  if (op == "|") return a | b;
  if (op == "&") return a & b;
  if ((op == "<<" || op == ">>") && (b < 0 || b > 62)) throw InputError("a shift is by 0 to 62");
  if (op == ">>") return a >> b;
  if (op == "/" || op == "%") {
    if (b <= 0) throw InputError("an integer's divisor must be positive");
    const Integer remainder = a % b + (a % b < 0 ? b : 0);
    return op == "%" ? remainder : a / b - (a % b < 0 ? 1 : 0);
  }
  Integer result = 0;
  const bool overflows = op == "+" ? __builtin_add_overflow(a, b, &result)
                         : op == "-"
                             ? __builtin_sub_overflow(a, b, &result)
                             : __builtin_mul_overflow(a, op == "*" ? b : Integer{1} << b, &result);
  if (overflows) throw InputError("the result does not fit 64 bits");
  return result;
}

Value result_of(std::string_view op, const Value& a, const Value& b) {
  const bool is_real = a.is_real() || b.is_real();
  const std::partial_ordering order = is_real ? a.real() <=> b.real() : a.integer() <=> b.integer();
  if (op == "==" || op == "!=") return {Integer{std::is_eq(order) == (op == "==")}};
  if (op == "<" || op == ">=") return {Integer{std::is_lt(order) == (op == "<")}};
  if (op == ">" || op == "<=") return {Integer{std::is_gt(order) == (op == ">")}};
  if (is_real && op == "+") return {a.real() + b.real()};
  if (is_real && op == "-") return {a.real() - b.real()};
  if (is_real && op == "*") return {a.real() * b.real()};
  if (is_real && op == "/") return {a.real() / b.real()};
  return {integer_result(op, a.integer(), b.integer())};
}

std::optional<Value> call(std::string_view function, const Tuple& arguments) {
  if (same_name(function, "len") && arguments.size() == 1)
    return {{std::ssize(arguments[0].tuple())}};
  if (same_name(function, "sqrt") && arguments.size() == 1)
    return {{std::sqrt(arguments[0].real())}};
  if (same_name(function, "ceil_div") && arguments.size() == 2) {
    const Integer a = arguments[0].integer();
    const Integer b = arguments[1].integer();
    return {{integer_result("/", a, b) + (integer_result("%", a, b) != 0 ? 1 : 0)}};
  }
  if (same_name(function, "min") && !arguments.empty())
    return std::ranges::min(arguments, {}, &Value::real);
  if (same_name(function, "max") && !arguments.empty())
    return std::ranges::max(arguments, {}, &Value::real);
  return std::nullopt;
}

/// How many registers a letter has.
int file_size(char letter) {
  return letter == 'v' || letter == 's' ? kVectorRegisters : letter == 'k' || letter == 'p' ? 4 : 0;
}

}  // namespace

Value Reader::binary(int tightest) {
  Value left = unary();
  for (;;) {
    const std::size_t at = column();
    const auto* op =
        std::ranges::find_if(kOperators, [&](const Operator& each) { return take(each.symbol); });
    if (op == kOperators.end() || op->binding <= tightest) {
      rewind(at);
      return left;
    }
    const Value right = binary(op->binding);
    left = blaming(at, [&] { return result_of(op->symbol, left, right); });
  }
}

Value Reader::unary() {
  const std::size_t at = column();
  if (++depth_ > kMaxDepth) fail(fmt::format("an expression nests at most {} deep", kMaxDepth));
  Value result;
  if (take("-")) {
    const Value operand = unary();
    result = blaming(at, [&] { return result_of("*", {Integer{-1}}, operand); });
  } else {
    for (result = primary(); peek() == '[';) result = indexed(result);
  }
  --depth_;
  return result;
}

Value Reader::primary() {
  if (auto text = quoted()) return {*std::move(text)};
  if (!take("(")) return peek() >= '0' && peek() <= '9' ? number() : named();
  bool has_comma = false;
  Tuple items = list(")", &has_comma);
  if (!has_comma && items.size() == 1) return items.front();
  Value whole = Value::of(std::move(items));
  if (whole.depth > kMaxListDepth) fail(fmt::format("lists nest at most {} deep", kMaxListDepth));
  return whole;
}

Tuple Reader::list(std::string_view closer, bool* has_comma) {
  Tuple items;
  while (!take(closer)) {
    items.push_back(value());
    if (!take(",")) {
      expect(closer);
      break;
    }
    if (has_comma != nullptr) *has_comma = true;
  }
  return items;
}

Value Reader::number() {
  const std::size_t at = column();
  std::string digits(numeral());
  std::erase(digits, '_');
  // Hex gives all 64 bits, the sign among them.
  if (digits.size() > 2 && same_name(digits.substr(0, 2), "0x")) {
    if (const auto bits = to_number<std::uint64_t>(digits.substr(2), 16))
      return {static_cast<Integer>(*bits)};
  } else if (digits.find_first_of(".eE") != std::string::npos) {
    if (const auto real = to_number<double>(digits)) return {*real};
  } else if (const auto whole = to_number<Integer>(digits)) {
    return {*whole};
  }
  fail(at, "this is no number of 64 bits");
}

Value Reader::named() {
  const std::size_t at = column();
  const std::string_view word = expect_name("a value");
  if (const Value* found = symbols_.find(word)) {
    const auto kernel = found->shared<Kernel>();
    const std::size_t after = column();
    if (!kernel || take("..") || !take(".")) {
      rewind(after);
      return *found;
    }
    const auto label = kernel->labels.find(expect_name("a label"));
    if (label == kernel->labels.end()) fail(after + 1, "the kernel has no such label");
    return {Integer{label->second}};
  }
  std::vector<std::string_view> machine_names{kAgentName};
  for (const UnitKind& kind : unit_kinds()) machine_names.push_back(kind.list);
  for (const std::string_view own : machine_names) {
    if (const Value* found = same_name(word, own) ? symbols_.find(own) : nullptr) return *found;
  }
  if (same_name(word, "chain")) return {RegisterName{'c', 0}};
  const auto letter = static_cast<char>(word.front() | 0x20);
  if (const int size = file_size(letter); size != 0) {
    if (const auto index = to_number<int>(word.substr(1))) {
      if (*index >= size) fail(at, fmt::format("the last such register is {}{}", letter, size - 1));
      return {RegisterName{letter, *index}};
    }
    if (word.size() == 1 && take("[")) {
      const auto index = static_cast<int>(integer(0, size - 1));
      expect("]");
      return {RegisterName{letter, index}};
    }
  }
  if (!take("(")) fail_unknown(at, "name that is defined here", word, symbols_.names());
  const Tuple items = list(")");
  const auto result = blaming(at, [&] { return call(word, items); });
  if (!result)
    fail(at, "the functions are len(list), sqrt(x), ceil_div(a, b), min(a, ...) and max(a, ...)");
  return *result;
}

Value Reader::indexed(const Value& whole) {
  expect("[");
  const std::size_t at = column();
  const Tuple indices = list("]");
  return blaming(at, [&]() -> Value {
    const auto tensor = whole.shared<Tensor>();
    if (indices.empty() || indices.size() > (tensor ? 2 : 1))
      throw InputError("a list takes one index, and a tensor a row and a column");
    if (!tensor) return whole.tuple()[indices[0].integer(0, std::ssize(whole.tuple()) - 1)];
    const bool is_vector = tensor->shape.size() == 1 && indices.size() == 1;
    const Integer row = is_vector ? 0 : indices[0].integer(0, tensor->padded().rows - 1);
    const Integer at_column = is_vector || indices.size() == 2
                                  ? indices.back().integer(0, tensor->padded().columns - 1)
                                  : 0;
    return {static_cast<Integer>((tensor->address + tensor->offset_of(row, at_column)).value)};
  });
}

std::size_t Reader::choice(std::string_view what, const std::vector<std::string>& words) {
  const std::size_t at = column();
  const std::string_view word = expect_name(what);
  const auto found =
      std::ranges::find_if(words, [&](const auto& each) { return same_name(each, word); });
  if (found == words.end()) fail_unknown(at, what, word, words);
  return found - words.begin();
}

void Reader::arguments(std::string_view statement, const std::vector<Argument>& known) {
  std::vector<std::string> keys(known.size());
  std::ranges::transform(known, keys.begin(), &Argument::key);
  for (std::set<std::size_t> given; !done(); take(",")) {
    const std::size_t at = column();
    if (!key()) fail(keys.empty() ? "the line should end here" : "KEY=VALUE should come here");
    rewind(at);
    const std::size_t index = choice(fmt::format("key of {}", statement), keys);
    if (!given.insert(index).second) fail(at, "this key is given twice");
    expect("=");
    known[index].read();
  }
}

}  // namespace ktsim::assembly
