// Tokens, and the caret under the one that is wrong.
#include "testbench/assembly/scanner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "testbench/io/text.h"

namespace ktsim::assembly {
namespace {

/// A message shows this much of a long line on either side of the caret.
constexpr std::size_t kShownColumns = 70;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }
bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

}  // namespace

std::size_t Scanner::column() {
  while (at_ < text_.size() && is_space(text_[at_])) ++at_;
  return at_;
}

char Scanner::peek() {
  if (column() == text_.size() || text_[at_] == '#') return '\0';
  if (text_[at_] == '\0') fail("a zero byte: this is not a text file");
  return text_[at_];
}

bool Scanner::take(std::string_view symbol) {
  if (!text_.substr(column()).starts_with(symbol)) return false;
  at_ += symbol.size();
  return true;
}

bool Scanner::take_word(std::string_view word) {
  const std::size_t start = column();
  if (const auto next = name(); next && same_name(*next, word)) return true;
  at_ = start;
  return false;
}

std::optional<std::string_view> Scanner::name() {
  if (!is_letter(peek())) return std::nullopt;
  const std::size_t start = at_;
  while (at_ < text_.size() && (is_letter(text_[at_]) || is_digit(text_[at_]))) ++at_;
  return text_.substr(start, at_ - start);
}

std::optional<std::string_view> Scanner::key() {
  const std::size_t start = column();
  if (const auto next = name(); next && !take("==") && take("=")) return next;
  at_ = start;
  return std::nullopt;
}

std::optional<std::string> Scanner::quoted() {
  const std::size_t start = column();
  if (!take("\"")) return std::nullopt;
  std::string text;
  for (; at_ < text_.size() && text_[at_] != '"'; ++at_) {
    const std::string_view rest = text_.substr(at_);
    const auto byte = rest.starts_with("\\x") && rest.size() >= 4
                          ? to_number<std::uint8_t>(rest.substr(2, 2), 16)
                          : std::nullopt;
    text += byte ? static_cast<char>(*byte) : rest.front();
    if (byte) at_ += 3;
  }
  if (at_++ == text_.size()) fail(start, "this quote is never closed");
  return text;
}

std::string_view Scanner::numeral() {
  const std::size_t start = column();
  const bool is_hex =
      text_.substr(start).starts_with("0x") || text_.substr(start).starts_with("0X");
  for (; at_ < text_.size(); ++at_) {
    const char c = text_[at_];
    const bool is_point = c == '.' && !text_.substr(at_).starts_with("..");
    const bool signs_exponent =
        !is_hex && (c == '-' || c == '+') && at_ > start && (text_[at_ - 1] | 0x20) == 'e';
    if (!is_digit(c) && !is_letter(c) && !is_point && !signs_exponent) break;
  }
  return text_.substr(start, at_ - start);
}

std::string Scanner::raw() {
  if (auto text = quoted()) return *std::move(text);
  const std::size_t start = at_;
  at_ = std::min(text_.find_first_of(" \t\r#=", start), text_.size());
  return std::string(text_.substr(start, at_ - start));
}

void Scanner::expect(std::string_view symbol) {
  if (!take(symbol)) fail(fmt::format("'{}' is missing here", symbol));
}

std::string_view Scanner::expect_name(std::string_view what) {
  const auto next = name();
  if (!next) fail(fmt::format("{} is missing here", what));
  return *next;
}

void Scanner::expect_end() {
  if (!done()) fail("the line should end here");
}

void Scanner::fail(std::string_view cause) {
  // What a word processor makes of a space, a quote or a minus looks right in the line shown.
  const bool is_ascii = column() == text_.size() || (text_[at_] & 0x80) == 0;
  fail(at_, is_ascii ? cause : "this character is not ASCII; type it again");
}

void Scanner::fail(std::size_t column, std::string_view cause) const {
  const std::size_t first = column - std::min(column, kShownColumns);
  std::string shown(text_.substr(first, 2 * kShownColumns));
  std::ranges::replace_if(shown, is_control, ' ');
  // The bytes that continue a UTF-8 character take no room.
  const auto width = std::ranges::count_if(text_.substr(first, column - first),
                                           [](char c) { return (c & 0xC0) != 0x80; });
  throw PlacedError(fmt::format("{}:{}:{}: {}\n  {}\n  {:{}}^", file_, number_, column + 1, cause,
                                shown, "", width));
}

void Scanner::fail_unknown(std::size_t column, std::string_view what, std::string_view name,
                           std::span<const std::string> known) const {
  fail(column,
       fmt::format("{} is no {}{}", excerpt(name), what,
                   known.empty() ? "" : "; the nearest is '" + nearest_name(name, known) + "'"));
}

std::string quote(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const bool is_special = is_control(c) || c == '"' || c == '\\';
    result += is_special ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return result + '"';
}

}  // namespace ktsim::assembly
