// The exit status for each kind of failure.
#include <csignal>
#include <new>

#include "isa/base/error.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"

namespace ktsim::cli {

int exit_status_of(const std::function<int()>& command) {
  // A write past a limit on file size then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return command();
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

}  // namespace ktsim::cli
