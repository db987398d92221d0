// The ways to make a capture smaller.
#pragma once

#include <span>

#include "testbench/input/capture.h"

namespace ktsim {

/// A capture has some number of parts of one kind, in program order. Cutting some leaves those
/// before them with their numbers.
struct Cut {
  std::size_t (*count)(const Capture&);
  /// The host then awaits as many signals less as the units get instructions less.
  Capture (*without)(Capture, std::size_t first, std::size_t end);
};

/// Operations, units, instructions, kernel words, halves of walks, and registers that ALU words
/// read.
std::span<const Cut> all_cuts();

/// Has an await of a round wait for the node's own instructions alone, as it must once the bursts
/// to it are gone. False if it does so already.
bool drop_awaited_acks(Artifact& round, std::size_t await);

struct ProgramSize {
  std::int64_t rounds = 0;
  std::int64_t units = 0;
  std::int64_t instructions = 0;  ///< Besides those that upload the kernel words.
  std::int64_t kernel_words = 0;

  static ProgramSize of(const Capture& capture);
  [[nodiscard]] std::string text() const;
};

}  // namespace ktsim
