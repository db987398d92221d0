// The fields of a record as assembly sees them, made from the record's field table.
#pragma once

#include "isa/base/fields.h"
#include "isa/numerics/entry_words.h"
#include "testbench/assembly/expression.h"

namespace ktsim::assembly {

struct FieldSyntax {
  std::string name;
  Bits bits;
  Bits upper;
  Forms forms = kAllForms;
  bool is_signed = false;
  bool is_node = false;
  std::vector<std::string> words;  ///< The names of its values, if they have any.

  void set(Word& word, std::uint64_t raw) const;
  /// Throws `InputError` unless the value fits.
  [[nodiscard]] std::uint64_t raw_of(const Value& value) const;
  /// Takes the name of a value, if one comes next.
  std::optional<std::uint64_t> take_word(Scanner& line) const;
};

/// The opcode comes first.
template <class Record>
const std::vector<FieldSyntax>& syntax_of() {
  static const std::vector<FieldSyntax> kAll = [] {
    std::vector<FieldSyntax> all;
    internal::for_each_field<Record>([&]<class Type>(const Field<Record, Type>& each) {
      FieldSyntax& syntax = all.emplace_back(FieldSyntax{std::string(each.name),
                                                         each.bits,
                                                         each.upper,
                                                         each.forms,
                                                         each.notation == Notation::kSigned,
                                                         std::is_same_v<Type, NodeId>,
                                                         {}});
      if constexpr (std::is_same_v<Type, Side>) {
        syntax.words = {"A", "B"};
      } else if constexpr (std::is_enum_v<Type> && requires { to_string(Type{}); }) {
        for (std::uint64_t raw = 0; raw <= each.bits.mask(); ++raw)
          syntax.words.push_back(to_string(static_cast<Type>(raw)));
      }
    });
    return all;
  }();
  return kAll;
}

/// The name is that of one of the fields.
const FieldSyntax& field_named(const std::vector<FieldSyntax>& fields, std::string_view name);

}  // namespace ktsim::assembly
