// One table of names and values.
#include "isa/ptx/special_registers.h"

#include <algorithm>

namespace ktsim::ptx {
namespace {

struct Thread {
  const Kernel& kernel;
  const Launch& launch;
  Dim3 block;
  std::uint32_t number;

  [[nodiscard]] std::uint32_t bit() const { return 1U << number % kWarpSize; }
};

struct Special {
  std::string_view name;
  Dim3 (*value)(const Thread&);
  bool has_axes = false;
  bool Kernel::*need = nullptr;  ///< What a kernel that names it needs of a launch.
};

using T = const Thread&;

template <std::uint32_t kOffset>
Dim3 reserved_from(T thread) {
  return {static_cast<std::uint32_t>(reserved_shared_start(thread.kernel, thread.launch)) +
          kOffset};
}

/// The device has one multiprocessor, and this is its first grid.
constexpr auto kSpecials = std::to_array<Special>({
    {"%tid", [](T t) { return t.launch.block.point(t.number); }, true},
    {"%ntid", [](T t) { return t.launch.block; }, true},
    {"%ctaid", [](T t) { return t.block; }, true},
    {"%nctaid", [](T t) { return t.launch.grid; }, true},
    {"%laneid", [](T t) { return Dim3{t.number % kWarpSize}; }},
    {"%warpid", [](T t) { return Dim3{t.number / kWarpSize}; }},
    {"%nwarpid", [](T) { return Dim3{48}; }},
    {"%smid", [](T) { return Dim3{0}; }},
    {"%nsmid", [](T) { return Dim3{1}; }},
    {"%gridid", [](T) { return Dim3{1}; }},
    {"%lanemask_eq", [](T t) { return Dim3{t.bit()}; }},
    {"%lanemask_lt", [](T t) { return Dim3{t.bit() - 1}; }},
    {"%lanemask_le", [](T t) { return Dim3{2 * t.bit() - 1}; }},
    {"%lanemask_gt", [](T t) { return Dim3{~(2 * t.bit() - 1)}; }},
    {"%lanemask_ge", [](T t) { return Dim3{~(t.bit() - 1)}; }},
    {"%envreg1", [](T) { return Dim3{kGridWorkspace >> 32}; }, false, &Kernel::is_cooperative},
    {"%envreg2", [](T) { return Dim3{kGridWorkspace & UINT32_MAX}; }, false,
     &Kernel::is_cooperative},
    {"%envreg", [](T) { return Dim3{0}; }},
    {"%reserved_smem_offset_begin", reserved_from<0>, false, &Kernel::uses_reserved_shared},
    {"%reserved_smem_offset_0", reserved_from<0>, false, &Kernel::uses_reserved_shared},
    {"%reserved_smem_offset_1", reserved_from<kReservedSharedBytes / 2>, false,
     &Kernel::uses_reserved_shared},
    {"%reserved_smem_offset_end", reserved_from<kReservedSharedBytes>, false,
     &Kernel::uses_reserved_shared},
    {"%reserved_smem_offset_cap", [](T) { return Dim3{kReservedSharedBytes}; }},
    {"%dynamic_smem_size",
     [](T t) { return Dim3{static_cast<std::uint32_t>(t.launch.dynamic_shared_bytes)}; }},
    {"%total_smem_size",
     [](T t) {
       return Dim3{static_cast<std::uint32_t>(t.kernel.dynamic_shared_start +
                                              t.launch.dynamic_shared_bytes)};
     }},
});

constexpr std::string_view kAxes = "xyz";

}  // namespace

std::optional<std::uint64_t> special_register_named(std::string_view name, Kernel& kernel) {
  // The driver's other words of the environment are zero.
  if (name.starts_with("%envreg") && name != "%envreg1" && name != "%envreg2") name = "%envreg";
  const bool has_axis = name.size() > 2 && name[name.size() - 2] == '.';
  const std::size_t axis = has_axis ? kAxes.find(name.back()) : 0;
  const auto* found = std::ranges::find(kSpecials, name.substr(0, name.size() - (has_axis ? 2 : 0)),
                                        &Special::name);
  if (found == kSpecials.end() || found->has_axes != has_axis || axis == std::string_view::npos)
    return std::nullopt;
  if (found->need != nullptr) kernel.*found->need = true;
  return (found - kSpecials.begin()) * kAxes.size() + axis;
}

std::uint64_t own_shared_bytes(const Kernel& kernel, const Launch& launch) {
  return launch.dynamic_shared_bytes == 0
             ? kernel.signature.static_shared_bytes
             : kernel.dynamic_shared_start + launch.dynamic_shared_bytes;
}

std::uint64_t reserved_shared_start(const Kernel& kernel, const Launch& launch) {
  return (own_shared_bytes(kernel, launch) / kReservedSharedBytes + 1) * kReservedSharedBytes;
}

std::uint32_t special_register(std::uint64_t number, const Kernel& kernel, const Launch& launch,
                               Dim3 block, std::uint32_t thread) {
  const Dim3 value = kSpecials[number / kAxes.size()].value({kernel, launch, block, thread});
  return std::array{value.x, value.y, value.z}[number % kAxes.size()];
}

}  // namespace ktsim::ptx
