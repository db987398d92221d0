// Makes the devices of a machine, in either mode.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "isa/agent/device.h"
#include "isa/base/archive.h"
#include "sc_models/make_bank.h"

namespace ktsim {

class ForeignUnits;

/// One device for each mesh's context. They share the host's time: `now`, `align` and `settle` are
/// those of the whole machine. The contexts and `foreign` must outlive them.
std::vector<std::unique_ptr<Device>> make_devices(Timing timing, std::span<Context* const> meshes,
                                                  const ForeignUnits* foreign = nullptr,
                                                  const MakeBank& banks = {});

using Devices = std::span<const std::unique_ptr<Device>>;

[[nodiscard]] bool are_idle(Devices devices);
/// All that a program can see of an idle machine, in either mode.
void persist_contents(Archive& archive, Devices devices);
/// The bytes that this saves.
std::vector<std::byte> contents_of(Devices devices);
/// Gives that to the same mesh in the other mode. Memory is moved, not copied. `pages` says whether
/// the units' RAMs go too.
void hand_over(Device& from, Device& to, Archive::Pages pages = Archive::Pages::kKept);

/// The context must outlive the device.
std::unique_ptr<Device> make_device(Timing timing, Context& context);

}  // namespace ktsim
