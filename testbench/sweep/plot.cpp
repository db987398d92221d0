// Lays the plot out: scales, lines, marks and the legend.
#include "testbench/sweep/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "testbench/io/svg.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr double kLeft = 100;
constexpr double kRight = 740;
constexpr double kInset = 36;
constexpr double kTop = 50;
constexpr double kBottom = 410;
/// Points without a count of cycles lie in a strip under the plot.
constexpr double kStripHeight = 28;
constexpr double kLegendLeft = kRight + 28;
constexpr double kLegendPitch = 20;
constexpr std::size_t kMostInLegend = 16;
constexpr std::size_t kMostDots = 2000;
constexpr std::size_t kLongestLabel = 80;

constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                              "#56b4e9", "#d55e00", "#777777", "#6a3d9a"};
/// A line that lies on an earlier one lets it show through.
constexpr std::array kDashes{"none", "12 6", "2 4", "6 9", "10 4 2 4", "4 4", "2 9"};
constexpr std::string_view kInk = "#222";

std::string shortened(const std::string& text) {
  return text.size() <= kLongestLabel ? text : text.substr(0, kLongestLabel - 3) + "...";
}

/// Stretches numbers to run from 0 to 1, and returns the least gap between two of them.
double normalise(std::vector<double>& places) {
  const auto [least, most] = std::ranges::minmax(places);
  for (double& place : places) place = most > least ? (place - least) / (most - least) : 0.5;
  std::vector<double> sorted = places;
  std::ranges::sort(sorted);
  double gap = 1;
  for (std::size_t index = 1; index < sorted.size(); ++index) {
    if (sorted[index] > sorted[index - 1]) gap = std::min(gap, sorted[index] - sorted[index - 1]);
  }
  return gap;
}

/// Where an axis's values lie, from 0 to 1. Names are evenly spaced. Numbers are to scale, and the
/// scale is logarithmic only if they would otherwise crowd at the low end.
struct Scale {
  explicit Scale(const std::vector<std::string>& values) : places(values.size()) {
    bool numeric = true;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const auto place = to_number<double>(values[index]);
      numeric = numeric && place && std::abs(*place) < 1e18;
      places[index] = place.value_or(0);
    }
    if (!numeric) std::iota(places.begin(), places.end(), 0.0);
    std::vector<double> logarithms = places;
    const bool positive = std::ranges::min(places) > 0;
    const double gap = normalise(places);
    if (!positive || gap >= 0.03) return;
    for (double& place : logarithms) place = std::log(place);
    logarithmic = normalise(logarithms) > 2 * gap;
    if (logarithmic) places = logarithms;
  }

  std::vector<double> places;
  bool logarithmic = false;
};

class Plot {
 public:
  Plot(const Grid& grid, std::span<const PointResult> results)
      : grid_(grid),
        results_(results),
        axis_(grid.axes().front()),
        scale_(axis_.values),
        order_(axis_.values.size()),
        lines_(grid.size() / axis_.values.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](std::size_t value) { return scale_.places[value]; });
    for (const PointResult& result : results) {
      top_cycles_ = std::max(top_cycles_, result.cycles.value_or(0) * 11 / 10);
      if (!result.cycles) axis_y_ = kBottom + kStripHeight;
    }
    auto reference = std::ranges::find(results, Verdict::kSound, &PointResult::verdict);
    if (reference == results.end()) {
      reference = std::ranges::find(results, PointOutcome::kOk, &PointResult::outcome);
    }
    reference_ = static_cast<std::size_t>(reference - results.begin());
  }

  std::string draw(std::string_view title) {
    svg_.text(kLeft, 30, title, Svg::kTitle);
    width_ = std::max(width_, kLeft + 1.5 * Svg::text_width(title));
    cycles_axis();
    key_axis();
    for (std::size_t line = 0; line < lines_; ++line) draw_line(line);
    for (std::size_t point = 0; point < results_.size(); ++point) mark(point);
    legend();
    return svg_.document(width_, std::max(axis_y_ + 60, legend_y_));
  }

 private:
  [[nodiscard]] double x_of(std::size_t value) const {
    return kLeft + kInset + (kRight - kLeft - 2 * kInset) * scale_.places[value];
  }
  [[nodiscard]] double y_of(std::optional<Cycles> cycles) const {
    if (!cycles) return kBottom + kStripHeight / 2;
    return kBottom -
           (kBottom - kTop) * static_cast<double>(*cycles) / static_cast<double>(top_cycles_);
  }
  static const char* colour(std::size_t line) { return kColours[line % kColours.size()]; }
  static std::string line_style(std::size_t line) {
    return fmt::format(R"(fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{}")",
                       colour(line), kDashes[line % kDashes.size()]);
  }

  void cycles_axis() {
    if (axis_y_ > kBottom) {
      svg_.rectangle(kLeft, kBottom, kRight - kLeft, kStripHeight, R"(fill="#f2f2f2")");
      svg_.text(kLeft - 8, y_of({}) + 6, "no count",
                fmt::format("{} {}", Svg::kRightAligned, Svg::kFaint));
    }
    svg_.rectangle(kLeft, kTop, kRight - kLeft, axis_y_ - kTop, Svg::kAxis);
    if (top_cycles_ == 1) {
      return svg_.text((kLeft + kRight) / 2, (kTop + kBottom) / 2,
                       "No point has a count of cycles.", Svg::kCentred);
    }
    for (const Cycles tick : round_ticks(top_cycles_, 8)) {
      if (tick != 0) svg_.line(kLeft, y_of(tick), kRight, y_of(tick), Svg::kGrid);
      svg_.text(kLeft - 8, y_of(tick) + 4, with_commas(tick), Svg::kRightAligned);
    }
    svg_.text(-(kTop + kBottom) / 2, 20, "cycles",
              fmt::format(R"svg({} transform="rotate(-90)")svg", Svg::kCentred));
  }

  void key_axis() {
    double free = -kRight;
    for (const std::size_t value : order_) {
      const std::string label = shortened(axis_.values[value]);
      const double half = Svg::text_width(label) / 2;
      const double x = x_of(value);
      const double middle = std::max(x, half);
      if (middle - half < free) continue;
      svg_.line(x, axis_y_, x, axis_y_ + 5, Svg::kAxis);
      svg_.text(middle, axis_y_ + 19, label, Svg::kCentred);
      free = middle + half + 6;
      width_ = std::max(width_, free);
    }
    svg_.text((kLeft + kRight) / 2, axis_y_ + 42,
              axis_.key + (scale_.logarithmic ? " (logarithmic)" : ""), Svg::kCentred);
  }

  /// A point without cycles breaks the line.
  void draw_line(std::size_t line) {
    std::string data;
    bool joined = false;
    for (const std::size_t value : order_) {
      const std::optional<Cycles> cycles = results_[value * lines_ + line].cycles;
      if (cycles)
        data += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', x_of(value), y_of(cycles));
      joined = cycles.has_value();
    }
    if (!data.empty()) svg_.path(data, R"(class="line" )" + line_style(line));
  }

  void cross(double x, double y, std::string_view stroke, std::string_view tip) {
    svg_.path(fmt::format("M{:.1f} {:.1f}l10 10m0 -10l-10 10", x - 5, y - 5),
              fmt::format(R"(class="failed" stroke="{}" stroke-width="2.5")", stroke), tip);
  }

  void ring(double x, double y, double radius, std::string_view stroke) {
    svg_.circle(x, y, radius,
                fmt::format(R"(class="differs" fill="none" stroke="{}" stroke-width="2")", stroke));
  }

  void mark(std::size_t point) {
    const PointResult& result = results_[point];
    const std::size_t line = point % lines_;
    // In the strip, the lines' points stand side by side rather than on top of one another.
    const auto others = static_cast<double>(lines_ - 1);
    const double aside =
        (static_cast<double>(line) - others / 2) * std::min(12.0, 48 / (others + 1));
    const double x = x_of(point / lines_) + (result.cycles ? 0 : aside);
    const double y = y_of(result.cycles);
    const std::string tip = fmt::format(
        "{}: {}", grid_.name(point),
        result.cycles ? with_commas(*result.cycles) + " cycles" : to_string(result.outcome));
    if (result.outcome != PointOutcome::kOk) {
      any_failed_ = true;
      return cross(x, y, colour(line), tip);
    }
    if (results_.size() <= kMostDots) {
      svg_.circle(x, y, 3.5, fmt::format(R"(fill="{}")", colour(line)), tip);
    }
    if (result.digest != results_[reference_].digest) {
      any_differs_ = true;
      // Rings of several sizes, so that those of lines that coincide can be told apart.
      ring(x, y, static_cast<double>(7 + 2 * (line % 4)), colour(line));
    }
  }

  /// Returns the height of the entry's symbol.
  double legend_entry(const std::string& text) {
    const std::string label = shortened(text);
    svg_.text(kLegendLeft + 34, legend_y_ + 4, label);
    width_ = std::max(width_, kLegendLeft + 44 + Svg::text_width(label));
    legend_y_ += kLegendPitch;
    return legend_y_ - kLegendPitch;
  }

  void legend() {
    const std::size_t named = grid_.axes().size() == 1 ? 0 : std::min(lines_, kMostInLegend);
    for (std::size_t line = 0; line < named; ++line) {
      const double y = legend_entry(grid_.name(line, 1));
      svg_.line(kLegendLeft, y, kLegendLeft + 26, y, line_style(line));
    }
    if (lines_ > kMostInLegend) legend_entry(fmt::format("and {} more", lines_ - named));
    if (named != 0) legend_y_ += kLegendPitch / 2;
    if (any_failed_) cross(kLegendLeft + 13, legend_entry("failed"), kInk, {});
    if (any_differs_) {
      ring(kLegendLeft + 13, legend_entry("result differs from that of"), 7, kInk);
      const std::vector<std::string> values = grid_.values(reference_);
      for (std::size_t axis = 0; axis < values.size(); ++axis) {
        legend_entry(grid_.axes()[axis].key + "=" + values[axis]);
      }
    }
  }

  const Grid& grid_;
  std::span<const PointResult> results_;
  const Axis& axis_;
  Scale scale_;
  std::vector<std::size_t> order_;  ///< The axis's values from left to right.
  std::size_t lines_;
  std::size_t reference_ = 0;
  Cycles top_cycles_ = 1;
  double axis_y_ = kBottom;
  double legend_y_ = kTop + 8;
  double width_ = kLegendLeft;
  bool any_failed_ = false;
  bool any_differs_ = false;
  Svg svg_;
};

}  // namespace

std::string sweep_svg(const Grid& grid, std::span<const PointResult> results,
                      std::string_view title) {
  return Plot(grid, results).draw(title);
}

}  // namespace ktsim
