// Saves the tensors that a program reads as `.npy` files.
#pragma once

#include <set>

#include "testbench/assembly/assembler.h"

namespace ktsim {

class TensorFiles {
 public:
  /// The program must outlive it.
  explicit TensorFiles(const Assembled& program) : program_(program) {}

  /// Of the files that there will be if the program runs to its end.
  [[nodiscard]] std::set<std::string> names() const;
  /// Takes the bytes of the reads in order.
  void take(std::span<const std::byte> bytes);
  /// Each file by its name. Of two reads of one tensor it holds the later.
  [[nodiscard]] const std::map<std::string, std::string>& files() const { return files_; }

 private:
  const Assembled& program_;
  std::size_t op_ = 0;
  std::uint64_t taken_ = 0;  ///< Of that operation's bytes.
  std::vector<std::byte> packed_;
  std::map<std::string, std::string> files_;
};

}  // namespace ktsim
