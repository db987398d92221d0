// Points in simulated time, counted in clock cycles since reset.
#pragma once

#include <compare>
#include <cstdint>

namespace ktsim {

/// A length of time in cycles.
using Cycles = std::int64_t;

/// One clock cycle. The difference of two is a length of time.
struct Cycle {
  std::int64_t count = 0;

  friend constexpr auto operator<=>(Cycle, Cycle) = default;
  friend constexpr Cycle operator+(Cycle at, Cycles later) { return {at.count + later}; }
  friend constexpr Cycle operator-(Cycle at, Cycles earlier) { return {at.count - earlier}; }
  friend constexpr Cycles operator-(Cycle to, Cycle from) { return to.count - from.count; }
};

/// The time stamp of something that is not known to happen. Latencies can be added to it freely.
inline constexpr Cycle kNever{std::int64_t{1} << 62};
/// The time stamp of something that happened before reset.
inline constexpr Cycle kLongAgo{-(std::int64_t{1} << 32)};

/// False for `kNever`, with or without a latency added or taken off.
constexpr bool is_known(Cycle at) { return at.count < kNever.count / 2; }

}  // namespace ktsim
