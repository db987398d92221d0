// Machines with several clocks, and the cards by name.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "isa/agent/clock_dividers.h"
#include "testbench/engine/host_bus.h"
#include "testbench/input/machine_file.h"
#include "testbench/input/presets.h"
#include "testbench/server/governor.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

auto refuses_with(const char* text) { return testing::ThrowsMessage<InputError>(HasSubstr(text)); }

Capture on_card(Capture capture, const Rates& rates) {
  Machine& machine = capture.machine;
  machine.unit_crossings = machine.agent_crossings = true;
  machine.clock_mhz = rates[0];
  machine.cluster_clock_mhz = rates[1];
  machine.vector_clock_mhz = rates[2];
  machine.agent_clock_mhz = rates[3];
  machine.dram_clock_mhz = rates[4];
  return capture;
}

TEST(Clocks, NeverDrift) {
  using enum Domain;
  const Clocks clocks({100, 100, 100, 100, 300.1});
  for (const Cycles thousands : {Cycles{-3}, Cycles{1}, Cycles{1} << 40}) {
    EXPECT_EQ(clocks.during(kMesh, {1000 * thousands}, kDram).count, 3001 * thousands);
    EXPECT_EQ(clocks.during(kDram, {3001 * thousands - 1}, kMesh).count, 1000 * thousands - 1);
    EXPECT_EQ(clocks.not_before(kDram, {3001 * thousands - 1}, kMesh).count, 1000 * thousands);
  }
  EXPECT_EQ(clocks.next_together({1}, 5).count, 1000);
  EXPECT_FALSE(is_known(clocks.during(kDram, kNever, kMesh)));
}

TEST(Clocks, AWordCrossesAtTheReadersSecondEdgeThatIsStrictlyLater) {
  using enum Domain;
  const Clocks clocks({300, 200, 300, 300, 300});
  EXPECT_EQ(clocks.crossed(kMesh, {10}, kAgent, 3).count, 13);
  // Written at 10 ns, on an edge of both; and at 13.3 ns.
  EXPECT_EQ(clocks.crossed(kMesh, {2}, kCluster, 3).count, 4);
  EXPECT_EQ(clocks.crossed(kMesh, {3}, kCluster, 3).count, 4);
  EXPECT_EQ(clocks.crossed(kMesh, {4}, kCluster, 3).count, 5);
}

TEST(ClockDomains, SoundProgramsGiveTheirBytesAtAnyRatesAndUnderAnyTrace) {
  std::mt19937 random(1);
  const Sandbox sandbox;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Rates rates;
    for (double& rate : rates) rate = 100 + 20.0 * static_cast<double>(random() % 16);
    Capture capture = on_card(random_program(seed), rates);
    capture.machine.async_fifo_latency = 1 + static_cast<int>(seed % 4);
    const Replay timed = run(capture);
    EXPECT_EQ(timed.report.outcome(), Outcome::kOk) << seed;
    EXPECT_TRUE(same_bytes(timed.bytes, run(capture, {.timing = Timing::kFast}).bytes)) << seed;
    if (seed > 2) continue;
    const Replay traced = run(capture, {.traces = {sandbox.path("a.fst"), sandbox.path("a.json"),
                                                   sandbox.path("a.html"), sandbox.path("a.txt")}});
    EXPECT_EQ(traced.report.cycles(), timed.report.cycles());
  }
}

TEST(ClockDomains, AnInstructionOvertakesAResponseThatWaitsForTheCrossing) {
  // The agent is so much quicker than the mesh that its crossing stays full. Each FILL then still
  // waits behind no more than the FIFO holds.
  Program program;
  const Address from = program.random_entries(64);
  for (int fills = 0; fills < 20; ++fills) program.send(kCluster, fill(Side::kA, from, 64));
  Capture capture = on_card(program.capture(), {10, 0, 0, 1000, 1000});
  capture.machine.host_access_cycles = 400;
  Cycle dispatched;
  Cycles longest = 0;
  run(capture, {.observe = [&](EventStream& events) {
        events.subscribe<Dispatched>([&](const Dispatched& event) { dispatched = event.cycle; });
        events.subscribe<FlitMoved>([&](const FlitMoved& event) {
          if (event.link.from.kind == NodeKind::kMemoryPort &&
              event.flit.header.type == FlitType::kInstruction)
            longest = std::max(longest, event.cycle - dispatched);
        });
      }});
  EXPECT_GT(longest, 16);
  EXPECT_LE(longest, 17 + 3);
}

TEST(ClockDomains, OnlyTheRatiosCount) {
  const Capture capture = recording("linear_swish");
  const Report slow = run(on_card(capture, {120, 100, 150, 75, 200})).report;
  const Report quick = run(on_card(capture, {240, 200, 300, 150, 400})).report;
  EXPECT_EQ(slow.cycles(), quick.cycles());
  EXPECT_DOUBLE_EQ(slow.seconds(), 2 * quick.seconds());
  for (const UnitProfile& unit : slow.profile.value_or(Profile{}).units)
    EXPECT_GT(unit.instructions, 0);
}

TEST(ClockDomains, ARaceInAQuickClusterIsFoundAtItsCycleOfTheMesh) {
  const Report report =
      run(on_card(load_capture(example("single_buffered")), {100, 110, 100, 100, 300})).report;
  ASSERT_EQ(report.verdict(), Verdict::kWrong);
  EXPECT_EQ(report.hazards[0].hazard, Hazard::kFillOverLiveSweep);
  EXPECT_LT(report.hazards[0].cycle, report.cycles());
}

TEST(ClockDomains, ARateOfItsOwnNeedsACrossing) {
  EXPECT_THAT([] { Context({.vector_clock_mhz = 200}); }, refuses_with("unit_crossings=true"));
  EXPECT_THAT([] { Context({.agent_clock_mhz = 200}); }, refuses_with("agent_crossings=true"));
}

TEST(Cards, ANameGivesTheWholeCardAndSurvivesAFile) {
  const Machine v7 = load_machine("v7", {});
  EXPECT_EQ(v7.rates(), (Rates{100, 100, 100, 100, 300}));
  EXPECT_EQ(preset_name(v7.map_of(1)), "2x2_6c2v");
  EXPECT_EQ(preset_name(Context(v7, Numerics::kRtl, 1, 1).machine().map_of(3)), "2x2_8c2v");
  const Sandbox sandbox;
  sandbox.write("v7.json", sandbox.ktsim({"machine", "--machine", "v7"}).out);
  EXPECT_EQ(load_machine(sandbox.path("v7.json"), {}), v7);
  for (const char* name : {"v6.5", "v6.7", "v7"})
    EXPECT_EQ(card_name(load_machine(name, {})), name);

  const Machine top = load_machine("ktpu_min_1m_l2_pump", {});
  EXPECT_TRUE(top.unit_crossings && top.agent_crossings && top.agent_l2 && !top.unit_l2);
  EXPECT_TRUE(load_machine("ktpu_ship_2x2_6c2v_1m", {}).unit_l2);
}

TEST(Cards, ABoardGivesItsCardAndRefusesAnother) {
  const Sandbox sandbox;
  sandbox.write("board.json", R"({"design": "multimesh_v67", "wizard_outputs": {},
      "idle_profile": "low", "profiles": {"low": {"noc": 100, "mat2x": 200, "vec": 100, "mag": 100}},
      "ctrl_base": "0x800000", "ctrl_stride": "0x10000", "mem_window_shift": 40})");
  const Machine card = load_machine(sandbox.path("board.json"), {});
  EXPECT_EQ(card, load_machine("v6.7", {}));
  EXPECT_EQ(load_windows(sandbox.path("board.json"), card).control_base, 0x80'0000U);
  EXPECT_THAT([&] { load_windows(sandbox.path("board.json"), load_machine("v7", {})); },
              refuses_with("give the machine as v6.7"));
}

TEST(Cards, ADriverFindsOneWithOrWithoutItsBoardFile) {
  const Machine machine = load_machine("v6.5", {});
  Card card(machine, {{.timing = Timing::kFast}});
  HostBus bus(card, windows_of(machine));
  EXPECT_EQ(bus.read64(0x83'0010) & 0xFFFF, 288U);
  EXPECT_EQ(bus.read64(0x4'0083'0010) & 0xFFFF, 288U);
  bus.write64(0x83'0010, 7);
  EXPECT_EQ(bus.read64(0x83'0010), 7U);
}

TEST(Cards, AProfileChangesTheCyclesAsTheKeysDoAndIsRecorded) {
  const Capture low = on_card(recording("matmul_32x128x32"), {100, 0, 0, 0, 300});
  const Capture mid = on_card(low, {200, 0, 0, 0, 300});
  const Sandbox sandbox;
  Card card(low.machine, {{}, sandbox.path("job")});
  Governor governor(card);
  const Governor::Time start;
  const auto work = [&] {
    governor.prepare(0);
    card.run(low);
    return card.report().rounds.back().cycles;
  };
  EXPECT_EQ(work(), run(low).report.cycles());
  const std::uint64_t token = governor.begin(1, {0}, "mid");
  governor.tick(start + 2 * Governor::kIdleTime);
  EXPECT_EQ(governor.clocks()["0"]["mat2x"], 400);
  EXPECT_EQ(work(), run(mid).report.cycles());
  governor.end(token, start);
  governor.tick(start + Governor::kIdleTime);
  EXPECT_EQ(work(), run(low).report.cycles());
  EXPECT_THAT([&] { governor.begin(1, {0}, "turbo"); }, refuses_with("no profile 'turbo'"));

  const Report report = card.close();
  EXPECT_DOUBLE_EQ(report.seconds(), 2 * run(low).report.seconds() + run(mid).report.seconds());
  EXPECT_EQ(run(load_capture(sandbox.path("job"))).report.seconds(), report.seconds());
}

TEST(Cards, OneTraceHoldsAllMeshesWithTheMoverAndTheLinks) {
  const Sandbox sandbox;
  run(load_capture(example("card/link_mover_doorbell")),
      {.traces = {sandbox.path("a.vcd"), sandbox.path("a.json"), sandbox.path("a.txt")}});
  EXPECT_EQ(sandbox.shell("ls").out, "a.json\na.mesh1.txt\na.txt\na.vcd\na.vcd.gtkw\n");
  for (const char* name : {"accelerator1", "mover", "link_up"})
    EXPECT_THAT(sandbox.read("a.vcd"), HasSubstr(name));
  const auto trace = nlohmann::json::parse(sandbox.read("a.json"));
  std::set<std::string> names;
  for (const auto& event : trace["traceEvents"]) {
    names.insert(event["name"].get<std::string>());
    if (event["ph"] == "M") names.insert(event["args"].value("name", ""));
  }
  EXPECT_THAT(names, testing::IsSupersetOf(
                         {"mesh 0: machine", "mover", "copy", "link up", "word", "doorbell"}));
}

}  // namespace
}  // namespace ktsim::test
