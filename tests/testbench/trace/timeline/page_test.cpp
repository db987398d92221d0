// The HTML trace, opened and used in headless Chromium.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "testbench/assembly/assembler.h"
#include "testbench/engine/simulation.h"
#include "testbench/host/driver.h"
#include "testbench/trace/timeline/html_page.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Facts = std::map<std::string, std::string>;

/// Opens a page with `probe.js` in it, and returns what one of its scenarios found.
Facts browse(std::string page, std::string_view scenario) {
  const Sandbox sandbox;
  const auto probe =
      std::filesystem::path(KTSIM_SOURCE_DIR) / "tests/testbench/trace/timeline/probe.js";
  page.insert(page.find("<body>"),
              fmt::format("<script>{}probe({});</script>", read_text(probe), scenario));
  sandbox.write("page.html", page);
  // Chromium refuses to start its sandbox as root.
  const std::string command = fmt::format(
      "cd '{}' && timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run "
      "--disable-background-networking --disable-component-update --disable-sync {} "
      "--user-data-dir=profile --window-size=1280,900 --virtual-time-budget=2000 "
      "--dump-dom page.html >dom 2>log",
      sandbox.path().string(), geteuid() == 0 ? "--no-sandbox" : "");
  EXPECT_EQ(std::system(command.c_str()), 0) << "`scripts/setup test` installs Chromium.\n"
                                             << sandbox.read("log");
  Facts facts;
  for (const std::string& line : lines_of(sandbox.read("dom"))) {
    const std::size_t equals = line.find('=');
    if (line.starts_with("@")) facts[line.substr(1, equals - 1)] = line.substr(equals + 1);
  }
  EXPECT_EQ(facts["errors"], "none");
  EXPECT_EQ(facts["fetched"], "0");
  return facts;
}

std::string as_hex(std::string_view text) {
  std::string hex;
  for (const char c : text) hex += fmt::format("{:02x}", static_cast<unsigned char>(c));
  return hex;
}

TEST(HtmlPage, ShowsARunAndFollowsTheUser) {
  const Sandbox sandbox;
  const Report report =
      run(load_capture(example("single_buffered")), {.traces = {sandbox.path("run.html")}}).report;
  Facts facts = browse(sandbox.read("run.html"), "useThePage");
  EXPECT_EQ(facts["bottleneck"], bottleneck_text(report));
  EXPECT_EQ(facts["links"], std::to_string(report.profile->links.size()));
  EXPECT_THAT(facts["banks"], HasSubstr("A, bank 0"));
  EXPECT_GT(std::stoi(facts["colours"]), 5);

  EXPECT_EQ(facts["whole"], fmt::format("0 {}", report.cycles()));
  const Cycles cycle = report.hazards.at(0).cycle.value();
  EXPECT_EQ(facts["hazard"], fmt::format("{} {}", cycle - 1500, cycle + 1500));
  EXPECT_THAT(facts["tip"], HasSubstr("FILL addr="));
  EXPECT_EQ(facts["zoomed"], fmt::format("{} {}", cycle - 750, cycle + 750));
  EXPECT_EQ(facts["panned"], fmt::format("{} {}", cycle - 450, cycle + 1050));
  EXPECT_EQ(facts["wheel"], "nearer");
  EXPECT_EQ(facts["reset"], facts["whole"]);
}

TEST(HtmlPage, ItsBankMapHasTipsAtAnyZoom) {
  const Sandbox sandbox;
  run(load_capture(example("double_buffered")), {.traces = {sandbox.path("run.html")}});
  Facts facts = browse(sandbox.read("run.html"), "exploreTheBanks");
  EXPECT_THAT(facts["entry"], testing::ContainsRegex("A, bank 0, entr.* round 0, from cycle"));
  EXPECT_THAT(facts["ram"], testing::ContainsRegex("RAM 0: [0-9]+% of one port"));
  EXPECT_EQ(facts["zoom"], "2");
  EXPECT_EQ(facts["zoomed"], facts["entry"]);
}

TEST(HtmlPage, ShowsTheVerdictOfTheWholeRun) {
  const auto shown = [](const Capture& capture, RunOptions options = {}) {
    const Sandbox sandbox;
    options.traces = {sandbox.path("run.html")};
    const Report report = run(capture, options).report;
    Facts facts = browse(sandbox.read("run.html"), "readTheVerdict");
    EXPECT_THAT(facts["verdict"], testing::StartsWith(std::string(to_string(report.verdict()))));
    EXPECT_EQ(facts["cause"], cause_text(report));
    EXPECT_EQ(facts["failing"],
              std::to_string(std::ranges::count_if(report.hazards, &Finding::fails)));
    return facts;
  };
  Capture elsewhere = Program().send(kCluster, Word{{0, 0, 0, 7ULL << 60}}).capture();
  elsewhere.machine.meshes = 2;
  std::get<Artifact>(elsewhere.ops[0]).mesh = 1;
  Facts facts = shown(elsewhere);
  EXPECT_EQ(facts["verdict"], "wrong badge bad");
  EXPECT_THAT(facts["mesh"], testing::StartsWith("mesh 1, mesh 1: "));
  EXPECT_EQ(shown(elsewhere, {.hazards = {.check = false}})["hazards"], "not checked");
  int asked = 0;
  EXPECT_EQ(
      shown(recording("linear_swish"), {.should_stop = [&] { return ++asked > 2; }})["verdict"],
      "unchecked badge warning");
  EXPECT_THAT(shown(recording("ack_to_non_agent"))["cause"], HasSubstr("after ack-to-non-agent"));
}

TEST(HtmlPage, CountsALinksLoadInTheViewAndOpensARoutersFindingAtTheRouter) {
  const Sandbox sandbox;
  int flits = 0;
  Cycle start;
  RunOptions options{.traces = {sandbox.path("run.html")}};
  options.observe = [&](EventStream& events) {
    events.subscribe<RoundBegan>([&](const RoundBegan& event) { start = event.cycle; });
    events.subscribe<FlitMoved>([&](const FlitMoved& event) {
      const Cycles cycle = event.cycle - start;
      flits +=
          event.link.to.is_unit() && event.link.to.at == kCluster && cycle >= 100 && cycle < 200;
    });
  };
  run(recording("all_units_at_once"), options);
  Facts facts = browse(sandbox.read("run.html"), "lookClosely");
  EXPECT_GT(flits, 0);
  EXPECT_THAT(facts["load"], HasSubstr(fmt::format(": {}.0% of cycles", flits)));
  EXPECT_EQ(facts["unfolded"], "1");
}

TEST(HtmlPage, NamesItsFilterAndTellsTheTruthAboutWhatThatCuts) {
  const Sandbox sandbox;
  RunOptions options{.traces = {sandbox.path("run.html")}};
  options.trace_filter.cycles = {7000, 8000};
  const Report report = run(load_capture(example("single_buffered")), options).report;
  Facts facts = browse(sandbox.read("run.html"), "lookThroughAFilter");
  EXPECT_THAT(facts["notice"], HasSubstr("--trace-cycles 7000:8000"));
  EXPECT_THAT(facts["banks"], HasSubstr("not used in the cycles that are shown"));
  EXPECT_THAT(facts["banks"], HasSubstr("7,500"));
  EXPECT_THAT(facts["tip"], HasSubstr("the filter leaves a part of it out"));
  EXPECT_THAT(facts["tip"], Not(HasSubstr("cycle 7,000")));
  EXPECT_EQ(facts["marked"], std::to_string(report.hazards.at(0).cycle.value() - 7000));
}

TEST(HtmlPage, OpensOnItsRegionsAndUnpacksALongRunWhereItIsLookedAt) {
  const Sandbox sandbox;
  const Capture capture = assemble_file(example("slow_layer.kasm")).capture;
  Simulation simulation(capture.machine, {}, "layer");
  auto& context = const_cast<Context&>(simulation.context());
  const TraceScope scope(context, {});
  HtmlPage page(sandbox.path("run.html"), context, scope, {.chunk_records = 1000});
  page.finish(simulation.report(replay(capture, simulation.meshes(), {})));

  Facts facts = browse(sandbox.read("run.html"), "visitARegion");
  EXPECT_EQ(facts["regions"], "projection,activation");
  EXPECT_EQ(facts["unfolded"], "projection,activation,square,upload");
  EXPECT_THAT(facts["view"], testing::StartsWith("round 100, cycle 0 to round 123, "));
  EXPECT_THAT(facts["busiest"], HasSubstr("memory port (0,1) to router (1,1): "));
  EXPECT_THAT(facts["advice"], HasSubstr("idle-units"));
  EXPECT_EQ(facts["far"], "outline");
  EXPECT_EQ(facts["near"], "VHALT kernel");
}

TEST(HtmlPage, KeepsTextAsTextAndSaysWhereItsDetailStops) {
  const std::string hostile =
      "</script><!--<script><!--run--><img src=x.png onerror=alert(1)>\"'\\&amp;\n\u2028";
  const Sandbox sandbox;
  Context context;
  const TraceScope scope(context, {});
  HtmlPage page(sandbox.path("run.html"), context, scope, {.most_records = 10});
  context.emit(RoundBegan{{0}});
  const ClusterInstruction instruction = gemm(1, 1, 1);
  const Word payload = encode(instruction);
  for (std::int64_t cycle = 0; cycle < 1000; cycle += 10) {
    context.emit(InstructionBegan{
        {cycle}, kCluster, NodeKind::kCluster, payload, {}, DecodedInstruction::of(instruction)});
    context.emit(InstructionEnded{{cycle + 5}, kCluster, {}});
    context.emit(TimeReached{{cycle + 10}});
  }
  context.emit(RoundEnded{{1000}});

  Report report = run(Program().send(kCluster, gemm(1, 1, 1))).report;
  report.source = hostile + "\xff";
  report.hazards.assign(1, {});
  report.hazards[0].node = kCluster;
  report.hazards[0].message = hostile;
  page.finish(report);

  EXPECT_THAT(sandbox.read("run.html"), Not(HasSubstr("<img")));
  Facts facts = browse(sandbox.read("run.html"), "readTheText");
  EXPECT_EQ(facts["source"], as_hex(hostile + "?"));
  EXPECT_EQ(facts["message"], as_hex(hostile));
  EXPECT_EQ(facts["instructions"], "10");
  EXPECT_THAT(facts["notice"], HasSubstr("the detail stops at round 0, cycle 91."));
}

}  // namespace
}  // namespace ktsim::test
