// Slices for the regions and the kernels that the program's author has named.
#pragma once

#include <vector>

#include "testbench/trace/timeline/tracks.h"

namespace ktsim::timeline {

/// A slice covers consecutive rounds that have its name.
class NamedWork {
 public:
  explicit NamedWork(Tracks& tracks) : tracks_(tracks) {}

  /// `last_end` is that of the round before.
  void begin_round(const RoundBegan& event, const Names& names, Cycle last_end) {
    std::size_t same = 0;
    while (same < std::min(regions_.size(), names.region.size()) &&
           regions_[same].name == names.region[same])
      ++same;
    const bool goes_on = same == regions_.size() && same == names.region.size() &&
                         !kernel_.empty() && kernel_[0].name == event.name &&
                         kernel_[0].text == names.caller;
    if (goes_on) return;
    close(regions_, same, last_end);
    close(kernel_, 0, last_end);
    for (; same < names.region.size(); ++same) {
      regions_.push_back({tracks_.regions(static_cast<int>(same)), event.cycle, event.cycle,
                          "region", names.region[same]});
    }
    if (event.name.empty()) return;
    kernel_.push_back({tracks_.engine({}, Engine::kKernels), event.cycle, event.cycle, "call",
                       std::string(event.name), names.caller});
  }

  void finish(Cycle end) {
    close(regions_, 0, end);
    close(kernel_, 0, end);
  }

 private:
  void close(std::vector<Slice>& open, std::size_t kept, Cycle end) {
    for (; open.size() > kept; open.pop_back()) {
      open.back().end = end;
      tracks_.add(std::move(open.back()));
    }
  }

  Tracks& tracks_;
  std::vector<Slice> regions_;
  std::vector<Slice> kernel_;  ///< At most one.
};

}  // namespace ktsim::timeline
