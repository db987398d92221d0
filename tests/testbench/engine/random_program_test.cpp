// Random programs: without hazards their bytes depend on neither the mode nor the machine's timing.
#include "tests/support/random_program.h"

#include <gtest/gtest.h>

#include <set>

#include "isa/vector/sequencer.h"
#include "tests/support/program.h"
#include "tests/support/same_bytes.h"

namespace ktsim::test {
namespace {

struct Variant {
  const char* name;
  void (*change)(Machine&);
  Numerics numerics = Numerics::kRtl;

  friend std::ostream& operator<<(std::ostream& stream, const Variant& variant) {
    return stream << variant.name;
  }
};

void shrink_queues(Machine& machine) {
  // Where instructions queue behind requests for another port, the ports' shared path for read
  // data closes a circle of waits once the routers are full.
  const bool ports_in_line = machine.map.memory_ports().back().x == machine.map.agent().x;
  machine.router_queue_depth = ports_in_line ? 2 : 64;
  // A shared fetch that fills a follower's queue shuts out the FILL that would take it.
  machine.receive_queue_depth = machine.map.units().size() > 2 ? kRandomSharedWords : 2;
  machine.signal_queue_depth = machine.dispatch_queue_depth = 2;
  machine.instruction_queue_depth = kRandomQueueDepth;
  machine.drain_queue_depth = 24;
  machine.memory_queue_depth = 5;
  // With fewer than a port has senders, a descriptor could block the data of the others for good.
  machine.write_slots = static_cast<int>(machine.map.units().size());
}

void set_fifo_latency(Machine& machine, int cycles) {
  machine.fifo_latency = machine.async_fifo_latency = cycles;
}

void set_dram_latency(Machine& machine, int cycles) {
  machine.dram_read_latency = machine.dram_write_latency = cycles;
}

constexpr auto kVariants = std::to_array<Variant>({
    {"default", [](Machine&) {}},
    {"reference", [](Machine&) {}, Numerics::kReference},
    {"pumped", [](Machine& m) { m.pumped = true; }},
    {"pumped_reference", [](Machine& m) { m.pumped = true; }, Numerics::kReference},
    {"no_errata", [](Machine& m) { m.errata = Errata::none(); }},
    {"l1_interlock", [](Machine& m) { m.l1_interlock = true; }},
    {"tiny_queues", shrink_queues},
    {"tiny_queues_reference", shrink_queues, Numerics::kReference},
    {"fifo_latency_1", [](Machine& m) { set_fifo_latency(m, 1); }},
    {"fifo_latency_2", [](Machine& m) { set_fifo_latency(m, 2); }},
    {"fifo_latency_6", [](Machine& m) { set_fifo_latency(m, 6); }},
    {"dram_latency_1", [](Machine& m) { set_dram_latency(m, 1); }},
    {"dram_latency_300", [](Machine& m) { set_dram_latency(m, 300); }},
    {"quick_host", [](Machine& m) { m.host_access_cycles = 3; }},
    {"shaken", [](Machine& m) { m.shake_seed = 7; }},
    {"shaken_tiny_queues",
     [](Machine& m) {
       shrink_queues(m);
       m.shake_seed = 11;
     }},
    {"tiny_queues_of_latency_1",
     [](Machine& m) {
       shrink_queues(m);
       set_fifo_latency(m, 1);
     }},
});

class HazardFree : public testing::TestWithParam<Variant> {};

TEST_P(HazardFree, GivesTheSameBytesInBothModes) {
  const Numerics numerics = GetParam().numerics;
  for (std::uint64_t seed = 0; seed < seeds_of(60); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Capture capture = random_program(seed);
    GetParam().change(capture.machine);
    const Replay fast = run(capture, {.timing = Timing::kFast, .numerics = numerics});
    const Replay timed = run(capture, {.numerics = numerics});
    ASSERT_EQ(fast.report.outcome(), Outcome::kOk) << problems_text(fast.report);
    ASSERT_EQ(timed.report.outcome(), Outcome::kOk) << problems_text(timed.report);
    ASSERT_TRUE(same_bytes(timed.bytes, fast.bytes));
    ASSERT_EQ(timed.report.saturated, fast.report.saturated);
  }
}

INSTANTIATE_TEST_SUITE_P(Machines, HazardFree, testing::ValuesIn(kVariants),
                         [](const auto& test) { return std::string(test.param.name); });

TEST(RandomProgram, UsesEveryVectorOpcodeAndGivesMostlyOrdinaryNumbers) {
  std::set<VectorOp> seen;
  const auto observe = [&](EventStream& events) {
    events.subscribe<KernelStepBegan>(
        [&](const KernelStepBegan& event) { seen.insert(event.step.instruction.op); });
  };
  std::size_t values = 0;
  std::size_t ordinary = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Replay replay = run(random_program(seed), {.timing = Timing::kFast, .observe = observe});
    for (const std::uint16_t bits : replay.fp16()) {
      ++values;
      if ((bits & 0x7FFF) != 0 && (bits & 0x7FFF) < 0x7BFF) ++ordinary;
    }
  }
  EXPECT_EQ(seen.size(), 32U);
  EXPECT_GT(ordinary, values * 3 / 4);
}

TEST(RandomProgram, RecklessOnesMostlyEndAndOftenTurnOnTiming) {
  constexpr int kPrograms = 60;
  int ended = 0;
  int differ = 0;
  for (std::uint64_t seed = 0; seed < kPrograms; ++seed) {
    const Capture capture = random_program(seed, Care::kReckless);
    const Replay timed = run(capture);
    if (timed.report.outcome() == Outcome::kHang) continue;
    ++ended;
    if (timed.bytes != run(capture, {.timing = Timing::kFast}).bytes) ++differ;
  }
  EXPECT_GT(ended, kPrograms * 3 / 4);
  EXPECT_GT(differ, kPrograms / 4);
}

TEST(RandomProgram, AShakenRunRepeatsWithItsSeedAndNotWithAnother) {
  Capture capture = random_program(2);
  const Cycles calm = run(capture).report.cycles();
  capture.machine.shake_seed = 1;
  const Cycles shaken = run(capture).report.cycles();
  EXPECT_GT(shaken, calm);
  EXPECT_EQ(run(capture).report.cycles(), shaken);
  capture.machine.shake_seed = 2;
  EXPECT_NE(run(capture).report.cycles(), shaken);
}

}  // namespace
}  // namespace ktsim::test
