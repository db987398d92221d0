// Draws what each point costs against what it gives.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "testbench/io/svg.h"
#include "testbench/io/text.h"
#include "testbench/sweep/plot.h"

namespace ktsim {
namespace {

std::int64_t bits_of(const PointResult& result) {
  return result.ram_bits.value_or(0) + result.queue_bits.value_or(0);
}

bool has_place(const PointResult& result) {
  return result.verdict == Verdict::kSound && result.cycles;
}

class CostPlot {
 public:
  CostPlot(const Grid& grid, std::span<const PointResult> results)
      : grid_(grid), results_(results) {
    for (const PointResult& result : results) {
      if (!has_place(result)) continue;
      least_bits_ = std::min(least_bits_, bits_of(result));
      most_bits_ = std::max(most_bits_, bits_of(result));
      top_cycles_ = std::max(top_cycles_, result.cycles.value_or(0) * 11 / 10);
    }
  }

  std::string draw(std::string_view title) {
    svg_.text(kFrameLeft, 30, title, Svg::kTitle);
    svg_.rectangle(kFrameLeft, kFrameTop, kFrameRight - kFrameLeft, kFrameBottom - kFrameTop,
                   Svg::kAxis);
    const std::vector<std::size_t> best = best_points(results_);
    if (best.empty()) {
      svg_.text((kFrameLeft + kFrameRight) / 2, 230, "No point is sound and has a count of cycles.",
                Svg::kCentred);
    } else {
      axes();
      points(best);
    }
    return svg_.document(std::max(width_, kFrameLeft + 1.5 * Svg::text_width(title)), legend_y_);
  }

 private:
  static constexpr double kFrameLeft = 100;
  static constexpr double kFrameRight = 740;
  static constexpr double kFrameTop = 50;
  static constexpr double kFrameBottom = 410;
  static constexpr std::size_t kMostNamed = 16;

  [[nodiscard]] double x_of(std::int64_t bits) const {
    const auto span = static_cast<double>(std::max<std::int64_t>(most_bits_ - least_bits_, 1));
    return kFrameLeft + 30 +
           (kFrameRight - kFrameLeft - 60) * static_cast<double>(bits - least_bits_) / span;
  }
  [[nodiscard]] double y_of(Cycles cycles) const {
    return kFrameBottom - (kFrameBottom - kFrameTop) * static_cast<double>(cycles) /
                              static_cast<double>(top_cycles_);
  }

  void axes() {
    for (const Cycles tick : round_ticks(top_cycles_, 8)) {
      if (tick != 0) svg_.line(kFrameLeft, y_of(tick), kFrameRight, y_of(tick), Svg::kGrid);
      svg_.text(kFrameLeft - 8, y_of(tick) + 4, with_commas(tick), Svg::kRightAligned);
    }
    for (const std::int64_t tick : round_ticks(most_bits_ - least_bits_, 6)) {
      const double x = x_of(least_bits_ + tick);
      svg_.line(x, kFrameBottom, x, kFrameBottom + 5, Svg::kAxis);
      svg_.text(x, kFrameBottom + 19, "+" + with_commas(tick), Svg::kCentred);
    }
    svg_.text((kFrameLeft + kFrameRight) / 2, kFrameBottom + 42,
              fmt::format("bits of RAM and queues, beyond the cheapest point's {}",
                          with_commas(least_bits_)),
              Svg::kCentred);
    svg_.text(-(kFrameTop + kFrameBottom) / 2, 20, "cycles",
              fmt::format(R"svg({} transform="rotate(-90)")svg", Svg::kCentred));
  }

  void points(const std::vector<std::size_t>& best) {
    const auto x = [&](std::size_t point) { return x_of(bits_of(results_[point])); };
    const auto y = [&](std::size_t point) { return y_of(results_[point].cycles.value_or(0)); };
    const auto text = [&](std::size_t point) {
      return fmt::format("{}: {}, {}", grid_.name(point),
                         many(results_[point].cycles.value_or(0), "cycle"),
                         many(bits_of(results_[point]), "bit"));
    };
    std::string steps = fmt::format("M{:.1f} {:.1f}", x(best.front()), y(best.front()));
    for (const std::size_t point : best) steps += fmt::format("H{:.1f}V{:.1f}", x(point), y(point));
    svg_.path(steps, R"(fill="none" stroke="#0072b2" stroke-dasharray="4 3")");
    for (std::size_t point = 0; point < results_.size(); ++point) {
      if (has_place(results_[point]))
        svg_.circle(x(point), y(point), 3.5, R"(fill="#999")", text(point));
    }
    for (std::size_t number = 1; const std::size_t point : best) {
      svg_.circle(x(point), y(point), 5.5, R"(class="best" fill="#0072b2")", text(point));
      if (number > kMostNamed) continue;
      svg_.text(x(point) - 8, y(point) + (number % 2 == 0 ? 16 : -6), std::to_string(number),
                fmt::format(R"(fill="#0072b2" {})", Svg::kRightAligned));
      add_line(fmt::format("{}  {}", number++, text(point)));
    }
    if (best.size() > kMostNamed) add_line(fmt::format("and {} more", best.size() - kMostNamed));
    if (const auto left = std::ranges::count_if(results_, std::not_fn(has_place)); left != 0)
      add_line(fmt::format("Left out, as not sound: {}.", many(left, "point")));
  }

  void add_line(const std::string& text) {
    svg_.text(20, legend_y_, text);
    width_ = std::max(width_, 20 + 0.95 * Svg::text_width(text));
    legend_y_ += 18;
  }

  const Grid& grid_;
  std::span<const PointResult> results_;
  std::int64_t least_bits_ = INT64_MAX;
  std::int64_t most_bits_ = 0;
  Cycles top_cycles_ = 1;
  double width_ = kFrameRight + 30;
  double legend_y_ = kFrameBottom + 72;
  Svg svg_;
};

}  // namespace

std::vector<std::size_t> best_points(std::span<const PointResult> results) {
  std::vector<std::size_t> points;
  for (std::size_t point = 0; point < results.size(); ++point) {
    if (has_place(results[point])) points.push_back(point);
  }
  std::ranges::stable_sort(points, {}, [&](std::size_t point) {
    return std::pair(bits_of(results[point]), results[point].cycles);
  });
  std::vector<std::size_t> best;
  for (const std::size_t point : points) {
    if (best.empty() || results[point].cycles < results[best.back()].cycles) best.push_back(point);
  }
  return best;
}

std::string cost_svg(const Grid& grid, std::span<const PointResult> results,
                     std::string_view title) {
  return CostPlot(grid, results).draw(title);
}

}  // namespace ktsim
