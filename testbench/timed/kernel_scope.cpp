// Swaps SystemC's current kernel.
#include "testbench/timed/kernel_scope.h"

#include <utility>

/// The SystemC library refers to `sc_main`, though a program with a `main` never calls it. This one
/// is weak, so a platform's own takes its place.
extern "C" [[gnu::weak, gnu::visibility("default")]] int sc_main(int /*argc*/, char* /*argv*/[]) {
  return 0;
}

namespace ktsim {
namespace {

std::recursive_mutex systemc_globals;

}  // namespace

KernelScope::Active::Active(sc_core::sc_simcontext* kernel)
    : turn_(systemc_globals),
      outer_(std::exchange(sc_core::sc_curr_simcontext, kernel)),
      outer_default_(std::exchange(sc_core::sc_default_global_context, kernel)) {}

KernelScope::Active::~Active() {
  sc_core::sc_curr_simcontext = outer_;
  sc_core::sc_default_global_context = outer_default_;
}

KernelScope::KernelScope() {
  const std::lock_guard turn(systemc_globals);
  // The library's static objects belong to the first kernel, which therefore has to stay alive.
  sc_core::sc_get_curr_simcontext();
  kernel_ = new sc_core::sc_simcontext;
}

KernelScope::~KernelScope() {
  const Active active(kernel_);
  delete kernel_;
}

}  // namespace ktsim
