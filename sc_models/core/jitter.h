// Seeded random stalls, which shake out results that depend on timing.
#pragma once

#include <cstdint>

#include "isa/base/cycle.h"
#include "isa/machine/machine.h"

namespace ktsim {

/// Each site has a stream of its own, so the stalls do not depend on the order in which modules
/// run. The seed also picks how often a site stalls: races show when some paths are slow and others
/// are not.
class Jitter {
 public:
  Jitter(const Machine& machine, std::uint64_t site)
      : longest_(machine.shake_seed == 0 ? 0 : static_cast<std::uint64_t>(machine.shake_cycles)),
        state_(static_cast<std::uint64_t>(machine.shake_seed) << 32 | site),
        one_in_(std::uint64_t{1} << 2 * (random() % 5)) {}

  /// Always zero without a seed.
  Cycles next() {
    if (longest_ == 0 || random() % one_in_ != 0) return 0;
    return static_cast<Cycles>(1 + random() % longest_);
  }

 private:
  /// SplitMix64. The standard distributions differ between libraries, and a seed must replay.
  std::uint64_t random() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
  }

  std::uint64_t longest_;
  std::uint64_t state_;
  std::uint64_t one_in_;
};

}  // namespace ktsim
