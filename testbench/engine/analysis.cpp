// Keeps the followers in step with the real machine.
#include "testbench/engine/analysis.h"

#include "isa/base/archive.h"
#include "isa/base/error.h"

namespace ktsim {

Analysis::Analysis(const Machine& machine, const RunOptions& options, const Simulation& real,
                   Report& report)
    : real_(real), report_(report) {
  if (options.firmware.image || !options.seats.empty())
    throw InputError("traps and the shadow cannot follow the control core or a foreign unit");
  if (options.traps.any()) {
    for (const HostedMesh& mesh :
         trapped_.emplace(machine, options.numerics, options.step_limit).meshes()) {
      traps_.emplace_back(mesh, options.traps, [this](TrapReport trap) {
        trap.round = report_.rounds.size() - 1;
        if (!report_.trap) report_.trap = std::move(trap);
      });
    }
  }
  if (!options.shadow) return;
  Machine clean = machine;
  clean.errata = Errata::none();
  Shadow& shadow =
      shadow_.emplace(shadowed_.emplace(clean, options.numerics, options.step_limit).meshes());
  for (const HostedMesh& mesh : real.meshes()) {
    EventStream& events = mesh.context->events();
    events.subscribe<HazardSeen>([&shadow](const HazardSeen& event) { shadow.saw(event.id); });
    events.subscribe<HostAccessed>([this](const HostAccessed& /*event*/) { finish_round(); });
  }
  real.context().events().subscribe<RoundBegan>([this](const RoundBegan& event) {
    finish_round();
    round_ = event.round;
  });
}

void Analysis::start_from(Devices devices) {
  const std::vector<std::byte> contents = contents_of(devices);
  for (std::optional<Follower>* follower : {&trapped_, &shadowed_}) {
    if (Archive loading(contents); *follower) loading(**follower);
  }
}

void Analysis::follow(const Op& op) {
  if (trapped_ && !report_.trap) trapped_->perform(op);
  if (!shadowed_ || !shadow_) return;
  shadowed_->perform(op);
  shadow_->follow(op);
}

void Analysis::finish_round() {
  if (const auto round = std::exchange(round_, std::nullopt); round && shadow_)
    shadow_->finish_round(report_, *round, real_.meshes());
}

std::optional<ShadowReport> Analysis::shadow_report() {
  finish_round();
  return shadow_ ? std::optional(shadow_->report()) : std::nullopt;
}

}  // namespace ktsim
