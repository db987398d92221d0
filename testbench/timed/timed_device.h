// The timed mode: the SystemC accelerator, a DRAM and a host, in a kernel of their own.
#pragma once

#include <memory>

#include "testbench/host/device.h"

namespace ktsim {

class ForeignUnits;

/// `foreign` must outlive the device.
std::unique_ptr<Device> make_timed_device(Context& context, const ForeignUnits* foreign = nullptr);

}  // namespace ktsim
