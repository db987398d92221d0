// Matches each `end` with its block.
#include "testbench/assembly/outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ktsim::assembly {
namespace {

constexpr std::size_t kMaxNesting = 64;
constexpr std::array kOpeners{"for", "if", "kernel", "round", "write"};

}  // namespace

Outline::Outline(std::string_view file, std::string_view text) : file_(file) {
  std::vector<std::size_t> open;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size());
    const std::size_t index = lines_.size();
    lines_.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));

    Scanner words = line(index);
    const std::size_t at = words.column();
    const auto starts_with = [&](const char* word) {
      return words.take_word(word) && words.peek() != ':';
    };
    const bool is_else = starts_with("else");
    if (is_else || starts_with("end")) {
      if (open.empty() || (is_else && !line(open.back()).take_word("if")))
        words.fail(at, is_else ? "no `if` is open here" : "no block is open here");
      words.expect_end();
      ends_[open.back()] = index;
      open.pop_back();
    }
    if (is_else || std::ranges::any_of(kOpeners, starts_with)) open.push_back(index);
    if (open.size() > kMaxNesting)
      words.fail(at, fmt::format("blocks nest at most {} deep", kMaxNesting));
  }
  if (!open.empty()) line(open.back()).fail("this block has no `end`");
}

}  // namespace ktsim::assembly
