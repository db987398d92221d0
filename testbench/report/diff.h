// Two timed runs side by side, from their reports.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/base/cycle.h"

namespace ktsim {

/// As much of a report as a comparison needs.
struct SavedRun {
  struct Part {
    std::string name;
    Cycles cycles = 0;
    std::vector<Part> parts{};
  };

  /// `source` is the name that messages use. Throws `InputError`.
  SavedRun(std::string name, std::string_view json);

  std::string source;
  std::string verdict;
  Cycles cycles = 0;
  std::map<std::string, std::string> machine;
  /// Reports of ccc7d62 have neither regions nor a critical path.
  std::vector<Part> regions;
  std::vector<Part> causes;
  std::optional<Cycles> lone_cycles;
};

/// A table has the `rows` rows that change most.
std::string diff_text(const SavedRun& before, const SavedRun& after, std::size_t rows);

}  // namespace ktsim
