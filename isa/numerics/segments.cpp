// Fits each segment with the parabola through its three Chebyshev nodes.
#include "isa/numerics/segments.h"

#include <cmath>
#include <numbers>

namespace ktsim::numerics {
namespace {

/// No coefficient is close to a tie, so the last bits of the host's libm do not matter.
std::int32_t fixed_point(double value, int fraction_bits) {
  return static_cast<std::int32_t>(std::lround(std::ldexp(value, fraction_bits)));
}

template <std::size_t kRows>
void fit(Parabolas<kRows>& table, double (*function)(double), std::size_t first_row = 0) {
  constexpr double kSpread = std::numbers::sqrt3 / 4;
  for (std::size_t i = 0; i < kSegments; ++i) {
    const auto at = [&](double v) { return function((static_cast<double>(i) + v) / kSegments); };
    const double left = at(0.5 - kSpread);
    const double middle = at(0.5);
    const double right = at(0.5 + kSpread);
    const double quadratic = (left - 2 * middle + right) / (2 * kSpread * kSpread);
    const double linear = (right - left) / (2 * kSpread) - quadratic;
    table.c0[first_row + i] = fixed_point(middle - linear / 2 - quadratic / 4, 20);
    table.c1[first_row + i] = fixed_point(linear, 24);
    table.c2[first_row + i] = fixed_point(quadratic, 28);
  }
}

SegmentTables fit_all() {
  SegmentTables tables;
  fit(tables.exp2, [](double t) { return std::exp2(t) - 1; });
  fit(tables.log2, [](double t) { return std::log2(1 + t); });
  fit(tables.inv, [](double t) { return 1 / (1 + t); });
  fit(tables.rsqrt, [](double t) { return 1 / std::sqrt(1 + t); });
  const auto upper_octave = [](double t) { return 1 / std::sqrt(2 + 2 * t); };
  fit(tables.rsqrt, upper_octave, kSegments);
  return tables;
}

}  // namespace

const SegmentTables& segment_tables() {
  static const SegmentTables tables = fit_all();
  return tables;
}

}  // namespace ktsim::numerics
