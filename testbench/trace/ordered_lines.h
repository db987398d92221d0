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
  void finish() override;

 protected:
  OrderedLines(const std::filesystem::path& path, Context& context);

  /// Lines are ordered by `cycle`, then by node, then by `rank`.
  struct Line {
    Cycle cycle;
    NodeId node;
    int rank = 0;
    std::string text;
    Cycle began = kNever;  ///< For something that takes time and ends in `cycle`.
  };

  /// A line with no cycle goes out at once.
  void add(Line line);

  /// The round that a cycle belongs to, with its settling time, and the cycle within it.
  struct RoundCycle {
    std::size_t round = 0;
    Cycles cycle = 0;
  };
  [[nodiscard]] RoundCycle in_round(Cycle cycle) const { return {round_, cycle - round_began_}; }
  /// What a line starts with. It is asked for when the line goes out, and its round is certain.
  [[nodiscard]] virtual std::string prefix(const Line& line) const = 0;

  void write(std::string_view text) { file_.write(text); }
  void write_before(Cycle cycle);

 private:
  OutputFile file_;
  std::vector<Line> lines_;
  std::size_t round_ = 0;
  Cycle round_began_;
};

}  // namespace ktsim
