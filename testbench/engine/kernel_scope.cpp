// Swaps SystemC's current kernel.
#include "testbench/engine/kernel_scope.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

/// The SystemC library refers to `sc_main`, though a program with a `main` never calls it. This one
/// is weak, so a platform's own takes its place.
extern "C" [[gnu::weak, gnu::visibility("default")]] int sc_main(int /*argc*/, char* /*argv*/[]) {
  return 0;
}

namespace ktsim {
namespace {

std::recursive_mutex systemc_globals;
/// This thread's `Active`s, and the kernel that the outermost has found.
thread_local int active_scopes = 0;
thread_local sc_core::sc_simcontext* outermost_kernel = nullptr;

bool has_thread(const std::vector<sc_core::sc_object*>& objects) {
  return std::ranges::any_of(objects, [](sc_core::sc_object* object) {
    const sc_core::sc_curr_proc_kind kind = sc_core::sc_process_handle(object).proc_kind();
    return kind == sc_core::SC_THREAD_PROC_ || kind == sc_core::SC_CTHREAD_PROC_ ||
           has_thread(object->get_child_objects());
  });
}

}  // namespace

KernelScope::Active::Active(sc_core::sc_simcontext* kernel)
    : turn_(systemc_globals),
      outer_(std::exchange(sc_core::sc_curr_simcontext, kernel)),
      outer_default_(std::exchange(sc_core::sc_default_global_context, kernel)) {
  if (active_scopes++ == 0) outermost_kernel = outer_;
}

KernelScope::Pause::Pause() {
  if (active_scopes == 0) return;
  kernel_ = std::exchange(sc_core::sc_curr_simcontext, outermost_kernel);
  sc_core::sc_default_global_context = outermost_kernel;
  for (int left = active_scopes; left > 0; --left) systemc_globals.unlock();
}

KernelScope::Pause::~Pause() {
  if (active_scopes == 0) return;
  for (int left = active_scopes; left > 0; --left) systemc_globals.lock();
  sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = kernel_;
}

KernelScope::Active::~Active() {
  --active_scopes;
  sc_core::sc_curr_simcontext = outer_;
  sc_core::sc_default_global_context = outer_default_;
}

void KernelScope::prepare_fork() { systemc_globals.lock(); }

void KernelScope::end_fork(bool in_child) {
  // The child's thread has another identity, so it cannot unlock what the parent's has locked.
  in_child ? static_cast<void>(std::construct_at(&systemc_globals)) : systemc_globals.unlock();
}

KernelScope::KernelScope() {
  const std::lock_guard turn(systemc_globals);
  // The library's static objects belong to the first kernel, which therefore has to stay alive.
  sc_core::sc_get_curr_simcontext();
  kernel_ = new sc_core::sc_simcontext;
}

KernelScope::~KernelScope() {
  const Active active(kernel_);
  // SystemC 3.0 frees its coroutine package before the threads that use it, so such a kernel has
  // to be left. The models have no thread, but a foreign unit or its convenience sockets may.
  if (SC_VERSION_MAJOR >= 3 && has_thread(sc_core::sc_get_top_level_objects(kernel_))) return;
  delete kernel_;
}

}  // namespace ktsim
