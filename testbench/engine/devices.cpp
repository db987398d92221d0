// Picks a mode.
#include "testbench/engine/devices.h"

#include <array>
#include <iterator>
#include <utility>

#include "isa/agent/interlink.h"
#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "isa/fast/fast_device.h"
#include "testbench/engine/timed_device.h"
#include "testbench/engine/timed_machine.h"

namespace ktsim {

std::vector<std::unique_ptr<Device>> make_devices(Timing timing, std::span<Context* const> meshes,
                                                  const ForeignUnits* foreign,
                                                  const MakeBank& banks) {
  if (std::ssize(meshes) != meshes.front()->machine().meshes)
    throw InputError("each of a machine's meshes needs a context of its own");
  if (timing == Timing::kTimed || foreign != nullptr) {
    return devices_of(std::make_shared<TimedMachine>(meshes, TimedMachine::Options{foreign, banks}),
                      meshes);
  }
  std::vector<std::unique_ptr<FastDevice>> fast(meshes.size());
  for (std::size_t mesh = 0; mesh < fast.size(); ++mesh)
    fast[mesh] = std::make_unique<FastDevice>(*meshes[mesh]);
  for (std::size_t mesh = 0; mesh < fast.size(); ++mesh) {
    if (const auto above = neighbour(*meshes[mesh], LinkSide::kUp)) fast[mesh]->join(*fast[*above]);
  }
  return {std::move_iterator(fast.begin()), std::move_iterator(fast.end())};
}

bool are_idle(Devices devices) { return std::ranges::all_of(devices, &Device::is_idle); }

void persist_contents(Archive& archive, Devices devices) {
  for (const auto& device : devices) {
    archive(*device);
    for (AliasedMemory* memory : device->memories()) archive(*memory);
  }
}

std::vector<std::byte> contents_of(Devices devices) {
  Archive archive;
  persist_contents(archive, devices);
  return std::move(archive).take();
}

void hand_over(Device& from, Device& to, Archive::Pages pages) {
  Archive saving(pages);
  saving(from);
  const std::vector<std::byte> state = std::move(saving).take();
  Archive loading(state, pages);
  loading(to);
  for (std::size_t index = 0; AliasedMemory * memory : from.memories())
    std::swap(*memory, *to.memories().at(index++));
}

std::unique_ptr<Device> make_device(Timing timing, Context& context) {
  return std::move(make_devices(timing, std::array{&context}).front());
}

}  // namespace ktsim
