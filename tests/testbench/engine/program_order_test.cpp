// Holds the order that races are judged against to the one in which the fast mode runs.
#include "isa/cluster/program_order.h"

#include <gtest/gtest.h>

#include "tests/support/program.h"
#include "tests/support/random_program.h"

namespace ktsim::test {
namespace {

TEST(ProgramOrder, IsTheOrderInWhichTheFastModeRetires) {
  int overtaken = 0;
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    const Capture capture =
        random_program(seed, seed % 2 == 0 ? Care::kReckless : Care::kHazardFree);
    ProgramOrder order(capture.machine.map);
    std::map<NodeId, Origin> running;
    std::vector<Origin> retired;
    const auto observe = [&](EventStream& events) {
      events.subscribe<Dispatched>(
          [&](const auto& event) { order.dispatched(event.flit.origin, event.flit.payload); });
      events.subscribe<InstructionBegan>(
          [&](const auto& event) { running[event.node] = event.origin; });
      events.subscribe<InstructionEnded>(
          [&](const auto& event) { retired.push_back(running[event.node]); });
    };
    run(capture, {.timing = Timing::kFast, .hazards = {.check = false}, .observe = observe});
    // A fused DRAIN stands where its GEMM does.
    std::erase_if(retired, [&](const Origin& origin) { return order.maker(origin) != origin; });
    for (std::size_t index = 1; index < retired.size(); ++index) {
      ASSERT_TRUE(order.precedes(retired[index - 1], retired[index]))
          << "seed " << seed << ", instruction " << retired[index].instruction;
      overtaken += retired[index] < retired[index - 1] ? 1 : 0;
    }
  }
  EXPECT_GT(overtaken, 0) << "no FILL has waited for a shared fetch";
}

}  // namespace
}  // namespace ktsim::test
