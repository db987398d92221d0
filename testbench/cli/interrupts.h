// Turns Ctrl-C and its kin into a request to stop, so that a command can leave its files in order.
#pragma once

#include <exception>
#include <vector>

namespace ktsim::cli {

/// `main` ends the process by this signal.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

/// While it lives, SIGINT, SIGTERM, SIGHUP and SIGPIPE are only noted.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

  [[nodiscard]] static bool requested();
  /// Throws `Interrupted` if one has come.
  static void check();
  /// The same for SIGPIPE alone.
  static void check_pipe();

 private:
  std::vector<int> caught_;
};

}  // namespace ktsim::cli
