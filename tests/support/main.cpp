// The tests' entry point, under which a SystemC warning or error fails the test that caused it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <systemc>

// SystemC's library refers to this, though only its own main() would call it.
extern "C" [[gnu::visibility("default")]] int sc_main(int /*argc*/, char* /*argv*/[]) { return 0; }

namespace {

/// A test that expects a report catches the failure with `EXPECT_NONFATAL_FAILURE`.
void fail_on_report(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
  if (report.get_severity() == sc_core::SC_INFO) return;
  ADD_FAILURE() << "SystemC reports: " << report.what();
  sc_core::sc_report_handler::default_handler(report, actions & ~sc_core::SC_DISPLAY);
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  sc_core::sc_report_handler::set_handler(fail_on_report);
  return RUN_ALL_TESTS();
}
