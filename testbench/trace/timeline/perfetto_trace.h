// The `.json` trace: Chrome trace events, which Perfetto opens.
#pragma once

#include <deque>
#include <set>

#include "testbench/io/output_file.h"
#include "testbench/trace/timeline/recorder.h"
#include "testbench/trace/trace.h"

namespace ktsim {

/// A group of tracks is a process to the viewer, and a track a thread.
class PerfettoTrace final : public Trace, private timeline::Sink {
 public:
  PerfettoTrace(const std::filesystem::path& path, Context& context, const TraceScope& scope);

  void add_mesh(Context& context, const TraceScope& scope) override;
  void finish(const Report& report) override;

 private:
  void write(const timeline::Track& track) override;
  void write(const timeline::Slice& slice) override;
  void write(const timeline::Arrow& arrow) override;
  void write(const timeline::Marker& marker) override;
  void write(const timeline::Sample& sample) override;

  void write_event(std::string_view members);
  [[nodiscard]] std::int64_t nanoseconds(Cycle cycle) const;
  [[nodiscard]] std::string where(timeline::TrackId track, std::int64_t time) const;
  [[nodiscard]] std::string arguments(Cycle cycle, std::string_view text) const;

  const TraceScope& scope_;
  const Clocks& clocks_;
  OutputFile file_;
  std::map<timeline::TrackId, timeline::Track> tracks_;
  std::set<int> groups_;
  std::int64_t arrows_ = 0;
  bool has_events_ = false;
  std::deque<timeline::Recorder> recorders_;
};

}  // namespace ktsim
