// Says which weight feeds which bins.
#include "testbench/regress/steering.h"

#include <cmath>
#include <map>

namespace ktsim {
namespace {

using gen::Choice;
using gen::Weights;

constexpr double kMostBoost = 6;

std::vector<std::string_view> feeders_of(const Coverage& coverage, const CoverGroup& group,
                                         std::string_view point) {
  if (&group == &coverage.dependencies) return {Weights::name_of(Choice::kDependency)};
  if (&group == &coverage.rounding) return {Weights::name_of(Choice::kRounding)};
  if (&group == &coverage.ranges) {
    const bool is_clusters =
        point.ends_with(" FILL") || point.ends_with(" GEMM") || point.ends_with(" DRAIN");
    return {Weights::name_of(is_clusters                     ? Choice::kLargeProduct
                             : point.starts_with("passes")   ? Choice::kLongLoop
                             : point.starts_with("elements") ? Choice::kLength
                                                             : Choice::kTransfer)};
  }
  const std::string_view opcode = point.substr(0, point.find(' '));
  if (point.ends_with(" lanes")) return {opcode, Weights::name_of(Choice::kChain)};
  if (opcode == "VRED") return {Weights::name_of(Choice::kReduction)};
  for (const VectorOpcode& row : kVectorOpcodes) {
    if (row.mnemonic != opcode) continue;
    if (row.op_class == OpClass::kMove) return {opcode, Weights::name_of(Choice::kMove)};
    if (is_compare(row.lane_op)) return {opcode, Weights::name_of(Choice::kCompare)};
    if (row.op_class == OpClass::kAlu) return {opcode, Weights::name_of(Choice::kAlu)};
  }
  return {};
}

}  // namespace

Weights steered_weights(const gen::Options& options, const Coverage& coverage) {
  struct Share {
    double holes = 0;
    double bins = 0;
  };
  std::map<std::string_view, Share> shares;
  for (const CoverGroup* group : coverage.groups()) {
    for (const CoverPoint& point : group->points) {
      const std::vector<std::string_view> feeders = feeders_of(coverage, *group, point.name);
      const bool is_barred = !feeders.empty() && feeders[0].starts_with('V') &&
                             !options.allows(gen::find_opcode(feeders[0]));
      if (is_barred) continue;
      for (const std::string_view name : feeders) {
        shares[name].bins += static_cast<double>(point.bins.size());
        shares[name].holes +=
            static_cast<double>(std::ranges::count(point.bins, 0, &CoverPoint::Bin::hits));
      }
    }
  }
  Weights weights = options.weights;
  for (const auto& [name, share] : shares) {
    const double boost = 1 + (kMostBoost - 1) * std::sqrt(share.holes / share.bins);
    weights.set(name, std::min(static_cast<int>(weights.of(name) * boost), gen::kHeaviest));
  }
  return weights;
}

}  // namespace ktsim
