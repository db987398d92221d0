// Checks a value against its field's width.
#include "testbench/assembly/field_syntax.h"

#include <algorithm>

namespace ktsim::assembly {

std::uint64_t raw_of(const FieldLayout& field, const Value& value) {
  if (field.is_node) return value.node().packed();
  // Expressions have 63 bits and a sign.
  const int bits =
      std::min(field.bits.width() + field.upper.width() - (field.is_signed ? 1 : 0), 63);
  const auto most = static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1);
  return value.integer(field.is_signed ? -most - 1 : 0, most);
}

std::optional<std::uint64_t> take_value_name(const FieldLayout& field, Scanner& line) {
  const std::vector<std::string>& words = field.words;
  const auto found =
      std::ranges::find_if(words, [&](const auto& word) { return line.take_word(word); });
  if (found == words.end()) return std::nullopt;
  return found - words.begin();
}

const FieldLayout& field_named(const std::vector<FieldLayout>& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &FieldLayout::name);
  if (found == fields.end()) throw InternalError("no field is named " + std::string(name));
  return *found;
}

}  // namespace ktsim::assembly
