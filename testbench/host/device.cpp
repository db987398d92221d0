// Picks a mode.
#include "testbench/host/device.h"

#include "isa/base/error.h"
#include "testbench/fast/fast_device.h"
#include "testbench/timed/timed_device.h"

namespace ktsim {

std::vector<std::unique_ptr<Device>> make_devices(Timing timing, std::span<Context* const> meshes,
                                                  const ForeignUnits* foreign) {
  if (meshes.size() != 1) throw InputError("the interlink between meshes is not modelled");
  std::vector<std::unique_ptr<Device>> devices;
  devices.push_back(foreign != nullptr ? make_timed_device(*meshes.front(), foreign)
                                       : make_device(timing, *meshes.front()));
  return devices;
}

std::unique_ptr<Device> make_device(Timing timing, Context& context) {
  if (timing == Timing::kFast) return std::make_unique<FastDevice>(context);
  return make_timed_device(context);
}

}  // namespace ktsim
