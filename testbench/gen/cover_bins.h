// Sorts what happens into the bins of a `Coverage`.
#pragma once

#include <algorithm>
#include <map>

#include "testbench/gen/coverage.h"

namespace ktsim {

/// The same calls make the bins in the first place, so what is counted and what is listed cannot
/// drift apart.
class CoverBins {
 public:
  CoverBins(Coverage& coverage, bool declares) : declares_(declares) {
    for (const CoverGroup* group : coverage.groups()) {
      for (std::size_t at = 0; at < group->points.size(); ++at)
        places_[group->points[at].name] = at;
    }
  }

  /// What has no bin, such as a drain to an empty node, is not counted.
  void hit(CoverGroup& group, const std::string& point, std::string_view bin) {
    if (declares_ && places_.try_emplace(point, group.points.size()).second)
      group.points.push_back({point, {}});
    const auto place = places_.find(point);
    if (place == places_.end()) return;
    std::vector<CoverPoint::Bin>& bins = group.points[place->second].bins;
    const auto found = std::ranges::find(bins, bin, &CoverPoint::Bin::name);
    if (declares_ && found == bins.end()) {
      bins.push_back({std::string(bin)});
    } else if (!declares_ && found != bins.end()) {
      ++found->hits;
    }
  }

 private:
  std::map<std::string, std::size_t> places_;  ///< Of each point, within its group.
  bool declares_;
};

}  // namespace ktsim
