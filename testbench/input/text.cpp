// Takes apart what people type, and quotes it safely.
#include "testbench/input/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace ktsim {
namespace {

constexpr std::size_t kMaxShown = 48;

char fold(char c) {
  if (c >= 'A' && c <= 'Z') return static_cast<char>(c - 'A' + 'a');
  return c == '-' ? '_' : c;
}

/// Insertions and deletions only. A part of a name is then nearer to that name than to a short
/// one, which substitutions could reach as cheaply.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t next =
          fold(c) == fold(b[j - 1]) ? diagonal : std::min(row[j], row[j - 1]) + 1;
      diagonal = std::exchange(row[j], next);
    }
  }
  return row.back();
}

}  // namespace

bool same_name(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, fold, fold);
}

std::string nearest_name(std::string_view name, std::span<const std::string> names) {
  name = name.substr(0, kMaxShown);
  // As a share of both lengths, or short names would win whenever nothing is close.
  return *std::ranges::min_element(names, {}, [name](const std::string& known) {
    return static_cast<double>(edit_distance(name, known)) /
           static_cast<double>(name.size() + known.size());
  });
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  const auto first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

std::vector<std::string_view> comma_items(std::string_view text) {
  std::vector<std::string_view> items;
  for (std::size_t at = 0, end = 0; at <= text.size(); at = end + 1) {
    end = std::min(text.find(',', at), text.size());
    items.push_back(trim(text.substr(at, end - at)));
  }
  return items;
}

bool take_hex_prefix(std::string_view& text) {
  const bool has_prefix = same_name(text.substr(0, 2), "0x");
  text.remove_prefix(has_prefix ? 2 : 0);
  return has_prefix;
}

std::size_t character_bytes(std::string_view text) {
  static constexpr std::array<std::uint32_t, 5> kLeastCode{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return lead >= ' ' ? 1 : 0;
  if (size == 1 || size > 4 || size > text.size()) return 0;
  std::uint32_t code = lead & 0x7FU >> size;
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  const bool excluded = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
  return code >= kLeastCode[size] && code <= 0x10FFFF && !excluded ? size : 0;
}

std::string hex_from_bytes(std::span<const std::byte> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  hex.reserve(2 * bytes.size());
  for (const std::byte byte : bytes) {
    hex += kDigits[std::to_integer<std::size_t>(byte) / 16];
    hex += kDigits[std::to_integer<std::size_t>(byte) % 16];
  }
  return hex;
}

std::vector<std::byte> bytes_from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0) throw InputError("the hex has an odd number of digits");
  std::vector<std::byte> bytes(hex.size() / 2);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const auto value = to_number<std::uint8_t>(hex.substr(2 * at, 2), 16);
    if (!value) throw InputError("byte " + std::to_string(at) + " is not hex");
    bytes[at] = std::byte{*value};
  }
  return bytes;
}

std::string indented(std::string_view lines) {
  std::string text = "  ";
  for (const char c : lines) text += c == '\n' ? std::string_view("\n  ") : std::string_view(&c, 1);
  return text + "\n";
}

std::string excerpt(std::string_view text) {
  std::size_t size = std::min(text.size(), kMaxShown);
  // Never cut a UTF-8 sequence.
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return "'" + shown + (size < text.size() ? "...'" : "'");
}

}  // namespace ktsim
