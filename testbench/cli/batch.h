// What the commands that run many points share: progress, interruption, and commands to repeat.
#pragma once

#include <string>
#include <vector>

#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/cli/progress.h"
#include "testbench/io/processes.h"

namespace ktsim::cli {

/// While it lives, SIGINT, SIGTERM and SIGHUP make its pool throw `Interrupted`.
class Batch {
 public:
  Batch(const BatchArguments& arguments, std::string noun);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  [[nodiscard]] const PoolOptions& pool() const { return pool_; }

 private:
  void watch(std::size_t done, std::size_t tasks);

  std::string noun_;
  PoolOptions pool_;
  ProgressLine progress_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  InterruptGuard guard_;
};

/// So that no command takes it for a flag.
std::string path_word(const std::filesystem::path& path);

/// A subcommand with the capture and with every flag that bears on a run's result.
std::vector<std::string> command_words(const std::string& program, const std::string& subcommand,
                                       const BatchArguments& arguments);

}  // namespace ktsim::cli
