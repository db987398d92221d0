// Counters for the load on links, queues and memory, as means over windows of time.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "testbench/trace/timeline/tracks.h"

namespace ktsim::timeline {

/// The windows lengthen as the trace grows: a short trace is fine-grained, and a long one small.
class Loads {
 public:
  Loads(Context& context, Tracks& tracks);

  void on(const FlitMoved& event);
  void on(const QueueChanged& event);
  void on(const MemoryAccessed& event);
  void on(const DispatchCounters& event);

  /// Closes the windows that end by `cycle`.
  void advance(Cycle cycle);
  void finish(Cycle end);

 private:
  struct Counter {
    TrackId track = kHidden;
    double scale = 1;
    bool is_level = false;  ///< An amount stays until another takes it back.
    std::int64_t level = 0;
    std::int64_t sum = 0;  ///< Over the cycles of the open window.
    double shown = 0;
  };
  struct Amount {
    Cycle cycle;
    Counter* counter = nullptr;
    std::int64_t amount = 0;
  };

  void close_window(Cycle end);
  void show(Counter& counter, Cycle cycle, double value);
  void show_nothing();

  Tracks& tracks_;
  std::map<TrackId, Counter> counters_;
  /// Null for what is not shown.
  std::vector<Counter*> links_;
  std::map<std::pair<NodeId, QueueChanged::Queue>, Counter*> queues_;
  Counter* reads_ = nullptr;
  Counter* writes_ = nullptr;
  Counter* credit_ = nullptr;
  int last_credit_ = 0;

  std::vector<Amount> amounts_;
  std::size_t counted_ = 0;  ///< How many of them are in closed windows.
  Cycle window_begin_;
  Cycle shown_until_;
  std::int64_t windows_shown_ = 0;
};

}  // namespace ktsim::timeline
