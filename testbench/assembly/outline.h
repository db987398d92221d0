// A text's lines, and where each of its blocks ends.
#pragma once

#include <map>
#include <vector>

#include "testbench/assembly/scanner.h"

namespace ktsim::assembly {

class Outline {
 public:
  /// Both must outlive it. Throws `InputError` for a block that does not end, an `end` too
  /// many, or a text past a limit.
  Outline(std::string_view file, std::string_view text);

  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  [[nodiscard]] Scanner line(std::size_t index) const {
    return {file_, static_cast<int>(index + 1), lines_[index]};
  }
  /// The `end` or the `else` that closes what a line opens. A line that opens nothing is its own.
  [[nodiscard]] std::size_t end_of(std::size_t index) const {
    const auto found = ends_.find(index);
    return found == ends_.end() ? index : found->second;
  }

 private:
  std::string_view file_;
  std::vector<std::string_view> lines_;
  std::map<std::size_t, std::size_t> ends_;
};

}  // namespace ktsim::assembly
