// Sorts a window of lines at a time.
#include "testbench/trace/ordered_lines.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace ktsim {

OrderedLines::OrderedLines(const std::filesystem::path& path, Context& context,
                           const TraceScope& scope)
    : scope_(scope), file_(path) {
  context.events().subscribe<TimeReached>(
      [this](const TimeReached& event) { write_before(event.cycle); });
  context.events().subscribe<RoundBegan>(
      [this](const RoundBegan& event) { write_before(event.cycle); });
}

void OrderedLines::finish(const Report& /*report*/) {
  write_before(kNever);
  file_.commit();
}

void OrderedLines::add(Line line) {
  if (is_known(line.cycle)) {
    lines_.push_back(std::move(line));
  } else {
    write_line(line);
  }
}

void OrderedLines::write_line(const Line& line) {
  if (!scope_.filter().has(line.node) || !scope_.has(std::min(line.began, line.cycle), line.cycle))
    return;
  write(prefix(line));
  write(line.text);
}

void OrderedLines::write_before(Cycle cycle) {
  std::ranges::stable_sort(
      lines_, {}, [](const Line& line) { return std::tie(line.cycle, line.node, line.rank); });
  const auto end = std::ranges::lower_bound(lines_, cycle, {}, &Line::cycle);
  for (auto line = lines_.begin(); line != end; ++line) write_line(*line);
  lines_.erase(lines_.begin(), end);
}

}  // namespace ktsim
