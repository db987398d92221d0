// The registers that say which thread is running.
#pragma once

#include "isa/ptx/launch.h"

namespace ktsim::ptx {

/// Its number, if the name is that of one.
std::optional<std::uint64_t> special_register_named(std::string_view name, Kernel& kernel);
std::uint32_t special_register(std::uint64_t number, const Kernel& kernel, const Launch& launch,
                               Dim3 block, std::uint32_t thread);

/// A GPU keeps so much shared memory for its own libraries. Here it lies above the kernel's own.
inline constexpr std::uint32_t kReservedSharedBytes = 1024;
std::uint64_t own_shared_bytes(const Kernel& kernel, const Launch& launch);
std::uint64_t reserved_shared_start(const Kernel& kernel, const Launch& launch);

}  // namespace ktsim::ptx
