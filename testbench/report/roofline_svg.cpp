// The kernels under the machine's roofs, on logarithmic axes.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "testbench/io/svg.h"
#include "testbench/io/text.h"
#include "testbench/report/breakdown.h"

namespace ktsim {
namespace {

constexpr double kRooflineWidth = 520;
constexpr double kRooflineHeight = 320;
constexpr std::size_t kLabelledKernels = 5;

/// Whole decades, from the pixel `from` to the pixel `to`.
struct Decades {
  double from;
  double to;
  int first = 0;
  int last = 1;

  void cover(double value) {
    first = std::min(first, static_cast<int>(std::floor(std::log10(value))));
    last = std::max(last, static_cast<int>(std::ceil(std::log10(value))));
  }
  [[nodiscard]] double at(double value) const {
    return from + (to - from) * (std::log10(value) - first) / (last - first);
  }
};

struct KernelDot {
  const CostRow* kernel;
  Roofline point;
};

void draw_axes(Svg& svg, const Decades& x, const Decades& y) {
  for (int power = x.first; power <= x.last; ++power) {
    const double value = std::pow(10, power);
    svg.line(x.at(value), y.from, x.at(value), y.to, Svg::kGrid);
    svg.text(x.at(value), y.from + 16, fmt::format("{:g}", value), Svg::kCentred);
  }
  for (int power = y.first; power <= y.last; ++power) {
    const double value = std::pow(10, power);
    svg.line(x.from, y.at(value), x.to, y.at(value), Svg::kGrid);
    svg.text(x.from - 6, y.at(value) + 4, fmt::format("{:g}", value), Svg::kRightAligned);
  }
  svg.text((x.from + x.to) / 2, y.from + 34, "ops a byte", Svg::kCentred);
  svg.text(4, y.to - 10, "ops a cycle");
}

}  // namespace

std::string roofline_svg(const Report& report) {
  const Peaks peaks = card_peaks(report);
  const Breakdown breakdown(report);
  Decades x{56, kRooflineWidth - 20};
  Decades y{kRooflineHeight - 42, 26};
  std::vector<KernelDot> dots;
  for (const CostRow& kernel : breakdown.kernels) {
    const Roofline point(kernel.cost, peaks);
    if (point.ops_per_byte == 0 || point.ops_per_cycle == 0) continue;
    dots.push_back({&kernel, point});
    x.cover(point.ops_per_byte);
    y.cover(point.ops_per_cycle);
  }
  for (const double peak : {peaks.macs, peaks.lane_ops}) {
    if (peak == 0) continue;
    x.cover(2 * peak / peaks.bytes);
    x.cover(peak / peaks.bytes / 2);
    y.cover(peak);
  }

  Svg svg;
  draw_axes(svg, x, y);
  const auto colour = [](bool of_clusters) { return of_clusters ? "#009e73" : "#7a4fa3"; };
  for (const bool of_clusters : {true, false}) {
    const double peak = of_clusters ? peaks.macs : peaks.lane_ops;
    if (peak == 0) continue;
    const double least = std::max(std::pow(10, x.first), std::pow(10, y.first) / peaks.bytes);
    svg.path(fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}H{}", x.at(least), y.at(least * peaks.bytes),
                         x.at(peak / peaks.bytes), y.at(peak), x.to),
             fmt::format(R"(stroke="{}" stroke-width="2" fill="none")", colour(of_clusters)));
    svg.text(x.to, y.at(peak) - 5, of_clusters ? "clusters" : "vector cores", Svg::kRightAligned);
  }
  std::vector<std::pair<double, double>> labels;
  for (const auto& [kernel, point] : dots) {
    const double share =
        static_cast<double>(kernel->cost.cycles()) / static_cast<double>(report.cycles());
    const double left = x.at(point.ops_per_byte);
    const double top = y.at(point.ops_per_cycle);
    const double radius = 3 + 12 * std::sqrt(share);
    svg.circle(left, top, radius,
               fmt::format(R"(fill="{}" fill-opacity="0.55")",
                           colour(kernel->cost.macs > kernel->cost.lane_ops)),
               fmt::format("{}: {} of the cycles", kernel->name, percent(share)));
    const bool is_crowded = std::ranges::any_of(labels, [&](const auto& other) {
      return std::abs(other.first - left) < 120 && std::abs(other.second - top) < 13;
    });
    if (is_crowded || labels.size() == kLabelledKernels) continue;
    labels.emplace_back(left, top);
    const bool fits = left + radius + Svg::text_width(kernel->name) < kRooflineWidth;
    svg.text(left + (fits ? 1 : -1) * (radius + 3), top + 4, kernel->name,
             fits ? "" : Svg::kRightAligned);
  }
  return svg.document(kRooflineWidth, kRooflineHeight);
}

}  // namespace ktsim
