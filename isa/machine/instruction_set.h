// The instructions of a kind of unit as data, made from the field table of their record.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "isa/base/fields.h"
#include "isa/events/decoded_instruction.h"
#include "isa/flit/address.h"
#include "isa/numerics/entry_words.h"

namespace ktsim {

/// A `Field` without its record's type.
struct FieldLayout {
  std::string name;
  Bits bits;
  Bits upper;
  Forms forms = kAllForms;
  bool is_signed = false;
  bool is_node = false;
  std::vector<std::string> words{};  ///< The names of its values, if they have any.

  void set(Word& word, std::uint64_t raw) const {
    word.set(bits, raw);
    if (upper.width() > 0) word.set(upper, raw >> bits.width());
  }
};

template <class Record>
const std::vector<FieldLayout>& layout_of() {
  static const std::vector<FieldLayout> kAll = [] {
    std::vector<FieldLayout> all;
    const auto add = [&]<class Type>(const Field<Record, Type>& each) {
      all.push_back({std::string(each.name), each.bits, each.upper, each.forms,
                     each.notation == Notation::kSigned, std::is_same_v<Type, NodeId>});
      if constexpr (std::is_same_v<Type, Side>) {
        all.back().words = {"A", "B"};
      } else if constexpr (std::is_enum_v<Type> && requires { to_string(Type{}); }) {
        for (std::uint64_t raw = 0; raw <= each.bits.mask(); ++raw)
          all.back().words.push_back(to_string(static_cast<Type>(raw)));
      }
    };
    std::apply([&](const auto&... each) { (add(each), ...); }, Record::fields());
    return all;
  }();
  return kAll;
}

struct InstructionSet {
  struct Opcode {
    std::string mnemonic;  ///< `OP_7` for one that the unit lacks.
    Forms form = kAllForms;
    Word usual;  ///< What a line of assembly means that gives no field.

    [[nodiscard]] bool exists() const { return !mnemonic.starts_with("OP_"); }
  };

  std::vector<FieldLayout> fields;  ///< The opcode comes first.
  std::vector<Opcode> opcodes;      ///< By number.
  std::string (*text)(const Word&) = nullptr;
  /// ` name=value` for all that is not zero among the fields that are encoded, and their bits.
  std::string (*all_fields)(const Word&, Word& shown) = nullptr;
  InstructionTraits (*traits)(const Word&) = nullptr;

  [[nodiscard]] const Opcode& opcode_of(const Word& payload) const {
    return opcodes[payload.get(fields.front().bits)];
  }

  /// `Record` has `fields()`, whose first is an opcode of a few bits, and a `to_string` that starts
  /// with the mnemonic.
  template <class Record>
  static InstructionSet of() {
    InstructionSet set{
        layout_of<Record>(),
        {},
        [](const Word& payload) { return to_string(decode<Record>(payload)); },
        [](const Word& payload, Word& shown) {
          const auto record = decode<Record>(payload);
          shown = encode(record);
          return fields_text(record, encoded_form(record));
        },
        [](const Word& payload) { return InstructionTraits::of(decode<Record>(payload)); }};
    for (std::uint64_t code = 0; code <= set.fields.front().bits.mask(); ++code) {
      Word bare;
      set.fields.front().set(bare, code);
      set.opcodes.push_back({set.text(bare), encoded_form(decode<Record>(bare)), bare});
    }
    return set;
  }
};

}  // namespace ktsim
