// Takes apart what people type, and quotes it safely.
#include "testbench/io/text.h"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/locale/utf.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace ktsim {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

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

std::optional<std::uint64_t> decimal_or_hex(std::string_view text) {
  const int base = take_hex_prefix(text) ? 16 : 10;
  return to_number<std::uint64_t>(text, base);
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  for (const char *at = text.begin(), *next = at; at != text.end(); at = next) {
    const bool is_valid = boost::locale::utf::is_valid_codepoint(Utf8::decode(next, text.end()));
    if (!is_valid) next = at + 1;
    valid += is_valid ? std::string_view(at, next) : "?";
  }
  return valid;
}

std::string hex_from_bytes(std::span<const std::byte> bytes) {
  return boost::algorithm::hex_lower(
      std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

std::vector<std::byte> bytes_from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0) throw InputError("the hex has an odd number of digits");
  std::string bytes;
  try {
    boost::algorithm::unhex(hex, std::back_inserter(bytes));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw InputError("byte " + std::to_string(bytes.size()) + " is not hex");
  }
  const auto view = std::as_bytes(std::span(bytes));
  return {view.begin(), view.end()};
}

std::string with_commas(std::int64_t number) {
  std::string text = std::to_string(number);
  for (auto at = std::ssize(text) - 3; at > (number < 0 ? 1 : 0); at -= 3) {
    text.insert(text.begin() + at, ',');
  }
  return text;
}

std::string plural(std::int64_t count, std::string_view noun) {
  return std::string(noun).append(count == 1 ? "" : "s");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(plural(count, noun));
}

std::string many(std::int64_t count, std::string_view noun) {
  return with_commas(count) + " " + plural(count, noun);
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string percent(std::int64_t part, std::int64_t whole) {
  return percent(whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole));
}

std::string size_text(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const int power = bytes < 1 << 20 ? 1 : bytes < 1 << 30 ? 2 : 3;
  return fmt::format("{:.1f} {}iB", static_cast<double>(bytes) / (1 << 10 * power), " KMG"[power]);
}

std::string table_text(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size() - 1);
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      text += fmt::format("{:>{}}", row[column], widths[column] + 2);
    std::string name = row.back();
    std::ranges::replace(name, '\n', ' ');
    text += "  " + name + "\n";
  }
  return text;
}

std::string indented(std::string_view lines) {
  std::string text = "  ";
  for (const char c : lines) text += c == '\n' ? std::string_view("\n  ") : std::string_view(&c, 1);
  return text + "\n";
}

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    // The second set of control characters, U+0080 to U+009F, takes two bytes.
    const bool is_wide = c == 0xC2 && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    shown += is_wide || c == 0x7F || (c < ' ' && c != '\t' && c != '\n') ? '?' : text[at];
    at += is_wide ? 1 : 0;
  }
  return shown;
}

bool is_misspelt(std::string_view name, std::string_view known) {
  return !same_name(name, known) && (same_name(name.substr(0, known.size()), known) ||
                                     edit_distance(name.substr(0, kMaxShown), known) <= 2);
}

bool is_one_slip_from(std::string_view name, std::string_view known) {
  return edit_distance(name.substr(0, kMaxShown), known) == (name.size() == known.size() ? 2 : 1);
}

std::string excerpt(std::string_view text) {
  std::size_t size = std::min(text.size(), kMaxShown);
  // Never cut a UTF-8 sequence.
  while (size > 0 && size < text.size() && Utf8::is_trail(text[size])) --size;
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return "'" + shown + (size < text.size() ? "...'" : "'");
}

}  // namespace ktsim
