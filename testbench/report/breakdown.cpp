// Sums rounds and transfers by their names.
#include "testbench/report/breakdown.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "isa/agent/registers.h"

namespace ktsim {
namespace {

struct CostTree {
  Cost sum;
  std::map<std::string, CostTree, std::less<>> parts;

  CostTree& add(std::string_view name, const Cost& cost) {
    CostTree& part = parts[std::string(name.empty() ? kUnnamed : name)];
    part.sum += cost;
    return part;
  }

  [[nodiscard]] std::vector<CostRow> rows() const {
    std::vector<CostRow> all;
    all.reserve(parts.size());
    for (const auto& [name, part] : parts) all.push_back({name, part.sum, part.rows()});
    std::ranges::stable_sort(all, std::greater(), [](const CostRow& each) {
      return std::pair(each.cost.cycles(), each.cost.bytes_sent + each.cost.bytes_fetched);
    });
    return all;
  }
};

double ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

}  // namespace

Breakdown::Breakdown(const Report& report) {
  CostTree by_region;
  CostTree by_kernel;
  CostTree by_line;
  const auto add = [&](std::size_t op, const Cost& cost) -> CostTree& {
    const Names& names = report.names_of(op);
    if (!names.caller.empty() || cost.rounds != 0) by_line.add(names.caller, cost);
    CostTree* region = &by_region;
    for (const std::string& name : names.region) region = &region->add(name, cost);
    return *region;
  };
  for (const RoundReport& round : report.rounds) {
    add(round.op, round.cost).add(round.kernel, round.cost);
    by_kernel.add(round.kernel, round.cost);
  }
  for (const HostAccessed& transfer : report.transfers) add(transfer.op, cost_of(transfer));
  regions = by_region.rows();
  kernels = by_kernel.rows();
  lines = by_line.rows();
}

Peaks card_peaks(const Report& report) {
  Peaks sum;
  const auto add = [&](const Report& mesh) {
    if (std::ranges::none_of(mesh.profile->units, &UnitProfile::instructions)) return;
    const Peaks more = Peaks::of(mesh.machine);
    sum = {sum.macs + more.macs, sum.lane_ops + more.lane_ops, sum.bytes + more.bytes};
  };
  add(report);
  std::ranges::for_each(report.other_meshes, add);
  return sum.bytes != 0 ? sum : Peaks::of(report.machine);
}

Roofline::Roofline(const Cost& cost, const Peaks& peaks) {
  const auto cycles = static_cast<double>(cost.cycles());
  const auto macs = static_cast<double>(cost.macs);
  const auto lane_ops = static_cast<double>(cost.lane_ops);
  const auto bytes = static_cast<double>(std::max(cost.bytes_read, cost.bytes_written));
  ops_per_byte = ratio(macs + lane_ops, bytes);
  ops_per_cycle = ratio(macs + lane_ops, cycles);
  share_of_peak = ratio(ratio(macs, peaks.macs) + ratio(lane_ops, peaks.lane_ops), cycles);
  share_of_bandwidth = ratio(bytes / peaks.bytes, cycles);
}

Cycles staging_cycles(const Report& report, const Cost& cost) {
  const Machine& machine = report.machine;
  const auto own =
      static_cast<double>(cost.staged_flits * kRegistersAFlit * machine.host_access_cycles);
  return std::llround(own * machine.clock_mhz / Clocks(machine.rates()).mhz(Domain::kAgent));
}

}  // namespace ktsim
