// The `.log` trace: every flit at every unit's port, in the form in which the RTL is recorded.
#pragma once

#include "testbench/trace/ordered_lines.h"

namespace ktsim {

/// A line is `cycle x,y in|out hex`, where cycle `1000000 r + c` is cycle `c` of round `r`. A
/// round of more than a million cycles puts those after it off by whole millions.
class FlitLog final : public OrderedLines {
 public:
  FlitLog(const std::filesystem::path& path, Context& context, const TraceScope& scope);

  void on(const FlitMoved& event);

 private:
  [[nodiscard]] std::string prefix(const Line& line) const override;

  // Of the last line.
  mutable std::size_t round_ = 0;
  mutable Cycles round_base_ = 0;
  mutable Cycles time_ = 0;
};

}  // namespace ktsim
