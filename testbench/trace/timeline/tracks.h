// Names the tracks, and holds records back until it is certain whether they are in scope.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "testbench/trace/scope.h"
#include "testbench/trace/timeline/records.h"

namespace ktsim::timeline {

/// In the order in which a group shows them.
enum class Engine : std::uint8_t {
  kRegions,
  kKernels,
  kRounds,
  kCore,
  kDispatch,
  kCredit,
  kMover,
  kLinkDown,
  kLinkUp,
  kMarkers,
  kSequencer,
  kKernel,
  kArray,
  kState,
  kRequests,
  kFill,
  kDrain,
  kReads,
  kWrites,
  kCounter,
};

/// What a group of tracks is about.
struct Place {
  enum class Kind : std::uint8_t { kMachine, kNode, kRouter };

  Kind kind = Kind::kMachine;
  NodeId at{};

  static Place node(NodeId at) { return {Kind::kNode, at}; }
  static Place router(NodeId at) { return {Kind::kRouter, at}; }
};

/// The cycles from `begin` up to `end`.
struct Stretch {
  Cycle begin;
  Cycle end;
};

class Tracks {
 public:
  Tracks(const Context& context, const TraceScope& scope, Sink& sink)
      : map_(context.machine().map),
        mesh_(context.mesh()),
        names_mesh_(context.machine().meshes != 1),
        scope_(scope),
        sink_(sink) {}

  [[nodiscard]] const TraceFilter& filter() const { return scope_.filter(); }
  [[nodiscard]] bool shows_core() const { return scope_.shows_core(); }

  /// An engine that serves several nodes at once has a track for each `peer`.
  TrackId engine(Place place, Engine engine, std::optional<NodeId> peer = {});
  /// The outermost regions are at depth 0.
  TrackId regions(int depth);
  /// The caller has asked the filter.
  TrackId counter(Place place, std::string name, std::string_view unit);

  void note_dispatch(const Dispatched& event);
  /// The staging slot of a recent instruction, or -1.
  [[nodiscard]] int flit_of(const Origin& origin) const;

  /// Without the cycles at either end that are out of scope.
  [[nodiscard]] std::optional<Stretch> clip(Stretch stretch) const;

  void add(Slice slice);
  void add(const Arrow& arrow);
  void add(Marker marker);
  /// It is in scope.
  void add(const Sample& sample) { samples_.push_back(sample); }

  /// Writes what is over before `cycle`.
  void write_before(Cycle cycle);

 private:
  struct Known {
    Track track;
    bool written = false;
  };
  struct Staged {
    std::uint32_t instruction = 0;
    int slot = -1;
  };

  [[nodiscard]] int group_of(Place place) const;
  void define(TrackId id, Place place, std::string name, std::string_view unit);
  void announce(TrackId id);

  const MeshMap& map_;
  int mesh_;
  bool names_mesh_;
  const TraceScope& scope_;
  Sink& sink_;
  std::map<TrackId, Known> known_;
  std::vector<Staged> staged_ = std::vector<Staged>(4096);  ///< A ring.
  std::vector<Slice> slices_;
  std::vector<Arrow> arrows_;
  std::vector<Marker> markers_;
  std::vector<Sample> samples_;
};

}  // namespace ktsim::timeline
