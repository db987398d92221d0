// Runs a program that a test has built.
#pragma once

#include <cstdint>
#include <vector>

#include "testbench/gen/program.h"
#include "testbench/run.h"
#include "tests/support/instructions.h"
#include "tests/support/random.h"

namespace ktsim::test {

using gen::Bytes;
using gen::kFp16EntryWords;
using gen::Program;

/// The nodes of the `min` mesh. Every preset has the same kinds of node there.
inline constexpr NodeId kAgent{0, 1};
inline constexpr NodeId kCluster{1, 1};
inline constexpr NodeId kCore{1, 0};

struct Replay {
  Report report;
  Bytes bytes;  ///< Of all reads.

  [[nodiscard]] std::vector<std::uint16_t> fp16() const;
};

/// `options.output` is not used.
Replay run(const Capture& capture, RunOptions options = {});
inline Replay run(const Program& program, RunOptions options = {}) {
  return run(program.capture(), std::move(options));
}

inline constexpr std::array kBothModes{Timing::kTimed, Timing::kFast};

}  // namespace ktsim::test
