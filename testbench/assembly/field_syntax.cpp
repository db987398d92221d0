// Checks a value against its field's width.
#include "testbench/assembly/field_syntax.h"

#include <algorithm>

namespace ktsim::assembly {

std::uint64_t raw_of(const FieldLayout& field, const Value& value) {
  if (field.is_node) return value.node().packed();
  const std::int64_t values = std::int64_t{1} << (field.bits.width() + field.upper.width());
  return field.is_signed ? value.integer(-values / 2, values / 2 - 1)
                         : value.integer(0, values - 1);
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
