// Finds `TIME X,Y in|out HEX` behind whatever a simulator puts before it.
#include "testbench/cosim/log_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::size_t kHeaderDigits = 8;
constexpr std::size_t kLimbDigits = 16;
constexpr std::size_t kFlitDigits = kHeaderDigits + 4 * kLimbDigits;
/// A header's first four digits are two nodes, and one of them is the unit's, which is never (0,0).
constexpr std::size_t kMostDroppedZeros = 3;
constexpr std::uint64_t kMaxCycle = std::uint64_t{1} << 50;
constexpr std::uint64_t kMaxCoordinate = 15;
constexpr std::string_view kUnknownDigits = "xXzZ";
constexpr std::string_view kFlitCharacters = "0123456789abcdefABCDEFxXzZ";

bool made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}
bool is_decimal(std::string_view text) { return made_of(text, "0123456789"); }
bool is_way(std::string_view word) { return same_name(word, "in") || same_name(word, "out"); }

/// A comma is a word of its own, since `%d` pads what follows it.
std::vector<std::string_view> log_words(std::string_view rest) {
  std::vector<std::string_view> words;
  for (rest = trim(rest); !rest.empty(); rest = trim(rest.substr(words.back().size())))
    words.push_back(rest.substr(0, std::max<std::size_t>(rest.find_first_of(" \t,"), 1)));
  return words;
}

std::uint64_t decimal(std::string_view text, std::uint64_t most, std::string_view what) {
  const auto value = to_number<std::uint64_t>(text);
  if (!value || *value > most)
    throw InputError(fmt::format("{} is no {} from 0 to {}", excerpt(text), what, most));
  return *value;
}

/// `before` is all that precedes the node.
void read_time(std::span<const std::string_view> before, LoggedFlit& logged) {
  constexpr std::array<std::pair<std::string_view, double>, 6> kMicroseconds{
      {{"fs", 1e-9}, {"ps", 1e-6}, {"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}}};
  const auto take = [&] {
    const std::string_view word = before.empty() ? "" : before.back();
    before = before.first(before.size() - (before.empty() ? 0 : 1));
    return word;
  };
  std::string_view time = take();
  if (time.ends_with(':')) time.remove_suffix(1);
  const auto unit =
      std::ranges::find_if(kMicroseconds, [&](auto each) { return time.ends_with(each.first); });
  if (unit == kMicroseconds.end()) {
    logged.cycle = static_cast<std::int64_t>(decimal(time, kMaxCycle, "cycle"));
  } else {
    time.remove_suffix(unit->first.size());
    if (time.empty()) time = take();
    logged.microseconds = to_number<double>(time).value_or(NAN) * unit->second;
    if (!(*logged.microseconds >= 0 && *logged.microseconds <= 1e9))
      throw InputError(excerpt(time) + " is no time from 0 to 1000 s");
  }
  if (is_decimal(take())) throw InputError("it has two cycles, so two lines may have run together");
}

void read_flit(std::string_view text, LoggedFlit& logged) {
  if (text.size() != kHeaderDigits && text.size() != kFlitDigits) take_hex_prefix(text);
  if (!made_of(text, kFlitCharacters)) throw InputError(excerpt(text) + " is not hex");
  if (text.find_first_of(kUnknownDigits) != std::string_view::npos) logged.unknown = text;
  if (made_of(text, kUnknownDigits)) return;

  logged.has_payload = text.size() > kHeaderDigits;
  const std::size_t width = logged.has_payload ? kFlitDigits : kHeaderDigits;
  const auto refuse_length = [&] {
    throw InputError(fmt::format("a flit has {} hex digits and a header {}, but this has {}",
                                 kFlitDigits, kHeaderDigits, text.size()));
  };
  logged.is_short = text.size() != width;
  logged.has_leading_zero = text.front() == '0';
  if (width - text.size() > kMostDroppedZeros || (logged.is_short && logged.has_leading_zero))
    refuse_length();
  std::string digits = std::string(width - text.size(), '0').append(text);
  std::ranges::replace_if(
      digits, [](char digit) { return digit > 'f' || (digit > 'F' && digit < 'a'); }, '0');
  const auto hex = [&](std::size_t from, std::size_t count) {
    return to_number<std::uint64_t>(std::string_view(digits).substr(from, count), 16).value_or(0);
  };
  Header& header = logged.flit.header = Header::unpack(hex(0, kHeaderDigits));
  // Digits that are lost anywhere else shift the unit's own node out of its place.
  if (logged.is_short && (logged.out ? header.src : header.dst) != logged.node) refuse_length();
  for (std::size_t at = width; std::uint64_t & limb : logged.flit.payload.limbs) {
    if (logged.has_payload) limb = hex(at -= kLimbDigits, kLimbDigits);
  }
}

/// For words that have no `X,Y in|out`.
bool is_meant_as_flit(std::span<const std::string_view> words) {
  const bool starts_as_one =
      words.size() >= 3 && is_decimal(words[0]) && is_decimal(words[1]) && words[2] == ",";
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t least = at > 0 && is_way(words[at - 1]) && is_decimal(words[0])
                                  ? kHeaderDigits
                                  : kFlitDigits - kHeaderDigits + 1;
    if (words[at].size() >= least && made_of(words[at], kFlitCharacters)) return true;
  }
  return starts_as_one;
}

}  // namespace

std::optional<LoggedFlit> parse_log_line(std::string_view text) {
  const std::vector<std::string_view> all = log_words(text);
  const std::span words(all);
  std::size_t at = 0;
  while (at + 3 < words.size() && !(words[at + 1] == "," && is_way(words[at + 3]) &&
                                    is_decimal(words[at]) && is_decimal(words[at + 2])))
    ++at;
  if (at + 3 >= words.size() && !is_meant_as_flit(words)) return std::nullopt;
  if (at + 5 != words.size()) throw InputError("a line of a flit log is `CYCLE X,Y in|out HEX`");

  const auto coordinate = [](std::string_view word) {
    return static_cast<std::uint8_t>(decimal(word, kMaxCoordinate, "coordinate"));
  };
  LoggedFlit logged;
  read_time(words.first(at), logged);
  logged.node = {coordinate(words[at]), coordinate(words[at + 2])};
  logged.out = same_name(words[at + 3], "out");
  read_flit(words[at + 4], logged);
  return logged;
}

}  // namespace ktsim
