// The exit status for each kind of failure.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "isa/base/error.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/io/text.h"

namespace ktsim::cli {

namespace {

/// The next file to be opened would take a closed stream's place, and get all that is printed. A
/// directory holds the place, and takes no write.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/", O_RDONLY);
  }
}

/// SystemC allocates as it passes an exception on, and corrupts the heap if that fails too.
void keep_memory_in_reserve() {
  constexpr std::size_t kReserveBytes = 256 << 10;
  static void* reserve = std::malloc(kReserveBytes);
  std::set_new_handler([] {
    std::free(std::exchange(reserve, nullptr));
    throw std::bad_alloc();
  });
}

int run_and_flush(const std::function<int()>& command) {
  try {
    const int status = command();
    // The parser prints its help unchecked.
    print("");
    return status;
  } catch (const InputError&) {
    // A pipe whose reader has left is no error to tell of.
    InterruptGuard::check_pipe();
    throw;
  }
}

}  // namespace

int exit_status_of(const std::function<int()>& command) {
  // A write past a limit on file size then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  hold_closed_streams();
  keep_memory_in_reserve();
  try {
    return run_and_flush(command);
  } catch (const Interrupted& interrupted) {
    // A shell stops a script only if the command dies of the signal.
    std::raise(interrupted.signal);
    return 128 + interrupted.signal;
  } catch (const InputError& error) {
    print_error(std::string("error: ") + error.what() + "\n");
    return kBadInput;
  } catch (const std::bad_alloc&) {
    print_error("error: out of memory\n");
    return kBadInput;
  } catch (const std::exception& error) {
    print_error(std::string("internal error, a bug in ktsim: ") + error.what() + "\n");
    return kBug;
  }
}

ExitStatus status_in_lockstep(const Report& report, bool design_fails) {
  if (design_fails) return kProgramIsWrong;
  if (report.lockstep().value_or(LockstepTally{}).flits == 0) {
    throw InputError(
        report.source +
        ": lockstep has compared no flit, so the design is untested: give its node work");
  }
  if (report.program_is_wrong())
    print_error("note: the model does the same, so the program is wrong and the design is not\n");
  return kClean;
}

std::string verdict_text(const Report& report) {
  if (!report.program_is_wrong()) return {};
  const std::string ids = ids_to_allow(report);
  return fmt::format("{}: wrong: {}\n{}", report.source, cause_text(report),
                     ids.empty() ? "" : "  If the program means it, add --allow " + ids + "\n");
}

void print(const std::string& text) { print_raw(printable(text)); }

void print_raw(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0 ||
      std::ferror(stdout) != 0) {
    throw InputError(fmt::format("standard output: {}", std::strerror(errno)));
  }
}

void print_error(const std::string& text) { std::fputs(printable(text).c_str(), stderr); }

}  // namespace ktsim::cli
