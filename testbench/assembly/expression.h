// Evaluates expressions as it reads them, and the `key=value` arguments of a statement.
#pragma once

#include <array>
#include <functional>

#include "testbench/assembly/scanner.h"
#include "testbench/assembly/value.h"

namespace ktsim::assembly {

/// The machine defines this name, and each kind of unit's list. Their letter case does not matter.
inline constexpr std::string_view kAgentName = "agent";

/// A line, and the names that its expressions may use. All throw `PlacedError`.
class Reader : public Scanner {
 public:
  Reader(const Scanner& line, const Symbols& symbols) : Scanner(line), symbols_(symbols) {}

  /// An expression ends at the first token that cannot continue it.
  Value value() { return binary(0); }

  /// Reads an expression, and points at it if `use` throws `InputError`.
  template <class Use>
  auto with_value(const Use& use) {
    const std::size_t start = column();
    const Value read = value();
    return blaming(start, [&] { return std::invoke(use, read); });
  }
  std::int64_t integer(std::int64_t least, std::int64_t most) {
    return with_value([&](const Value& read) { return read.integer(least, most); });
  }
  /// The index of the next word among `words`.
  std::size_t choice(std::string_view what, const std::vector<std::string>& words);

  struct Argument {
    std::string key;
    std::function<void()> read;
  };
  /// Reads the rest of the line as arguments, each at most once.
  void arguments(std::string_view statement, const std::vector<Argument>& known);

 private:
  Value binary(int tightest);
  Value unary();
  Value primary();
  Value number();
  Value named();
  Value indexed(const Value& whole);
  Tuple list(std::string_view closer, bool* has_comma = nullptr);

  const Symbols& symbols_;
  int depth_ = 0;
};

}  // namespace ktsim::assembly
