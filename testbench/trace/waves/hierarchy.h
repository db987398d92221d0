// A schedule's signals, sorted into their modules.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sc_models/signals/schedule.h"

namespace ktsim {

struct WaveScope {
  struct Member {
    std::size_t signal = 0;
    std::string name;
  };

  std::string name;
  std::vector<Member> members{};
  std::vector<WaveScope> children{};  ///< By name.
};

/// `ktsim`, which holds the host's signals and the `accelerator`.
WaveScope hierarchy_of(const std::vector<SignalSpec>& specs);

/// A GTKWave save file with a group for each module, that shows `span` picoseconds from `start` on.
std::string gtkwave_save_text(const std::vector<SignalSpec>& specs, const std::string& dump_file,
                              std::uint64_t start, std::uint64_t span);

}  // namespace ktsim
