// Names as people type them, and the wording that input errors share.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/base/error.h"

namespace ktsim {

/// Ignores letter case, and takes `-` and `_` as one.
bool same_name(std::string_view a, std::string_view b);

/// The one of `names` that takes the fewest edits to reach. `names` is not empty.
std::string nearest_name(std::string_view name, std::span<const std::string> names);

std::string_view trim(std::string_view text);

/// What lies between the commas, trimmed. There is always at least one item.
std::vector<std::string_view> comma_items(std::string_view text);

/// Takes `0x` or `0X` off the front. False if neither is there.
bool take_hex_prefix(std::string_view& text);

/// Bytes that are no UTF-8 become `?`.
std::string valid_utf8(std::string_view text);

/// Nothing unless all of the text is one number that fits. An integer may be given a base.
template <typename Number, typename... Base>
std::optional<Number> to_number(std::string_view text, Base... base) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base...);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

/// The same for a decimal number, or a hexadecimal one after `0x`.
std::optional<std::uint64_t> decimal_or_hex(std::string_view text);

/// Two digits a byte. The second throws `InputError`.
std::string hex_from_bytes(std::span<const std::byte> bytes);
std::vector<std::byte> bytes_from_hex(std::string_view hex);

/// As in `12,500`.
std::string with_commas(std::int64_t number);
/// `round` for a count of 1, and `rounds` for any other.
std::string plural(std::int64_t count, std::string_view noun);
/// As in `1 round` or `1200 rounds`.
std::string counted(std::int64_t count, std::string_view noun);

/// As in `1 round` or `1,200 rounds`.
std::string many(std::int64_t count, std::string_view noun);
/// As in `12.5%`. Any part of nothing is 0%.
std::string percent(double share);
std::string percent(std::int64_t part, std::int64_t whole);
/// As in `512 B` or `1.5 MiB`.
std::string size_text(std::int64_t bytes);

/// Rows of cells as lines, two spaces in. All columns but the last are aligned to the right, so a
/// user's name of any width can stand there.
std::string table_text(const std::vector<std::vector<std::string>>& rows);

/// Each line two spaces in, and the last one ended.
std::string indented(std::string_view lines);

/// For a terminal: each control character but a tab or a line feed becomes `?`.
std::string printable(std::string_view text);

/// True if `name` is not `known`, but is a slip or two away from it, or goes on from it.
bool is_misspelt(std::string_view name, std::string_view known);

/// True if it has one letter more, fewer, changed or moved.
bool is_one_slip_from(std::string_view name, std::string_view known);

/// A user's text for a message: in quotes, cut short, and without control characters.
std::string excerpt(std::string_view text);

/// Calls `read`, and puts `place` before the message of any `InputError` that it throws.
template <typename Read>
auto within(std::string_view place, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(std::string(place) + ": " + error.what());
  }
}

/// The same for a numbered place, such as `op 3`.
template <typename Read>
auto within(std::string_view place, std::size_t index, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(std::string(place) + " " + std::to_string(index) + ": " + error.what());
  }
}

}  // namespace ktsim
