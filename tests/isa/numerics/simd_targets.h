// Makes Highway pick each SIMD target in turn.
#pragma once

#include "isa/numerics/simd/highway_config.h"

#include <hwy/targets.h>

#include <cstdint>
#include <vector>

namespace ktsim::numerics {

/// Those that this build has and this processor can run, best first. There may be none.
inline std::vector<std::int64_t> simd_targets() {
  std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  std::erase_if(targets, [](std::int64_t target) { return (target & KTSIM_SIMD_TARGETS) == 0; });
  return targets;
}

/// Returns what `make` gives on that target.
template <class Make>
auto on_target(std::int64_t target, const Make& make) {
  hwy::SetSupportedTargetsForTest(target);
  auto made = make();
  hwy::SetSupportedTargetsForTest(0);
  return made;
}

}  // namespace ktsim::numerics
