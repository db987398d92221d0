// Sorts a window of lines at a time.
#include "testbench/trace/ordered_lines.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace ktsim {

OrderedLines::OrderedLines(const std::filesystem::path& path, Context& context) : file_(path) {
  context.events().subscribe<TimeReached>(
      [this](const TimeReached& event) { write_before(event.cycle); });
  context.events().subscribe<RoundBegan>([this](const RoundBegan& event) {
    write_before(event.cycle);
    round_ = event.round;
    round_began_ = event.cycle;
  });
}

void OrderedLines::finish() {
  write_before(kNever);
  file_.commit();
}

void OrderedLines::add(Line line) {
  if (is_known(line.cycle)) {
    lines_.push_back(std::move(line));
  } else {
    write(prefix(line) + line.text);
  }
}

void OrderedLines::write_before(Cycle cycle) {
  std::ranges::stable_sort(
      lines_, {}, [](const Line& line) { return std::tie(line.cycle, line.node, line.rank); });
  const auto end = std::ranges::lower_bound(lines_, cycle, {}, &Line::cycle);
  for (auto line = lines_.begin(); line != end; ++line) {
    write(prefix(*line));
    write(line->text);
  }
  lines_.erase(lines_.begin(), end);
}

}  // namespace ktsim
