// Keeps the timeline's parts in step, and adds the rounds and the markers.
#include "testbench/trace/timeline/recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace ktsim::timeline {
namespace {

/// A drain can saturate in every word, so repeats nearer than this get no marker of their own.
constexpr Cycles kMarkerSpacing = 64;

}  // namespace

Recorder::Recorder(Context& context, const TraceScope& scope, Sink& sink)
    : mesh_(context.mesh()),
      tracks_(context, scope, sink),
      named_work_(tracks_),
      work_(context, tracks_),
      agent_work_(context, tracks_),
      states_(context, tracks_),
      transfers_(context, tracks_),
      loads_(context, tracks_) {
  context.events()
      .attach<TimeReached, OpNamed, RoundBegan, RoundEnded, FlitMoved, HazardSeen, Saturated>(
          *this);
}

void Recorder::on(const RoundBegan& event) {
  round_starts_.resize(event.round + 1, event.cycle);
  const Names& names = or_none(named_.op == event.op ? named_.names : nullptr);
  if (mesh_ == 0) named_work_.begin_round(event, names, round_end_);
  round_names_ = names_text(event.name, names);
  round_ =
      Slice{mesh_ == 0 ? tracks_.engine({}, Engine::kRounds) : kHidden,
            event.cycle,
            event.cycle,
            "round",
            fmt::format("round {}", event.round),
            fmt::format("op {}{}{}", event.op, round_names_.empty() ? "" : ", ", round_names_)};
  states_.begin_round(event.cycle);
  advance(event.cycle);
}

void Recorder::on(const RoundEnded& event) {
  reached_ = std::max(reached_, event.cycle);
  states_.end_round(event.cycle);
  close_round(event.cycle);
}

void Recorder::on(const HazardSeen& event) { mark(event.node, event.cycle, "hazard", event.id); }

void Recorder::on(const Saturated& event) {
  mark(event.node, event.cycle, "saturation", "saturated");
}

void Recorder::finish(const Report& report) {
  close_round(reached_);
  named_work_.finish(round_end_);
  work_.finish(reached_);
  agent_work_.finish(reached_);
  states_.finish(reached_);
  transfers_.advance(kNever);
  loads_.finish(reached_);
  for (const Finding& finding : report.hazards) {
    if (finding.mesh != mesh_ ||
        finding.round >= std::min(round_starts_.size(), report.rounds.size()))
      continue;
    // With no cycle and no instruction to blame, it is about how the round ends.
    const Cycles last = std::max<Cycles>(report.rounds[finding.round].cycles.value_or(0) - 1, 0);
    const Cycles cycle = finding.cycle.value_or(finding.flit ? 0 : last);
    const std::string names = names_text(report, finding.op);
    tracks_.add(
        Marker{{tracks_.engine(
                    finding.at_router() ? Place::router(finding.node) : Place::node(finding.node),
                    Engine::kMarkers),
                round_starts_[finding.round] + cycle},
               "finding",
               fmt::format("{}[{}]", to_string(finding.hazard_class), entry_of(finding.hazard).id),
               finding.message + (names.empty() ? "" : "\n" + names)});
  }
  tracks_.write_before(kNever);
}

void Recorder::advance(Cycle cycle) {
  reached_ = std::max(reached_, cycle);
  states_.advance(cycle);
  transfers_.advance(cycle);
  loads_.advance(cycle);
  tracks_.write_before(cycle);
}

void Recorder::close_round(Cycle end) {
  if (!round_) return;
  round_->end = round_end_ = end;
  tracks_.add(std::move(*round_));
  round_.reset();
}

void Recorder::mark(NodeId node, Cycle cycle, std::string_view category, std::string_view name) {
  // One without a cycle shows as a finding, once the run is over.
  if (!is_known(cycle)) return;
  const TrackId track = tracks_.engine(Place::node(node), Engine::kMarkers);
  Cycle& last = last_marked_.try_emplace({track, std::string(name)}, kLongAgo).first->second;
  if (std::abs(cycle - last) < kMarkerSpacing) return;
  last = cycle;
  tracks_.add(Marker{{track, cycle}, category, std::string(name), round_names_});
}

}  // namespace ktsim::timeline
