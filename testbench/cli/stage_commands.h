// The arguments of `ktsim stages` and `ktsim swin`.
#pragma once

#include "testbench/cli/ptx_command.h"

namespace ktsim::cli {

struct StagesArguments : PtxArguments {
  std::filesystem::path stages;
  std::filesystem::path against;
};

struct SwinArguments {
  std::filesystem::path capture;
  std::filesystem::path out;
  ptx::MmaMode mma{};
  std::vector<std::uint32_t> weights;
};

ExitStatus compare_stages(const StagesArguments& arguments);
ExitStatus encode_swin(const SwinArguments& arguments);

}  // namespace ktsim::cli
