// A text trace whose lines come nearly in order and are written exactly in order.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/machine/context.h"
#include "testbench/io/output_file.h"
#include "testbench/trace/trace.h"

namespace ktsim {

/// It holds only the lines since the last `TimeReached`, so its memory is bounded.
class OrderedLines : public Trace {
 public:
  void finish(const Report& report) override;

 protected:
  OrderedLines(const std::filesystem::path& path, Context& context, const TraceScope& scope);

  /// Lines are ordered by `cycle`, then by node, then by `rank`.
  struct Line {
    Cycle cycle;
    NodeId node;
    int rank = 0;
    std::string text;
    Cycle began = kNever;  ///< For something that takes time and ends in `cycle`.
  };

  /// A line with no cycle goes out at once. One that is out of scope is dropped.
  void add(Line line);

  [[nodiscard]] const TraceScope& scope() const { return scope_; }
  /// What a line starts with. It is asked for when the line goes out, and its round is certain.
  [[nodiscard]] virtual std::string prefix(const Line& line) const = 0;

  void write(std::string_view text) { file_.write(text); }
  void write_before(Cycle cycle);

 private:
  void write_line(const Line& line);

  const TraceScope& scope_;
  OutputFile file_;
  std::vector<Line> lines_;
};

}  // namespace ktsim
