// Runs tasks side by side, each in a process of its own.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ktsim {

inline constexpr int kMaxJobs = 512;

/// Those that this process may run on.
int usable_cores();

struct PoolOptions {
  int jobs = 0;  ///< Tasks at a time. 0 is one for each core that this process may use.
  /// Called after each task and several times a second. It may throw to give up.
  std::function<void(std::size_t done, std::size_t tasks)> watch{};
};

struct TaskResult {
  bool failed = false;
  std::string text;  ///< What the task returned, or why it failed.
};

/// SystemC has one kernel a process, and a crash should cost one task, so each `task` runs in a
/// fork of this process, which must have no other thread. `done` runs here, in the order in which
/// tasks end. However this function ends, no child outlives it.
void run_in_processes(std::size_t tasks, const std::function<std::string(std::size_t)>& task,
                      const std::function<void(std::size_t, TaskResult)>& done,
                      const PoolOptions& options);

/// Runs a program with no input or output, and returns its exit status, or 128 plus the signal that
/// ended it. Once `gives_up` says yes, it and its children are killed, and there is no status.
/// Throws `InputError` if it cannot be started.
std::optional<int> run_quietly(std::vector<std::string> command,
                               const std::function<bool()>& gives_up);

}  // namespace ktsim
