// Installs and removes the signal handlers.
#include "testbench/cli/interrupts.h"

#include <csignal>

namespace ktsim::cli {
namespace {

volatile std::sig_atomic_t received_signal = 0;

void receive(int signal) { received_signal = signal; }

}  // namespace

InterruptGuard::InterruptGuard() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // What `nohup` or a shell has set to be ignored stays so.
    if (std::signal(signal, SIG_IGN) == SIG_IGN) continue;
    std::signal(signal, receive);
    caught_.push_back(signal);
  }
}

InterruptGuard::~InterruptGuard() {
  for (const int signal : caught_) std::signal(signal, SIG_DFL);
}

bool InterruptGuard::requested() { return received_signal != 0; }

void InterruptGuard::check() {
  if (requested()) throw Interrupted(received_signal);
}

void InterruptGuard::check_pipe() {
  if (received_signal == SIGPIPE) check();
}

}  // namespace ktsim::cli
