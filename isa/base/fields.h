// Field tables: one list of a record's bit ranges drives its decoder, its encoder and its text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "isa/base/word.h"

namespace ktsim {

/// The forms of a record that use a field, a bit each. What a form is, is up to the record.
using Forms = std::uint32_t;
inline constexpr Forms kAllForms = ~Forms{0};

enum class Notation : std::uint8_t { kDecimal, kSigned, kHex };

/// A record lists its fields in `static constexpr auto fields()`, as a tuple of these.
template <class Record, class Value>
struct Field {
  std::string_view name;
  Value Record::*member;
  Bits bits;
  Forms forms = kAllForms;
  Notation notation = Notation::kDecimal;
  Bits upper{};  ///< Where the rest of a split field lies.

  [[nodiscard]] constexpr Field in(Forms users) const {
    return {name, member, bits, users, notation, upper};
  }
  [[nodiscard]] constexpr Field as(Notation style) const {
    return {name, member, bits, forms, style, upper};
  }
  [[nodiscard]] constexpr Field split(Bits rest) const {
    return {name, member, bits, forms, notation, rest};
  }

  [[nodiscard]] constexpr std::uint64_t raw(const Record& record) const {
    if constexpr (std::is_class_v<Value>) {
      return (record.*member).packed();
    } else {
      return static_cast<std::uint64_t>(record.*member);
    }
  }

  constexpr void read(const Word& word, Record& record) const {
    std::uint64_t value = word.get(bits);
    if (upper.width() > 0) value |= word.get(upper) << bits.width();
    if (notation == Notation::kSigned && value > bits.mask() / 2) value |= ~bits.mask();
    if constexpr (std::is_class_v<Value>) {
      record.*member = Value::unpack(value);
    } else {
      record.*member = static_cast<Value>(value);
    }
  }

  constexpr void write(const Record& record, Word& word) const {
    word.set(bits, raw(record));
    if (upper.width() > 0) word.set(upper, raw(record) >> bits.width());
  }
};

template <class Record, class Value>
constexpr Field<Record, Value> field(std::string_view name, Value Record::*member, int high,
                                     int low) {
  return {name, member, {high, low}};
}

template <class Record, class Value>
constexpr Field<Record, Value> field(std::string_view name, Value Record::*member, int bit) {
  return field(name, member, bit, bit);
}

namespace internal {

template <class Record>
inline constexpr auto kFields = Record::fields();

/// Calls `visit` with each field as a constant, so that a decoder compiles to shifts and masks.
template <class Record, class Visit>
[[gnu::flatten]] constexpr void for_each_field(Visit visit) {
  std::apply([&](const auto&... each) { (visit(each), ...); }, kFields<Record>);
}

std::string number_text(std::uint64_t raw, Notation notation);

}  // namespace internal

/// Reads every field. Where two forms overlap, both readings are there.
template <class Record>
constexpr Record decode(const Word& word) {
  Record record{};
  internal::for_each_field<Record>([&](const auto& each) { each.read(word, record); });
  return record;
}

/// A record whose forms overlap says which it is with `Forms form() const`.
template <class Record>
constexpr Forms encoded_form(const Record& record) {
  if constexpr (requires { record.form(); }) return record.form();
  return kAllForms;
}

template <class Record>
constexpr Word encode(const Record& record) {
  const Forms form = encoded_form(record);
  Word word;
  internal::for_each_field<Record>([&](const auto& each) {
    if ((each.forms & form) != 0) each.write(record, word);
  });
  return word;
}

/// ` name=value` for each named field of the form that is not zero.
template <class Record>
std::string fields_text(const Record& record, Forms form = kAllForms) {
  std::string text;
  internal::for_each_field<Record>([&](const auto& each) {
    if (each.name.empty() || (each.forms & form) == 0 || each.raw(record) == 0) return;
    text.append(" ").append(each.name).append("=");
    if constexpr (requires { to_string(record.*each.member); }) {
      text += to_string(record.*each.member);
    } else {
      text += internal::number_text(each.raw(record), each.notation);
    }
  });
  return text;
}

}  // namespace ktsim
