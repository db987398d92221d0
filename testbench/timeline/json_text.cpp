// Escapes text for JSON.
#include "testbench/timeline/json_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "testbench/input/text.h"

namespace ktsim::timeline {

std::string json_string(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const std::size_t size = character_bytes(text);
    if (lead < ' ' || lead == '"' || lead == '\\' || lead == '<') {
      json += fmt::format("\\u{:04x}", lead);
    } else {
      json += size == 0 ? "?" : text.substr(0, size);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  json += '"';
  return json;
}

std::string without_markup(std::string_view json) {
  std::string safe;
  for (const char c : json) {
    // JSON has this character only within strings, where the escape means the same.
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

}  // namespace ktsim::timeline
