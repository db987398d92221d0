// All that the timing of a round can depend on, worked out before it runs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "testbench/input/capture.h"

namespace ktsim {

/// Two rounds with the same key take the same cycles if they start from a machine at rest, with its
/// arbiters at the same turns. docs/performance.md has the argument.
struct RoundPlan {
  /// What one instruction reads or writes of memory, or one descriptor of a RUN.
  struct Use {
    std::uint32_t instruction = 0;  ///< Counted from the round's first.
    int descriptor = 0;
    Address base;
    std::int64_t from = 0;  ///< Its bytes lie between these two, counted from `base`.
    std::int64_t until = 0;
    bool writes = false;
  };

  std::vector<std::uint64_t> key;
  std::vector<Word> payloads;  ///< In the order of dispatch.
  std::vector<NodeId> units;   ///< Those that it kicks.
  std::vector<Use> uses;       ///< By instruction, and then by descriptor.

  /// The index of the use that an access belongs to. `word` is that of a kernel's step, or else
  /// zero.
  [[nodiscard]] std::size_t use_of(std::uint32_t instruction, std::uint32_t word) const;
};

/// Nothing if its timing may depend on data, or on more than a key holds. `credit` is the dispatch
/// agent's, and the device is only looked at.
std::optional<RoundPlan> plan_round(const Artifact& round, const Context& context, Device& device,
                                    int credit);

}  // namespace ktsim
