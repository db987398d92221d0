// Writes a timeline's records as trace events, one a line.
#include "testbench/trace/timeline/perfetto_trace.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "testbench/io/json.h"

namespace ktsim {
namespace {

std::string microseconds(std::int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

}  // namespace

PerfettoTrace::PerfettoTrace(const std::filesystem::path& path, Context& context,
                             const TraceScope& scope)
    : scope_(scope), clocks_(context.clocks()), file_(path) {
  PerfettoTrace::add_mesh(context, scope);
  file_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
}

void PerfettoTrace::add_mesh(Context& context, const TraceScope& scope) {
  recorders_.emplace_back(context, scope, static_cast<timeline::Sink&>(*this));
}

void PerfettoTrace::finish(const Report& report) {
  for (timeline::Recorder& recorder : recorders_) recorder.finish(report);
  file_.write(fmt::format("\n],\"otherData\":{{\"source\":{},\"clock_mhz\":{}}}}}\n",
                          json_string(report.source), report.machine.clock_mhz));
  file_.commit();
}

void PerfettoTrace::write(const timeline::Track& track) {
  tracks_[track.id] = track;
  const auto describe = [&](std::string_view what, std::string_view name, int rank) {
    const std::string head = fmt::format(R"("ph":"M","pid":{},"tid":{})", track.group, rank);
    write_event(
        fmt::format(R"({},"name":"{}_name","args":{{"name":{}}})", head, what, json_string(name)));
    write_event(
        fmt::format(R"({},"name":"{}_sort_index","args":{{"sort_index":{}}})", head, what, rank));
  };
  if (groups_.insert(track.group).second) describe("process", track.group_name, track.group);
  if (track.unit.empty()) describe("thread", track.name, track.id);
}

void PerfettoTrace::write(const timeline::Slice& slice) {
  std::string more =
      fmt::format(R"(,"cycles":{})", slice.end - slice.begin + slice.cut_before + slice.cut_after);
  if (slice.cut_before != 0 || slice.cut_after != 0) more += R"(,"cut":true)";
  if (slice.flit >= 0) more += fmt::format(R"(,"flit":{})", slice.flit);
  if (!slice.counted.empty()) more += fmt::format(R"(,"{}":{})", slice.counted, slice.count);
  const std::int64_t begin = nanoseconds(slice.begin);
  write_event(fmt::format(R"("ph":"X",{},"dur":{},"cat":"{}","name":{},"args":{{{}{}}})",
                          where(slice.track, begin), microseconds(nanoseconds(slice.end) - begin),
                          slice.category, json_string(slice.name),
                          arguments(slice.begin - slice.cut_before, slice.text), more));
}

void PerfettoTrace::write(const timeline::Arrow& arrow) {
  ++arrows_;
  const auto write_end = [&](std::string_view phase, timeline::Point point) {
    // In mid-cycle, where it cannot be taken for part of a slice that ends as this one begins.
    const std::int64_t time = (nanoseconds(point.cycle) + nanoseconds(point.cycle + 1)) / 2;
    write_event(fmt::format(R"({},{},"cat":"flow","name":"{}","id":{})", phase,
                            where(point.track, time), arrow.name, arrows_));
  };
  write_end(R"("ph":"s")", arrow.from);
  write_end(R"("ph":"f","bp":"e")", arrow.to);
}

void PerfettoTrace::write(const timeline::Marker& marker) {
  write_event(fmt::format(R"("ph":"i","s":"t",{},"cat":"{}","name":{},"args":{{{}}})",
                          where(marker.at.track, nanoseconds(marker.at.cycle)), marker.category,
                          json_string(marker.name), arguments(marker.at.cycle, marker.text)));
}

void PerfettoTrace::write(const timeline::Sample& sample) {
  const timeline::Track& track = tracks_.at(sample.at.track);
  write_event(fmt::format(R"("ph":"C","pid":{},"ts":{},"name":{},"args":{{"{}":{}}})", track.group,
                          microseconds(nanoseconds(sample.at.cycle)), json_string(track.name),
                          track.unit, sample.value));
}

void PerfettoTrace::write_event(std::string_view members) {
  file_.write(std::exchange(has_events_, true) ? ",\n{" : "\n{");
  file_.write(members);
  file_.write("}");
}

std::int64_t PerfettoTrace::nanoseconds(Cycle cycle) const {
  // Perfetto keeps whole nanoseconds. If it did the rounding, slices that touch could overlap.
  return std::llround(clocks_.picoseconds_at(cycle) / 1000);
}

std::string PerfettoTrace::where(timeline::TrackId track, std::int64_t time) const {
  return fmt::format(R"("pid":{},"tid":{},"ts":{})", tracks_.at(track).group, track,
                     microseconds(time));
}

std::string PerfettoTrace::arguments(Cycle cycle, std::string_view text) const {
  const auto at = scope_.in_round(cycle);
  std::string members = fmt::format(R"("round":{},"cycle":{})", at.round, at.cycle);
  if (!text.empty()) members += fmt::format(R"(,"text":{})", json_string(text));
  return members;
}

}  // namespace ktsim
