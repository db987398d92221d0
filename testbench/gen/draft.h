// A random program while it is being written: its chooser, its instructions and its memory.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "testbench/gen/options.h"
#include "testbench/gen/program.h"

namespace ktsim::gen {

class Draft {
 public:
  /// The data has a seed of its own, so that it does not repeat the choices.
  explicit Draft(const Options& asked)
      : options(asked), dice(asked.seed), program(asked.machine, ~asked.seed) {}

  /// Whether to take a precaution that the hardware needs.
  bool careful() { return !options.reckless || !dice.one_in(3); }
  bool chooses(Choice choice) {
    return dice.below(options.weights[choice] + kWeightAgainst) < options.weights[choice];
  }
  [[nodiscard]] const MeshMap& map() const { return options.machine.map; }

  /// Fresh fp16, or what an earlier round wrote, or recklessly what this one is writing.
  Address input(int words, bool awkward = false);
  /// Memory that the host reads at the end.
  Address output(int words);
  /// Ends the round, after which its outputs can be inputs.
  void settle();

  const Options& options;
  Random dice;
  Program program;

 private:
  /// One of the outputs from `first` up to `end`, if the one chosen is long enough.
  std::optional<Address> written(std::size_t first, std::size_t end, int words);

  std::vector<std::pair<Address, int>> outputs_;
  std::size_t settled_ = 0;  ///< The outputs before this are in memory.
};

}  // namespace ktsim::gen
