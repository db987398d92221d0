// The registers that say which thread is running.
#pragma once

#include "isa/ptx/launch.h"

namespace ktsim::ptx {

/// Its number, if the name is that of one.
std::optional<std::uint64_t> special_register_named(std::string_view name);
std::uint32_t special_register(std::uint64_t number, const Kernel& kernel, const Launch& launch,
                               Dim3 block, std::uint32_t thread);

}  // namespace ktsim::ptx
