// The parabolas behind the four transcendental functions, derived from the functions themselves.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ktsim::numerics {

/// The equal parts into which each table divides [0, 1).
inline constexpr std::size_t kSegments = 32;

/// Segment `i` is `c0[i] / 2^20 + c1[i] / 2^24 * v + c2[i] / 2^28 * v^2` for `v` in [0, 1).
template <std::size_t kRows>
struct Parabolas {
  alignas(64) std::array<std::int32_t, kRows> c0{};
  alignas(64) std::array<std::int32_t, kRows> c1{};
  alignas(64) std::array<std::int32_t, kRows> c2{};
};

struct SegmentTables {
  Parabolas<kSegments> exp2;       ///< 2^t - 1
  Parabolas<kSegments> log2;       ///< log2(1 + t)
  Parabolas<kSegments> inv;        ///< 1 / (1 + t)
  Parabolas<2 * kSegments> rsqrt;  ///< 1 / sqrt(1 + t), then 1 / sqrt(2 + 2t)
};

/// Fitted at the first call, which takes microseconds.
const SegmentTables& segment_tables();

}  // namespace ktsim::numerics
