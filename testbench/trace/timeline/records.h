// What a timeline is made of, whichever format it is written in.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "isa/base/cycle.h"

namespace ktsim::timeline {

/// Tracks are shown in the order of their numbers.
using TrackId = int;
/// A track that the filter leaves out.
inline constexpr TrackId kHidden = 0;

struct Track {
  TrackId id = kHidden;
  int group = 0;  ///< A unit, a memory port, a router, or the machine as a whole.
  std::string group_name;
  std::string name;
  std::string_view unit;  ///< What a counter's values are in. Other tracks have none.
};

/// Work in the cycles from `begin` up to `end`. The slices of a track do not overlap.
struct Slice {
  TrackId track = kHidden;
  Cycle begin;
  Cycle end;
  std::string_view category;
  std::string name;
  std::string text{};
  int flit = -1;               ///< The staging slot of the instruction that it goes back to.
  std::string_view counted{};  ///< What `count` counts, if anything.
  std::int64_t count = 0;
  /// The cycles of the work that a filter has cut off each end.
  Cycles cut_before = 0;
  Cycles cut_after = 0;
};

struct Point {
  TrackId track = kHidden;
  Cycle cycle;
};

/// Each end lies within a slice.
struct Arrow {
  Point from;
  Point to;
  std::string_view name;
};

struct Marker {
  Point at;
  std::string_view category;
  std::string name;
  std::string text{};
};

/// A counter's value from this point on.
struct Sample {
  Point at;
  double value = 0;
};

/// A format. A track comes before its records, and only a counter's samples are sure to be in
/// order.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(const Track& track) = 0;
  virtual void write(const Slice& slice) = 0;
  virtual void write(const Arrow& arrow) = 0;
  virtual void write(const Marker& marker) = 0;
  virtual void write(const Sample& sample) = 0;
};

}  // namespace ktsim::timeline
