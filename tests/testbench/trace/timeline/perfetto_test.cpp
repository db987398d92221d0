// The Perfetto trace, read back and held against the report.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "isa/base/error.h"
#include "isa/machine/instruction_text.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Json = nlohmann::json;

struct Event {
  std::string phase;
  std::string group;
  std::string track;
  std::string category;
  std::string name;
  std::int64_t begin = 0;  ///< In nanoseconds.
  std::int64_t end = 0;
  int id = 0;
  Json args;
};

struct Traced {
  Report report;
  std::vector<Event> events;

  [[nodiscard]] std::vector<Event> of(std::string_view category) const {
    std::vector<Event> found;
    std::ranges::copy_if(events, std::back_inserter(found),
                         [&](const Event& event) { return event.category == category; });
    return found;
  }
};

Traced traced(const Capture& capture, RunOptions options = {}) {
  const Sandbox sandbox;
  options.traces = {sandbox.path("run.json")};
  Traced result{run(capture, options).report, {}};
  const Json file = Json::parse(sandbox.read("run.json"));
  std::map<int, std::string> groups;
  std::map<int, std::string> tracks;
  for (const Json& json : file.at("traceEvents")) {
    const std::string phase = json.at("ph");
    const std::string name = json.at("name");
    if (name == "process_name") groups[json.at("pid")] = json.at("args").at("name");
    if (name == "thread_name") tracks[json.at("tid")] = json.at("args").at("name");
    if (phase == "M") continue;
    const std::int64_t begin = std::llround(1000 * json.at("ts").get<double>());
    result.events.push_back({phase, groups.at(json.at("pid")),
                             phase == "C" ? name : tracks.at(json.at("tid")),
                             json.value("cat", "counter"), name, begin,
                             begin + std::llround(1000 * json.value("dur", 0.0)),
                             json.value("id", 0), json.value("args", Json())});
  }
  return result;
}

/// No two slices of a track overlap, and each flow runs forwards from one slice to another.
void expect_well_formed(const Traced& trace) {
  std::map<std::pair<std::string, std::string>, std::map<std::int64_t, std::int64_t>> tracks;
  for (const Event& event : trace.events) {
    if (event.phase != "X") continue;
    auto& slices = tracks[{event.group, event.track}];
    ASSERT_LT(event.begin, event.end);
    ASSERT_TRUE(slices.emplace(event.begin, event.end).second) << event.track;
  }
  for (const auto& [track, slices] : tracks) {
    std::int64_t free = 0;
    for (const auto& [begin, end] : slices) {
      ASSERT_LE(std::exchange(free, end), begin) << track.first << ", " << track.second;
    }
  }
  std::map<int, std::vector<Event>> flows;
  for (const Event& event : trace.of("flow")) {
    flows[event.id].push_back(event);
    const auto& slices = tracks[{event.group, event.track}];
    const auto after = slices.upper_bound(event.begin);
    ASSERT_TRUE(after != slices.begin() && event.begin < std::prev(after)->second) << event.id;
  }
  for (const auto& [id, ends] : flows) {
    ASSERT_EQ(ends.size(), 2U);
    EXPECT_EQ(ends[0].phase + ends[1].phase, "sf");
    EXPECT_LT(ends[0].begin, ends[1].begin);
  }
}

void expect_agreement(const Traced& trace) {
  std::map<std::string, UnitProfile> found;
  for (const Event& event : trace.of("instruction")) ++found[event.group].instructions;
  for (const Event& event : trace.of("busy")) {
    found[event.group][Use::kBusy] += event.args.at("cycles").get<Cycles>();
  }
  for (const Event& event : trace.of("stall")) {
    const Cycles stalled = event.args.at("stalled");
    found[event.group][Use::kBusy] += event.args.at("cycles").get<Cycles>() - stalled;
    for (const Use cause : kStalls) {
      if (event.name == to_string(cause)) found[event.group][cause] += stalled;
    }
  }
  for (UnitProfile unit : trace.report.profile->units) {
    const std::string name = node_text(trace.report.machine.map, unit.node);
    unit[Use::kIdle] = 0;
    EXPECT_EQ(found[name].instructions, unit.instructions) << name;
    EXPECT_EQ(found[name].cycles, unit.cycles) << name;
  }
  const std::vector<Event> rounds = trace.of("round");
  ASSERT_EQ(rounds.size(), trace.report.rounds.size());
  for (std::size_t round = 0; round < rounds.size(); ++round) {
    EXPECT_EQ(rounds[round].args.at("cycles").get<Cycles>(), trace.report.rounds[round].cycles);
  }
}

TEST(Perfetto, EveryRecordingIsWellFormedAndAgreesWithItsReport) {
  for (const Recording& each : recordings()) {
    SCOPED_TRACE(each.name);
    const Traced trace = traced(load_capture(each.directory));
    expect_well_formed(trace);
    expect_agreement(trace);
  }
}

TEST(Perfetto, ShowsStallsForCredit) {
  Program program;
  program.seed_credit(1);
  for (int count = 0; count < 10; ++count) program.send(kCore, VectorCommand{});
  const Traced trace = traced(program.capture());
  EXPECT_THAT(trace.of("stall"), Contains(testing::Field(&Event::name, "credit")));
  EXPECT_FALSE(trace.of("starved").empty());
  expect_well_formed(trace);
  expect_agreement(trace);
}

Program saturating_matmul() {
  Program program;
  const Address large = program.constant_fp16(kFp16EntryWords, 0x6000);
  program.send(kCluster, {fill(Side::kA, large, 1), fill(Side::kB, large, 1), gemm(1, 1, 1),
                          drain(program.output(1), 1)});
  return program;
}

std::vector<std::string> flow_ends(const Traced& trace) {
  std::vector<std::string> ends;
  for (const Event& event : trace.of("flow")) ends.push_back(event.track);
  return ends;
}

TEST(Perfetto, ArrowsLeadFromRequestsToRepliesAndFromDrainsToReceivers) {
  EXPECT_THAT(flow_ends(traced(saturating_matmul().capture())),
              ElementsAre("requests", "fill from (0,1)", "requests", "fill from (0,1)", "drain",
                          "writes from (1,1)"));
  const std::vector<Event> flows = traced(recording("mat_peer_accumulate")).of("flow");
  EXPECT_TRUE(std::ranges::any_of(flows, [](const Event& end) {
    return end.name == "drain" && end.phase == "f" && end.group.starts_with("cluster");
  }));
}

TEST(Perfetto, TimesFollowTheMachinesClock) {
  Program program = saturating_matmul();
  program.machine().clock_mhz = 125;
  const Traced trace = traced(program.capture());
  const std::int64_t start = trace.of("round").at(0).begin;
  ASSERT_EQ(trace.of("instruction").size(), 4U);
  for (const Event& event : trace.of("instruction")) {
    EXPECT_EQ(event.begin - start, 8 * event.args.at("cycle").get<Cycles>());
    EXPECT_EQ(event.end - event.begin, 8 * event.args.at("cycles").get<Cycles>());
  }
}

TEST(Perfetto, MarksSaturationAndHazards) {
  EXPECT_EQ(traced(saturating_matmul().capture()).of("saturation").size(), 1U);
  const Traced trace = traced(load_capture(example("single_buffered")));
  const Event marker = trace.of("finding").at(0);
  EXPECT_EQ(marker.name, "error[fill-over-live-sweep]");
  EXPECT_EQ(marker.args.at("cycle").get<Cycles>(), trace.report.hazards.at(0).cycle);
  const Finding& finding = trace.report.hazards.at(0);
  EXPECT_EQ(marker.args.at("text").get<std::string>(),
            finding.message + "\n" + names_text(trace.report, finding.op));
}

TEST(Perfetto, ALinksCounterAddsUpToItsFlits) {
  const Traced trace = traced(recording("matmul_32x128x32"));
  for (const LinkProfile& link : trace.report.profile->links) {
    double flits = 0;
    double share = 0;
    std::int64_t since = 0;
    for (const Event& sample : trace.of("counter")) {
      if (sample.group != to_string(link.link.from) ||
          !sample.name.ends_with(to_string(link.link.to)))
        continue;
      const auto nanoseconds =
          static_cast<double>(sample.begin - std::exchange(since, sample.begin));
      flits += share * nanoseconds * trace.report.machine.clock_mhz / 1000;
      share = sample.args.at("%").get<double>() / 100;
    }
    const auto expected = static_cast<double>(link.flits);
    EXPECT_NEAR(flits, expected, 0.03 * expected) << link.link.index;
  }
}

TEST(Perfetto, FiltersKeepOnlyTheirNodesAndGroups) {
  const Capture capture = recording("all_units_at_once");
  RunOptions options;
  options.trace_filter.nodes = {kCluster};
  options.trace_filter.groups = SignalFilter::bit(SignalGroup::kUnits);
  const Traced trace = traced(capture, options);
  std::set<std::string> groups;
  for (const Event& event : trace.events) {
    groups.insert(event.category == "round" ? "rounds" : event.group);
    EXPECT_NE(event.category, "counter");
  }
  EXPECT_THAT(groups, ElementsAre("cluster (1,1)", "machine", "rounds"));
  expect_well_formed(trace);
}

TEST(Perfetto, SlicesAreCutToTheRoundsAndCyclesAskedFor) {
  Program program;
  for (int round = 0; round < 3; ++round) {
    program.send(kCluster, fill(Side::kA, program.random_entries(16), 16)).end_round();
  }
  RunOptions options;
  options.trace_filter.rounds = {1, 1};
  options.trace_filter.cycles = {100, 299};
  const Traced trace = traced(program.capture(), options);
  ASSERT_EQ(trace.of("instruction").size(), 1U);
  const Event shown = trace.of("instruction").at(0);
  EXPECT_EQ(shown.args.at("round").get<int>(), 1);
  const Event whole = traced(program.capture(), {}).of("instruction").at(1);
  for (const char* key : {"cycle", "cycles"}) EXPECT_EQ(shown.args.at(key), whole.args.at(key));
  EXPECT_EQ(shown.args.at("cut"), true);
  EXPECT_LT(shown.end - shown.begin, whole.end - whole.begin);
  for (const Event& event : trace.events) {
    EXPECT_TRUE(shown.begin <= event.begin && event.end <= shown.end) << event.name;
  }
  expect_well_formed(trace);
}

TEST(Perfetto, ARunThatIsStoppedLeavesAWholeFile) {
  Program program;
  const Address entries = program.random_entries(128);
  for (int count = 0; count < 30; ++count) program.send(kCluster, fill(Side::kA, entries, 128));
  RunOptions options;
  bool began = false;
  options.observe = [&](EventStream& events) {
    events.subscribe<InstructionBegan>([&](const InstructionBegan&) { began = true; });
  };
  options.should_stop = [&] { return began; };
  const Traced trace = traced(program.capture(), options);
  ASSERT_TRUE(trace.report.stopped);
  EXPECT_THAT(trace.of("instruction").back().args.at("text").get<std::string>(),
              HasSubstr("unfinished"));
  EXPECT_EQ(trace.of("instruction").back().end, trace.of("round").at(0).end);
  expect_well_formed(trace);
}

TEST(Timelines, ChangeNoByteAndNoCycle) {
  const Sandbox sandbox;
  const Capture capture = recording("all_units_at_once");
  const Replay plain = run(capture);
  const Replay watched = run(capture, {.traces = {sandbox.path("a.json"), sandbox.path("a.html")}});
  EXPECT_EQ(watched.bytes, plain.bytes);
  EXPECT_EQ(to_json_text(watched.report), to_json_text(plain.report));
}

TEST(Timelines, NeedTheTimedMode) {
  const Sandbox sandbox;
  for (const char* name : {"a.json", "a.html"}) {
    const RunOptions options{.timing = Timing::kFast, .traces = {sandbox.path(name)}};
    EXPECT_THROW(run(saturating_matmul(), options), InputError);
  }
}

}  // namespace
}  // namespace ktsim::test
