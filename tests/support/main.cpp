// The tests' entry point, under which a SystemC warning or error fails the test that caused it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <pthread.h>
#include <sysc/kernel/sc_cor.h>

#include <systemc>

#include "testbench/engine/kernel_scope.h"

// SystemC's library refers to this, though only its own main() would call it.
extern "C" [[gnu::visibility("default")]] int sc_main(int /*argc*/, char* /*argv*/[]) { return 0; }

namespace {

/// A test that expects a report catches the failure with `EXPECT_NONFATAL_FAILURE`.
void fail_on_report(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
  if (report.get_severity() == sc_core::SC_INFO) return;
  ADD_FAILURE() << "SystemC reports: " << report.what();
  sc_core::sc_report_handler::default_handler(report, actions & ~sc_core::SC_DISPLAY);
}

/// When a thread yields, SystemC 2.3.4 tells AddressSanitizer of the main stack, whose bounds it
/// has never set. An exception would then leave false poison behind. Its header for them is not
/// installed.
void tell_systemc_of_the_stack() {
#if defined(KTSIM_SANITIZE) && SC_VERSION_MAJOR == 2 && SC_VERSION_PATCH == 4
  struct Coroutine {
    void* virtual_functions;
    std::size_t stack_size;
    void* stack;
  };
  const ktsim::KernelScope kernel;
  const ktsim::KernelScope::Active active(kernel);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  auto* main =
      reinterpret_cast<Coroutine*>(sc_core::sc_get_curr_simcontext()->cor_pkg()->get_main());
  pthread_attr_t own;
  pthread_getattr_np(pthread_self(), &own);
  pthread_attr_getstack(&own, &main->stack, &main->stack_size);
  pthread_attr_destroy(&own);
#endif
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  tell_systemc_of_the_stack();
  sc_core::sc_report_handler::set_handler(fail_on_report);
  return RUN_ALL_TESTS();
}
