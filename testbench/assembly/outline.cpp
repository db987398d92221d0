// Matches each `end` with its block.
#include "testbench/assembly/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "isa/base/lines.h"

namespace ktsim::assembly {
namespace {

constexpr std::size_t kMaxNesting = 64;
constexpr std::size_t kMaxLines = 20'000'000;
constexpr std::size_t kMaxLineBytes = 1 << 20;
constexpr std::array kOpeners{"for", "if", "kernel", "region", "round", "write"};

}  // namespace

Outline::Outline(std::string_view file, std::string_view text) : file_(file) {
  // They are counted first, so that too many are refused before they take any memory.
  std::size_t count = 0;
  for (std::string_view rest = text; !rest.empty(); take_line(rest)) {
    if (++count > kMaxLines)
      throw InputError(fmt::format("{}: the text has more than {} lines", file, kMaxLines));
  }
  lines_.reserve(count);

  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < count; ++index) {
    lines_.push_back(take_line(text));
    Scanner words = line(index);
    if (words.length() > kMaxLineBytes)
      words.fail(0, fmt::format("a line has at most {} bytes", kMaxLineBytes));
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
