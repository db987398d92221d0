// Builds a follower, and keeps its failures to itself.
#include "testbench/engine/follower.h"

#include "isa/base/error.h"
#include "testbench/engine/devices.h"

namespace ktsim {

Follower::Follower(const Machine& machine, Numerics numerics, std::int64_t step_limit)
    : driver_(build(machine, numerics, step_limit), nullptr) {}

std::vector<HostedMesh> Follower::build(const Machine& machine, Numerics numerics,
                                        std::int64_t step_limit) {
  std::vector<Context*> contexts(static_cast<std::size_t>(machine.meshes));
  for (int mesh = 0; Context * &context : contexts)
    context = &contexts_.emplace_back(machine, numerics, step_limit, mesh++);
  devices_ = make_devices(Timing::kFast, contexts);
  std::vector<HostedMesh> meshes(contexts.size());
  for (std::size_t mesh = 0; mesh < meshes.size(); ++mesh)
    meshes[mesh] = {devices_[mesh].get(), contexts[mesh]};
  return meshes;
}

void Follower::perform(const Op& op) {
  try {
    is_lost_ = is_lost_ || driver_.perform(op).has_value();
  } catch (const InputError&) {
    is_lost_ = true;
  }
}

bool Follower::is_idle() { return are_idle(devices_); }

void Follower::persist(Archive& archive) { persist_contents(archive, devices_); }

}  // namespace ktsim
