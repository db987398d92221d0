// The words of a vector kernel as lines of assembly, both ways.
#pragma once

#include "testbench/assembly/field_syntax.h"

namespace ktsim::assembly {

class KernelBuilder {
 public:
  explicit KernelBuilder(int start) { kernel_.start = start; }

  /// The mnemonics, and `word`.
  static std::vector<std::string> statements();

  /// A line that is a label, a word, or both.
  void read(Reader& line);
  /// Throws `PlacedError` if a VLOOP's label has not come.
  Kernel finish() &&;

 private:
  struct OpenLoop {
    std::string label;
    std::size_t index = 0;
    Scanner line;  ///< At the label.
  };

  void label(std::string_view name, const Reader& line, std::size_t column);
  void instruction(Reader& line, int opcode);
  void add(std::uint32_t word, const Reader& line);

  Kernel kernel_;
  std::vector<OpenLoop> loops_;
  std::map<std::string, int, std::less<>> label_lines_;
};

/// A line for each word, or for a VSETI and its operand.
std::vector<std::string> kernel_lines(std::span<const std::uint32_t> words);

}  // namespace ktsim::assembly
