// RTL that `ktsim_add_rtl` has built as a shared library.
#pragma once

#include <filesystem>
#include <vector>

#include "testbench/cosim/seated_rtl.h"

namespace ktsim {

/// The library stays loaded. Throws `InputError` if it is none of this version's.
std::vector<RtlNode> load_rtl(const std::filesystem::path& library);

}  // namespace ktsim
