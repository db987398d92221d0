// Picks a mode.
#include "testbench/host/device.h"

#include "testbench/fast/fast_device.h"
#include "testbench/timed/timed_device.h"

namespace ktsim {

std::unique_ptr<Device> make_device(Timing timing, Context& context) {
  if (timing == Timing::kFast) return std::make_unique<FastDevice>(context);
  return make_timed_device(context);
}

}  // namespace ktsim
