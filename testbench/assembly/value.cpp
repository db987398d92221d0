// Conversions of values, and the scopes of names.
#include "testbench/assembly/value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "isa/base/error.h"
#include "testbench/io/text.h"

namespace ktsim::assembly {
namespace {

[[noreturn]] void refuse(const Value& value, std::string_view wanted) {
  constexpr std::array kKinds{"an integer", "a fraction", "a text",  "a register",
                              "a list",     "a tensor",   "a kernel"};
  throw InputError(fmt::format("this is {}, and should be {}", kKinds[value.held.index()], wanted));
}

}  // namespace

Value Value::of(Tuple items) {
  int deepest = 0;
  for (const Value& item : items) deepest = std::max(deepest, item.depth);
  return {std::make_shared<const Tuple>(std::move(items)), deepest + 1};
}

std::int64_t Value::integer() const {
  if (const auto* number = std::get_if<std::int64_t>(&held)) return *number;
  if (const auto tensor = shared<Tensor>()) return static_cast<std::int64_t>(tensor->address.value);
  if (const auto kernel = shared<Kernel>()) return kernel->start;
  refuse(*this, "an integer");
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
  const std::int64_t number = integer();
  if (number < least || number > most)
    throw InputError(fmt::format("this is {}, and should be from {} to {}", number, least, most));
  return number;
}

double Value::real() const {
  return is_real() ? std::get<double>(held) : static_cast<double>(integer());
}

const std::string& Value::text() const {
  if (!std::holds_alternative<std::string>(held)) refuse(*this, "a text in quotes");
  return std::get<std::string>(held);
}

const Tuple& Value::tuple() const {
  if (!shared<Tuple>()) refuse(*this, "a list in parentheses");
  return *shared<Tuple>();
}

const Tuple& Value::pair() const {
  if (!shared<Tuple>() || tuple().size() != 2) refuse(*this, "two numbers, as in (1,2)");
  return tuple();
}

NodeId Value::node() const {
  return NodeId::unpack(pair()[1].integer(0, 15) << 4 | pair()[0].integer(0, 15));
}

void Symbols::define(std::string_view name, Value value) {
  if (!scopes_.back().emplace(name, std::move(value)).second)
    throw InputError(excerpt(name) + " is defined already");
}

const Value* Symbols::find(std::string_view name) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->find(name); found != scope->end()) return &found->second;
  }
  return nullptr;
}

std::vector<std::string> Symbols::names() const {
  std::vector<std::string> all;
  for (const auto& scope : scopes_) {
    for (const auto& [name, value] : scope) all.push_back(name);
  }
  return all;
}

}  // namespace ktsim::assembly
