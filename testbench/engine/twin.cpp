// Puts off the twin's work for as long as it can.
#include "testbench/engine/twin.h"

#include <string>
#include <utility>

#include "isa/base/error.h"
#include "testbench/engine/devices.h"
#include "testbench/input/machine_file.h"

namespace ktsim {

void Twin::follow(const Op& op) {
  constexpr std::size_t kMostBacklogBytes = std::size_t{256} << 20;
  if (is_lost_ || std::holds_alternative<ReadOp>(op)) return;
  if (const auto* write = std::get_if<WriteOp>(&op); write != nullptr && !borrows_) {
    backlog_.add_write(write->address, {write->bytes.begin(), write->bytes.end()});
    backlog_bytes_ += write->bytes.size();
  } else {
    backlog_.ops.push_back(op);
  }
  if (const auto* round = std::get_if<Artifact>(&op))
    backlog_bytes_ += round->slots.size() * sizeof(Artifact::Slot);
  if ((backlog_bytes_ += sizeof op) > kMostBacklogBytes) catch_up();
}

bool Twin::read(Address from, std::span<std::byte> out) {
  catch_up();
  if (is_lost_ || !driver_) return false;
  driver_->host().mesh_of(from).device->read_memory(from, out);
  return true;
}

void Twin::build() {
  for (const HazardEntry& entry : hazard_catalogue()) {
    // A tie changes no more than the last place, and the fast mode has no races.
    if (entry.hazard_class == HazardClass::kErratum && !entry.is_race &&
        entry.hazard != Hazard::kMultiplyTieRoundsAway && !hazards_.allows(entry.hazard))
      set_key(machine_, "errata." + std::string(entry.id), "false");
  }
  std::vector<Context*> contexts(static_cast<std::size_t>(machine_.meshes));
  for (int mesh = 0; Context * &context : contexts)
    context = &contexts_.emplace_back(machine_, Numerics::kRtl, step_limit_, mesh++);
  devices_ = make_devices(Timing::kFast, contexts);
  std::vector<HostedMesh> meshes(contexts.size());
  for (std::size_t mesh = 0; mesh < meshes.size(); ++mesh)
    meshes[mesh] = {devices_[mesh].get(), contexts[mesh]};
  driver_.emplace(std::move(meshes), nullptr);
}

void Twin::catch_up() {
  if (!driver_) build();
  const Capture backlog = std::exchange(backlog_, {});
  backlog_bytes_ = 0;
  try {
    for (const Op& op : backlog.ops)
      is_lost_ = is_lost_ || !driver_ || driver_->perform(op).has_value();
  } catch (const InputError&) {
    is_lost_ = true;
  }
}

}  // namespace ktsim
