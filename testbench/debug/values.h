// The real numbers that the formats stand for.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "isa/numerics/fp16.h"
#include "isa/numerics/mxfp7.h"

namespace ktsim {

inline double real_of(Lane lane) { return std::bit_cast<float>(lane.bits); }
inline double real_of(Fp16 half) { return real_of(numerics::widen_fp16(half)); }
inline double real_of(const Entry& entry, std::size_t lane, std::size_t k) {
  using namespace numerics;
  const std::uint8_t scale = entry.scales[lane];
  return std::ldexp(entry.values[Entry::index(lane, k)] * scale_eighths(scale) / 8.0,
                    scale_exponent(scale) - kScaleBias);
}

/// A NaN's sign means nothing.
inline std::string real_text(double real) {
  return std::isnan(real) ? "NaN" : fmt::format("{:.5g}", real);
}

}  // namespace ktsim
