// Reads the `.file` and `.loc` directives, which say where statements come from.
#pragma once

#include "isa/ptx/lexer.h"
#include "isa/ptx/syntax.h"

namespace ktsim::ptx::syntax {

class SourcePlaces {
 public:
  /// Both are called once the directive's name has been taken.
  static void read_file(Lexer& lexer, Module& module);
  void read_place(Lexer& lexer);

  void start_function() { place_ = {}; }
  /// Of the statements from here on.
  [[nodiscard]] SourcePlace place() const { return place_; }

 private:
  using Position = std::array<std::uint32_t, 3>;  ///< A file, a line and a column.

  SourcePlace place_;
  std::map<Position, SourcePlace::Line> outermost_;  ///< As each position was last seen.
};

}  // namespace ktsim::ptx::syntax
