// Slices for the data that nodes send and receive, and arrows between them.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "testbench/trace/timeline/tracks.h"

namespace ktsim::timeline {

/// The flits of one instruction that pass a node's port one after another make one slice.
class Transfers {
 public:
  Transfers(Context& context, Tracks& tracks);

  void on(const FlitMoved& event);
  /// `kNever` ends every slice.
  void advance(Cycle cycle);

 private:
  enum class Kind : std::uint8_t { kRequest, kReply, kWrite, kBurst };
  struct Passage {
    Point at;
    Origin origin;
    Kind kind{};
    bool leaves = false;
  };
  struct Run {
    Origin origin;
    Slice slice;
  };
  /// Where an instruction's arrows start. A shared fill has one for each receiver.
  struct Departure {
    Point from;
    std::vector<TrackId> reached{};
  };

  void take(const Passage& passage);
  void connect(const Passage& passage);

  Tracks& tracks_;
  std::vector<Passage> passages_;
  std::map<TrackId, Run> runs_;
  std::map<std::pair<Origin, bool>, Departure> departures_;  ///< True for a read.
};

}  // namespace ktsim::timeline
