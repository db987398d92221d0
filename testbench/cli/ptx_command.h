// The arguments of `ktsim ptx`.
#pragma once

#include "testbench/cli/commands.h"
#include "testbench/cli/ptx_launch.h"

namespace ktsim::cli {

struct PtxArguments {
  std::filesystem::path kernel;
  std::filesystem::path capture;
  LaunchFlags launch;
  std::string entry;
  std::vector<std::string> blocks;
  ptx::Options options;
  std::filesystem::path out;
  std::filesystem::path report;
  std::filesystem::path save;
  bool force = false;
  bool list = false;
  bool quiet = false;

  std::vector<std::string> dumps;
  std::vector<std::string> provenances;
  std::vector<std::filesystem::path> traces;
};

/// What the arguments name, ready to run.
struct PtxJob {
  explicit PtxJob(const PtxArguments& arguments);

  ptx::Options options;
  ptx::Capture capture;
  ptx::Kernel kernel;
  std::vector<std::filesystem::path> inputs;
  std::vector<ArrayFile> arrays;  ///< One for each allocation, if there is no capture.
};

ExitStatus replay_ptx(const PtxArguments& arguments);

}  // namespace ktsim::cli
