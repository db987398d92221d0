// A timed run's cost by region, by kernel and by line, and how near each comes to the peaks.
#pragma once

#include <string>
#include <vector>

#include "testbench/report/report.h"

namespace ktsim {

/// Stands for the name of a kernel or a line that has none.
inline constexpr std::string_view kUnnamed = "(unnamed)";

struct CostRow {
  std::string name;
  Cost cost{};
  std::vector<CostRow> parts{};  ///< Their cycles add up to its own, unless there are none.
};

/// Each list has the costliest first, and its cycles add up to the run's.
struct Breakdown {
  explicit Breakdown(const Report& report);

  /// A region's parts are the regions within it, and the kernels that it runs itself.
  std::vector<CostRow> regions;
  std::vector<CostRow> kernels;
  std::vector<CostRow> lines;
};

/// Of the meshes whose units have worked, or else of the first.
Peaks card_peaks(const Report& report);

/// A cost against the roofline. An op is a multiply-add, or one element of an ALU word.
struct Roofline {
  Roofline(const Cost& cost, const Peaks& peaks);

  double ops_per_byte = 0;  ///< Of the reads or the writes, whichever are more.
  double ops_per_cycle = 0;
  double share_of_peak = 0;
  double share_of_bandwidth = 0;

  [[nodiscard]] bool is_memory_bound() const { return share_of_bandwidth > share_of_peak; }
};

/// What staging those flits takes the host.
Cycles staging_cycles(const Report& report, const Cost& cost);

/// What `ktsim profile` prints. A table has its `rows` costliest rows.
std::string profile_text(const Report& report, std::size_t rows);
/// The summary, with its largest places.
std::string advice_text(const Advice& advice);
std::string roofline_svg(const Report& report);

}  // namespace ktsim
