// The timeline's tracks for the mover and for the links to other meshes.
#pragma once

#include <fmt/format.h>

#include "isa/machine/context.h"
#include "testbench/trace/timeline/tracks.h"

namespace ktsim::timeline {

class AgentWork {
 public:
  AgentWork(Context& context, Tracks& tracks) : clocks_(context.clocks()), tracks_(tracks) {
    context.events().attach<MoverChanged>(*this);
    context.events().attach_unconverted<PacketSent>(*this);
  }

  void on(const MoverChanged& event) {
    finish(event.cycle);
    if (!event.busy) return;
    move_ = Slice{tracks_.engine({}, Engine::kMover), event.cycle, event.cycle, "move",
                  std::string(event.mode)};
  }

  void on(const PacketSent& event) {
    tracks_.add(Slice{
        tracks_.engine({}, event.up ? Engine::kLinkUp : Engine::kLinkDown),
        clocks_.in_mesh(event.clock, event.cycle),
        clocks_.in_mesh(event.clock, event.cycle + event.beats), "packet", std::string(event.kind),
        fmt::format("from mesh {} to mesh {}", event.from, event.to), -1, "beats", event.beats});
  }

  void finish(Cycle end) {
    if (!move_) return;
    move_->end = end;
    tracks_.add(std::move(*move_));
    move_.reset();
  }

 private:
  const Clocks& clocks_;
  Tracks& tracks_;
  std::optional<Slice> move_;
};

}  // namespace ktsim::timeline
