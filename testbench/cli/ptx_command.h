// The arguments of `ktsim ptx`.
#pragma once

#include "isa/ptx/launch.h"
#include "testbench/cli/commands.h"

namespace ktsim::cli {

struct PtxArguments {
  std::filesystem::path kernel;
  std::filesystem::path capture;
  std::string entry;
  std::vector<std::string> blocks;
  ptx::Options options;
  std::filesystem::path out;
  std::filesystem::path report;
  bool quiet = false;

  std::vector<std::string> dumps;
  std::vector<std::string> provenances;
  std::vector<std::filesystem::path> traces;
};

/// `X`, `X,Y` or `X,Y,Z`.
ptx::Dim3 parse_block(std::string_view text);

ExitStatus replay_ptx(const PtxArguments& arguments);

}  // namespace ktsim::cli
