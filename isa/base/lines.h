// What every text format takes from editors: a byte-order mark, and three ways to end a line.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace ktsim {

constexpr std::string_view without_utf8_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

/// Takes the first line off `text`, and returns it without its LF, CR LF or CR.
constexpr std::string_view take_line(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

}  // namespace ktsim
