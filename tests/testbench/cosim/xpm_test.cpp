// The stand-ins for Xilinx's macros, measured under Icarus.
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

CommandResult measure(const std::string& parameter) {
  return Sandbox().shell(std::string(kInSource) + "iverilog -g2012 -o bench -Pxpm_bench." +
                         parameter +
                         R"( "$source"/tests/testbench/cosim/xpm_bench.sv)"
                         R"( "$source"/testbench/rtl/xpm/*.sv && vvp -n bench)");
}

TEST(Xpm, FifosHaveTheirLatencyAndCapacity) {
  const CommandResult result = measure("LATENCY=0");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(
      lines_of(result.out),
      testing::IsSupersetOf({"sync: latency 3, holds 18, frees in 1, empties in 18",
                             "async: latency 3, holds 17, frees in 3, empties in 17",
                             "slow async: latency 5, holds 17, frees in 5, empties in 17"}));
}

TEST(Xpm, ARamGivesTheOldWordInTheCycleOfAWrite) {
  EXPECT_THAT(measure("LATENCY=0").out, HasSubstr("reads 01020202, and 0 when disabled"));
  EXPECT_THAT(measure("LATENCY=1").out, HasSubstr("reads 00010202, and 2 when disabled"));
  EXPECT_THAT(measure("LATENCY=2").out, HasSubstr("reads 00000102, and 2 when disabled"));
}

TEST(Xpm, ATwoPortRamWritesBytesAndHasEachWriteMode) {
  EXPECT_THAT(lines_of(measure("LATENCY=0").out),
              testing::IsSupersetOf({"no_change gives 0000, and port B 2211 then 2233",
                                     "read_first gives 2211, and port B 2211 then 2233",
                                     "write_first gives 2233, and port B 2211 then 2233"}));
}

TEST(Xpm, UnsupportedParametersAreRefusedByName) {
  for (const auto& [parameter, message] :
       {std::pair{"LATENCY=3", "needs a READ_LATENCY_B of 0, 1 or 2"},
        std::pair{R"(READ_MODE='"std"')", "needs READ_MODE fwft"}}) {
    const CommandResult result = measure(parameter);
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.out, HasSubstr(message));
  }
}

TEST(Xpm, VerilatorHasNoWarning) {
  const CommandResult result = Sandbox().shell(
      std::string(kInSource) +
      R"(verilator --lint-only -Wall -Wno-MULTITOP "$source"/testbench/rtl/xpm/*.sv)");
  EXPECT_EQ(result.status, 0) << result.err;
}

}  // namespace
}  // namespace ktsim::test
