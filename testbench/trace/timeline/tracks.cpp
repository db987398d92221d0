// Numbers tracks by place and engine, and applies the scope to their records.
#include "testbench/trace/timeline/tracks.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "isa/machine/instruction_text.h"

namespace ktsim::timeline {
namespace {

struct EngineInfo {
  std::string_view name;
  std::optional<SignalGroup> group;
  std::string_view before_peer{};
};

/// In the order of `Engine`.
constexpr std::array kEngines{
    EngineInfo{"regions", std::nullopt},
    EngineInfo{"kernels", std::nullopt},
    EngineInfo{"rounds", std::nullopt},
    EngineInfo{"control core", SignalGroup::kUnits},
    EngineInfo{"dispatch", SignalGroup::kDispatch},
    EngineInfo{"credit", SignalGroup::kDispatch},
    EngineInfo{"mover", SignalGroup::kMemory},
    EngineInfo{"link down", SignalGroup::kLinks},
    EngineInfo{"link up", SignalGroup::kLinks},
    EngineInfo{"markers", SignalGroup::kMarkers},
    EngineInfo{"sequencer", SignalGroup::kUnits},
    EngineInfo{"kernel", SignalGroup::kUnits},
    EngineInfo{"array", SignalGroup::kUnits},
    EngineInfo{"state", SignalGroup::kUnits},
    EngineInfo{"requests", SignalGroup::kUnits},
    EngineInfo{"fill", SignalGroup::kUnits, "from"},
    EngineInfo{"drain", SignalGroup::kUnits},
    EngineInfo{"reads", SignalGroup::kMemory, "for"},
    EngineInfo{"writes", SignalGroup::kMemory, "from"},
};

constexpr TrackId first_track(int group, Engine engine) {
  return group << 13 | static_cast<int>(engine) << 8;
}

/// The first cycle from `low` up to `high` for which a test that turns true only once is true.
template <class Test>
Cycle first_where(Cycle low, Cycle high, Test test) {
  while (low < high) {
    const Cycle middle = low + (high - low) / 2;
    if (test(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/// Calls `take` in order for each record that is `due`, and keeps the others.
template <class Record, class Due, class Take>
void take_due(std::vector<Record>& records, Due due, Take take) {
  for (const Record& record : records) {
    if (due(record)) take(record);
  }
  std::erase_if(records, due);
}

}  // namespace

int Tracks::group_of(Place place) const {
  if (place.kind == Place::Kind::kMachine) return mesh_ << 10 | 1;
  const int band = place.kind == Place::Kind::kRouter             ? 3
                   : map_.kind(place.at) == NodeKind::kMemoryPort ? 2
                                                                  : 1;
  return mesh_ << 10 | band << 8 | place.at.packed();
}

TrackId Tracks::engine(Place place, Engine engine, std::optional<NodeId> peer) {
  const EngineInfo& info = kEngines.at(static_cast<std::size_t>(engine));
  if (info.group && !filter().has(*info.group)) return kHidden;
  if (place.kind != Place::Kind::kMachine && !filter().has(place.at)) return kHidden;
  const TrackId id = first_track(group_of(place), engine) + (peer ? peer->packed() : 0);
  if (!known_.contains(id)) {
    define(id, place,
           peer ? fmt::format("{} {} {}", info.name, info.before_peer, to_string(*peer))
                : std::string(info.name),
           {});
  }
  return id;
}

TrackId Tracks::regions(int depth) {
  if (depth == 0) return engine({}, Engine::kRegions);
  const TrackId id = first_track(group_of({}), Engine::kRegions) + depth;
  if (!known_.contains(id)) define(id, {}, fmt::format("regions, level {}", depth + 1), {});
  return id;
}

TrackId Tracks::counter(Place place, std::string name, std::string_view unit) {
  TrackId id = first_track(group_of(place), Engine::kCounter);
  while (known_.contains(id)) ++id;
  define(id, place, std::move(name), unit);
  return id;
}

void Tracks::define(TrackId id, Place place, std::string name, std::string_view unit) {
  std::string group = "machine";
  if (place.kind == Place::Kind::kNode) group = node_text(map_, place.at);
  if (place.kind == Place::Kind::kRouter) group = fmt::format("router {}", to_string(place.at));
  if (names_mesh_) group = fmt::format("mesh {}: {}", mesh_, group);
  known_[id].track = {id, group_of(place), std::move(group), std::move(name), unit};
}

void Tracks::note_dispatch(const Dispatched& event) {
  const std::uint32_t instruction = event.flit.origin.instruction;
  staged_[instruction % staged_.size()] = {instruction, event.slot};
}

int Tracks::flit_of(const Origin& origin) const {
  const Staged& staged = staged_[origin.instruction % staged_.size()];
  return staged.instruction == origin.instruction ? staged.slot : -1;
}

std::optional<Stretch> Tracks::clip(Stretch stretch) const {
  const Cycle first = stretch.begin;
  const Cycle last = stretch.end - 1;
  if (last < first || !scope_.has(first, last)) return std::nullopt;
  if (!scope_.has(first)) {
    stretch.begin = first_where(first, last, [&](Cycle at) { return scope_.has(first, at); });
  }
  if (!scope_.has(last)) {
    stretch.end = first_where(first, last, [&](Cycle at) { return !scope_.has(at, last); });
  }
  return stretch;
}

void Tracks::add(Slice slice) {
  if (slice.track != kHidden) slices_.push_back(std::move(slice));
}

void Tracks::add(const Arrow& arrow) {
  if (arrow.from.track != kHidden && arrow.to.track != kHidden) arrows_.push_back(arrow);
}

void Tracks::add(Marker marker) {
  if (marker.at.track != kHidden) markers_.push_back(std::move(marker));
}

void Tracks::announce(TrackId id) {
  Known& known = known_.at(id);
  if (!std::exchange(known.written, true)) sink_.write(known.track);
}

void Tracks::write_before(Cycle cycle) {
  take_due(
      slices_, [&](const Slice& slice) { return slice.end <= cycle; },
      [&](Slice slice) {
        const auto shown = clip({slice.begin, slice.end});
        if (!shown) return;
        slice.cut_before = shown->begin - slice.begin;
        slice.cut_after = slice.end - shown->end;
        slice.begin = shown->begin;
        slice.end = shown->end;
        announce(slice.track);
        sink_.write(slice);
      });
  take_due(
      arrows_, [&](const Arrow& arrow) { return arrow.to.cycle < cycle; },
      [&](const Arrow& arrow) {
        if (!scope_.has(arrow.from.cycle) || !scope_.has(arrow.to.cycle)) return;
        announce(arrow.from.track);
        announce(arrow.to.track);
        sink_.write(arrow);
      });
  take_due(
      markers_, [&](const Marker& marker) { return marker.at.cycle < cycle; },
      [&](const Marker& marker) {
        if (!scope_.has(marker.at.cycle)) return;
        announce(marker.at.track);
        sink_.write(marker);
      });
  for (const Sample& sample : samples_) {
    announce(sample.at.track);
    sink_.write(sample);
  }
  samples_.clear();
}

}  // namespace ktsim::timeline
