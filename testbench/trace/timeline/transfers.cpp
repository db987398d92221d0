// Groups flits by the instruction that they go back to.
#include "testbench/trace/timeline/transfers.h"

#include <algorithm>
#include <array>

namespace ktsim::timeline {
namespace {

/// A pause longer than this ends a slice. It is well above the DRAM latency between two entries.
constexpr Cycles kLongestPause = 1024;
/// Far more transfers than can be under way at once.
constexpr std::size_t kMostDepartures = 4096;

/// In the order of `Transfers::Kind`.
constexpr std::array<std::string_view, 4> kNames{"request", "reply", "write", "burst"};

}  // namespace

Transfers::Transfers(Context& context, Tracks& tracks) : tracks_(tracks) {
  context.events().attach<FlitMoved>(*this);
}

void Transfers::on(const FlitMoved& event) {
  const bool leaves = !event.link.from.is_router;
  const LinkEnd& end = leaves ? event.link.from : event.link.to;
  if (end.is_router) return;

  const Header& header = event.flit.header;
  Kind kind{};
  switch (header.type) {
    case FlitType::kReadRequest: kind = Kind::kRequest; break;
    case FlitType::kReadResponse: kind = Kind::kReply; break;
    case FlitType::kWriteRequest:
    case FlitType::kWriteData: kind = Kind::kWrite; break;
    case FlitType::kData: kind = Kind::kBurst; break;
    default: return;
  }

  const Place place = Place::node(end.at);
  TrackId track = kHidden;
  if (end.is_unit() && leaves) {
    track = tracks_.engine(place, kind == Kind::kRequest ? Engine::kRequests : Engine::kDrain);
  } else if (end.is_unit()) {
    track = tracks_.engine(place, Engine::kFill, header.src);
  } else if (leaves) {
    track = tracks_.engine(place, Engine::kReads, header.dst);
  } else if (kind != Kind::kRequest) {
    track = tracks_.engine(place, Engine::kWrites, header.src);
  }
  if (track != kHidden)
    passages_.push_back({{track, event.cycle}, event.flit.origin, kind, leaves});
}

void Transfers::advance(Cycle cycle) {
  const auto cycle_of = [](const Passage& passage) { return passage.at.cycle; };
  std::ranges::stable_sort(passages_, {}, cycle_of);
  const auto end = std::ranges::lower_bound(passages_, cycle, {}, cycle_of);
  std::for_each(passages_.begin(), end, [this](const Passage& passage) { take(passage); });
  passages_.erase(passages_.begin(), end);

  for (auto run = runs_.begin(); run != runs_.end();) {
    if (cycle - run->second.slice.end > kLongestPause) {
      tracks_.add(std::move(run->second.slice));
      run = runs_.erase(run);
    } else {
      ++run;
    }
  }
}

void Transfers::take(const Passage& passage) {
  const auto [track, cycle] = passage.at;
  const auto [found, is_new] = runs_.try_emplace(track);
  Run& run = found->second;
  if (is_new || run.origin != passage.origin || cycle - run.slice.end > kLongestPause) {
    if (!is_new) tracks_.add(std::move(run.slice));
    const std::string name(kNames[static_cast<std::size_t>(passage.kind)]);
    run = {passage.origin,
           {track, cycle, cycle, "transfer", name, {}, tracks_.flit_of(passage.origin), "flits"}};
    connect(passage);
  }
  run.slice.end = cycle + 1;
  ++run.slice.count;
}

void Transfers::connect(const Passage& passage) {
  const bool read = passage.kind == Kind::kRequest || passage.kind == Kind::kReply;
  const std::pair key{passage.origin, read};
  if (passage.leaves) {
    if (passage.kind != Kind::kReply) departures_.try_emplace(key, Departure{passage.at});
    if (departures_.size() > kMostDepartures) departures_.erase(departures_.begin());
    return;
  }
  const auto found = departures_.find(key);
  if (found == departures_.end()) return;
  auto& [from, reached] = found->second;
  if (std::ranges::find(reached, passage.at.track) != reached.end()) return;
  reached.push_back(passage.at.track);
  tracks_.add(Arrow{from, passage.at, read ? "read" : "drain"});
}

}  // namespace ktsim::timeline
