// The arguments of `ktsim ptx`.
#pragma once

#include "testbench/cli/commands.h"
#include "testbench/ptx/capture.h"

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

/// What the arguments name, ready to run.
struct PtxJob {
  explicit PtxJob(const PtxArguments& arguments);

  ptx::Options options;
  ptx::Capture capture;
  ptx::Kernel kernel;
  std::vector<std::filesystem::path> inputs;
};

ExitStatus replay_ptx(const PtxArguments& arguments);

}  // namespace ktsim::cli
