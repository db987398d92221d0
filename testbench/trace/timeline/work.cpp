// Opens a slice when work begins, and hands it over when the work ends.
#include "testbench/trace/timeline/work.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/cluster/sweep.h"
#include "isa/rv32/hart.h"
#include "isa/vector/sequencer.h"

namespace ktsim::timeline {
namespace {

/// Flits for one unit that follow within this many cycles share a slice.
constexpr Cycles kDispatchPause = 16;

/// Named by its mnemonic alone, since viewers colour and total slices by name.
Slice assembly(TrackId track, Cycle begin, std::string_view category, std::string text, int flit) {
  std::string name = text.substr(0, text.find(' '));
  return {track, begin, begin, category, std::move(name), std::move(text), flit};
}

}  // namespace

Work::Work(Context& context, Tracks& tracks)
    : map_(context.machine().map),
      clocks_(context.clocks()),
      sources_(context.sources()),
      tracks_(tracks) {
  context.events()
      .attach<Dispatched, InstructionBegan, InstructionEnded, KernelStepBegan, SweepComputed>(
          *this);
  if (tracks.shows_core()) context.events().attach<FirmwareStepped>(*this);
}

void Work::on(const Dispatched& event) {
  tracks_.note_dispatch(event);
  const NodeId target = event.flit.origin.node;
  if (dispatch_ && (target != dispatch_target_ || event.cycle - dispatch_->end > kDispatchPause)) {
    close(dispatch_, dispatch_->end);
  }
  if (!tracks_.filter().has(target) && !tracks_.filter().has(map_.agent())) return;
  if (!dispatch_) {
    dispatch_target_ = target;
    dispatch_ = Slice{tracks_.engine({}, Engine::kDispatch),   event.cycle, event.cycle, "dispatch",
                      fmt::format("to {}", to_string(target)), {},          event.slot,  "flits"};
  }
  dispatch_->end = event.cycle + 1;
  ++dispatch_->count;
}

void Work::on(const InstructionBegan& event) {
  const TrackId track = tracks_.engine(Place::node(event.node), Engine::kSequencer);
  if (track == kHidden) return;
  units_[event.node].instruction = assembly(track, event.cycle, "instruction",
                                            event.instruction.text() + sources_.note(event.origin),
                                            tracks_.flit_of(event.origin));
}

void Work::on(const InstructionEnded& event) {
  Unit& unit = units_[event.node];
  if (!unit.instruction) return;
  if (event.result.fault) {
    tracks_.add(Marker{{tracks_.engine(Place::node(event.node), Engine::kMarkers), event.cycle},
                       "fault",
                       fmt::format("fault {}", event.result.value),
                       unit.instruction->text});
  }
  close(unit.word, event.cycle + 1);
  close(unit.instruction, std::max(event.cycle, unit.instruction->begin) + 1);
}

void Work::on(const KernelStepBegan& event) {
  const TrackId track = tracks_.engine(Place::node(event.node), Engine::kKernel);
  if (track == kHidden) return;
  Open& word = units_[event.node].word;
  close(word, event.cycle);
  word = assembly(track, event.cycle, "kernel",
                  to_string(event.step.instruction) + sources_.note(event.step.origin),
                  tracks_.flit_of(event.step.origin));
  word->counted = "pc";
  word->count = event.step.origin.pc;
}

void Work::on(const SweepComputed& event) {
  const TrackId track = tracks_.engine(Place::node(event.origin.node), Engine::kArray);
  if (track == kHidden) return;
  Open& sweep = units_[event.origin.node].sweep;
  if (!sweep) {
    const Cycle begin = clocks_.in_mesh(Domain::kCluster, event.cycle);
    sweep = Slice{track,
                  begin,
                  begin,
                  "sweep",
                  "sweep",
                  to_string(event.sweep.instruction()) + sources_.note(event.origin),
                  tracks_.flit_of(event.origin),
                  "issues"};
  }
  sweep->end = clocks_.in_mesh(
      Domain::kCluster, event.cycle + Cycles{event.end - event.first - 1} * event.sweep.pace() + 1);
  sweep->count = event.end;
  if (event.end == event.sweep.issues()) close(sweep, sweep->end);
}

void Work::on(const FirmwareStepped& event) {
  Slice slice = assembly(tracks_.engine({}, Engine::kCore), event.cycle, "instruction",
                         rv32::to_text(event.word, event.pc), -1);
  slice.text += fmt::format("  # {:08x} {}", event.pc, event.symbol);
  slice.end = event.cycle + event.cycles;
  tracks_.add(std::move(slice));
}

void Work::finish(Cycle end) {
  if (dispatch_) close(dispatch_, dispatch_->end);
  for (auto& [node, unit] : units_) {
    for (Open* open : {&unit.instruction, &unit.word, &unit.sweep}) {
      if (!*open) continue;
      Slice& slice = **open;
      slice.text += "  # unfinished";
      close(*open, std::max({end, slice.end, slice.begin + 1}));
    }
  }
}

void Work::close(Open& open, Cycle end) {
  if (!open) return;
  open->end = end;
  tracks_.add(std::move(*open));
  open.reset();
}

}  // namespace ktsim::timeline
