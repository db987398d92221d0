// Checks a value against its field's width.
#include "testbench/assembly/field_syntax.h"

#include <algorithm>

namespace ktsim::assembly {

void FieldSyntax::set(Word& word, std::uint64_t raw) const {
  word.set(bits, raw);
  if (upper.width() > 0) word.set(upper, raw >> bits.width());
}

std::uint64_t FieldSyntax::raw_of(const Value& value) const {
  if (is_node) return value.node().packed();
  const std::int64_t values = std::int64_t{1} << (bits.width() + upper.width());
  return is_signed ? value.integer(-values / 2, values / 2 - 1) : value.integer(0, values - 1);
}

std::optional<std::uint64_t> FieldSyntax::take_word(Scanner& line) const {
  const auto found =
      std::ranges::find_if(words, [&](const auto& word) { return line.take_word(word); });
  if (found == words.end()) return std::nullopt;
  return found - words.begin();
}

const FieldSyntax& field_named(const std::vector<FieldSyntax>& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &FieldSyntax::name);
  if (found == fields.end()) throw InternalError("no field is named " + std::string(name));
  return *found;
}

}  // namespace ktsim::assembly
