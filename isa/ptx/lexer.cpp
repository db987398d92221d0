// Skips space and comments, and finds where each token ends.
#include "isa/ptx/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "isa/base/error.h"
#include "isa/base/lines.h"

namespace ktsim::ptx {
namespace {

constexpr std::size_t kShownBytes = 160;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '%';
}
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// An editor may put a byte-order mark before it, and a dump of a C string a NUL after it.
std::string_view bare(std::string_view text) {
  text = without_utf8_mark(text);
  while (!text.empty() && (text.back() == '\0' || is_space(text.back()))) text.remove_suffix(1);
  return text;
}

std::size_t token_length(std::string_view text) {
  const char first = text.front();
  if (first == '"') return std::min(text.find_first_of("\"\r\n", 1), text.size() - 1) + 1;
  const bool is_number = is_digit(first) || (first == '.' && text.size() > 1 && is_digit(text[1]));
  constexpr std::array<std::string_view, 8> kPairs{"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
  if (!is_number && !starts_name(first) && first != '.')
    return std::ranges::count(kPairs, text.substr(0, 2)) != 0 ? 2 : 1;
  const bool is_decimal = is_number && !(first == '0' && text.size() > 1 && starts_name(text[1]) &&
                                         (text[1] | 0x20) != 'e');
  std::size_t end = 1;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    if (text.substr(end).starts_with("::")) {
      ++end;
    } else if (c == '.' ? first == '.'
               : c == '+' || c == '-'
                   ? !is_decimal || (text[end - 1] | 0x20) != 'e'
                   : (!is_digit(c) && !starts_name(c)) || (is_number && c == '%')) {
      break;
    }
  }
  return end;
}

std::string shown(std::string_view text) {
  std::string result(text.substr(0, kShownBytes));
  std::ranges::replace_if(
      result, [](char c) { return c < ' ' || c > '~'; }, '?');
  return text.size() > kShownBytes ? result + "..." : result;
}

}  // namespace

void refuse(std::string_view file, int line, std::string_view cause, std::string_view statement) {
  throw InputError(fmt::format("{}:{}: {}{}{}", file, line, shown(cause),
                               statement.empty() ? "" : "\n  ", shown(statement)));
}

Lexer::Lexer(std::string_view file, std::string_view text)
    : file_(file), rest_(bare(text)), token_(text.substr(0, 0)) {
  next();
}

bool Lexer::at_name() const { return !token_.empty() && starts_name(token_.front()); }

bool Lexer::at_number() const {
  return !token_.empty() && is_digit(token_[token_.size() > 1 && token_.front() == '.' ? 1 : 0]);
}

void Lexer::skip_space() {
  while (!rest_.empty()) {
    std::size_t length = is_space(rest_.front()) ? 1 : 0;
    if (rest_.starts_with("//")) length = std::min(rest_.find_first_of("\r\n"), rest_.size());
    if (rest_.starts_with("/*")) {
      length = rest_.find("*/", 2);
      if (length == std::string_view::npos) refuse(file_, line_, "this comment is never closed");
      length += 2;
    }
    if (length == 0) return;
    for (; length != 0; --length, rest_.remove_prefix(1)) {
      if (rest_.front() == '\n' || (rest_.front() == '\r' && !rest_.starts_with("\r\n"))) ++line_;
    }
  }
}

std::string_view Lexer::next() {
  const std::string_view taken = token_;
  taken_until_ = taken.data() + taken.size();
  skip_space();
  token_ = rest_.substr(0, rest_.empty() ? 0 : token_length(rest_));
  rest_.remove_prefix(token_.size());
  if (token_.starts_with('"') && (token_.size() == 1 || !token_.ends_with('"')))
    refuse(file_, line_, "this quote is never closed");
  return taken;
}

bool Lexer::take(std::string_view token) {
  if (token_ != token) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!take(token)) fail(fmt::format("'{}' is missing", token));
}

std::string_view Lexer::expect_name() {
  if (!at_name()) fail("a name is missing");
  return next();
}

std::string Lexer::text_from(std::string_view first) const {
  std::string text;
  for (const char c : std::string_view(first.data(), taken_until_)) {
    if (!is_space(c) || !text.ends_with(' ')) text += is_space(c) ? ' ' : c;
  }
  return text;
}

void Lexer::fail(std::string_view cause) const {
  refuse(file_, line_,
         token_.empty() ? fmt::format("{} at the end of the file; is it cut short?", cause)
                        : fmt::format("{} before '{}'", cause, token_));
}

}  // namespace ktsim::ptx
