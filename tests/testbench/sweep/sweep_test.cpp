// Sweeps: the grid, the processes, the table and the plot, resuming, and job lists.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <numeric>

#include "isa/base/error.h"
#include "testbench/io/digest.h"
#include "testbench/io/svg.h"
#include "testbench/sweep/command_line.h"
#include "testbench/sweep/parameter_sweep.h"
#include "testbench/sweep/plot.h"
#include "testbench/sweep/storage.h"
#include "testbench/sweep/table.h"
#include "tests/support/sandbox.h"
#include "tests/testbench/sweep/buffered_matmul.h"

namespace ktsim::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;
using Words = std::vector<std::string>;

Grid grid(const Words& varied) {
  std::vector<Axis> axes;
  axes.reserve(varied.size());
  for (const std::string& text : varied) axes.push_back(Axis::parse(text));
  return Grid(axes);
}

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

TEST(SweepGrid, TheLastKeyChangesFastest) {
  const Grid points = grid({"l1_banks=1, 2", "Dram-Read-Latency=10,20,30"});
  EXPECT_EQ(points.size(), 6U);
  EXPECT_EQ(points.name(1), "l1_banks=1 Dram-Read-Latency=20");
  EXPECT_EQ(points.machine(5, {}).dram_read_latency, 30);
  EXPECT_EQ(points.machine(2, {}).l1_banks, 1);
}

TEST(SweepGrid, RefusesWhatCannotBeASweep) {
  const auto refuses = [](const Words& varied, const char* cause) {
    EXPECT_THAT([&] { grid(varied); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  refuses({"l1_bank=1"}, "l1_banks");
  refuses({"l1_banks"}, "KEY=A,B");
  refuses({"l1_banks=1,,2"}, "value 2 is empty");
  refuses({"l1_banks=1", "L1-banks=2"}, "twice");
  const std::string many = fmt::format("={}", fmt::join(std::vector(400, 5), ","));
  refuses({"fifo_latency" + many, "write_slots" + many}, "the limit is 100000");
}

TEST(SweepText, TheDigestIsFnv1a) {
  Digest digest;
  digest.add("foo");
  digest.add("bar");
  EXPECT_EQ(digest.hex(), "85944171f73967e8");
}

TEST(SweepText, StaysTextInEveryFormat) {
  EXPECT_EQ(csv_field("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
  EXPECT_EQ(csv_field("=1+2"), "'=1+2");
  EXPECT_EQ(csv_field("-1+2"), "'-1+2");
  EXPECT_EQ(csv_field("@a,b"), "\"'@a,b\"");
  EXPECT_EQ(csv_field("-12"), "-12");
  EXPECT_EQ(xml_escaped("<é&\"\x01\xFF\xC0\x80\xE2"), "&lt;é&amp;&quot;?????");
  EXPECT_EQ(command_line(Words{"a=1,2", "", "it's $x"}), R"(a=1,2 '' 'it'\''s $x')");
}

TEST(SweepProcesses, AFailureCostsOneTask) {
  const auto task = [](std::size_t index) {
    if (index == 0) std::raise(SIGKILL);
    if (index == 1) throw InternalError("a bug");
    if (index == 2) ::_exit(3);
    return std::string(200'000, 'x');
  };
  std::vector<TaskResult> results(4);
  run_in_processes(4, task, [&](std::size_t at, TaskResult end) { results[at] = std::move(end); },
                   {.jobs = 2});
  EXPECT_TRUE(results[0].failed && results[1].failed && results[2].failed && !results[3].failed);
  EXPECT_THAT(results[0].text, HasSubstr("signal 9"));
  EXPECT_EQ(results[1].text, "a bug");
  EXPECT_EQ(results[2].text, "ended with status 3");
  EXPECT_EQ(results[3].text.size(), 200'000U);
}

TEST(SweepProcesses, GivingUpLeavesNoChild) {
  const PoolOptions pool{2, [](std::size_t, std::size_t) { throw InputError("enough"); }};
  const auto task = [](std::size_t) { return std::to_string(::sleep(600)); };
  EXPECT_THROW(run_in_processes(3, task, {}, pool), InputError);
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
  EXPECT_EQ(errno, ECHILD);
}

TEST(SweepStore, GivesBackOnlyWhatStillHolds) {
  const Sandbox sandbox;
  const PointStore store(sandbox.path("points"));
  const Capture capture = buffered_matmul(2);
  const Grid points = grid({"dram_read_latency=10,20"});
  ParameterSweep first(capture, points, {});
  EXPECT_EQ(first.keep_in(store, "build"), 0U);
  first.run({});

  ParameterSweep wider(capture, grid({"dram_read_latency=5,20,10"}), {});
  EXPECT_EQ(wider.keep_in(store, "build"), 2U);
  EXPECT_THAT(wider.unfinished(), ElementsAre(0));
  EXPECT_EQ(to_text(wider.results()[1]), to_text(first.results()[1]));

  const auto kept = [&](const Capture& other, const RunOptions& options, const char* build) {
    return ParameterSweep(other, points, options).keep_in(store, build);
  };
  EXPECT_EQ(kept(capture, {}, "another build"), 0U);
  EXPECT_EQ(kept(capture, {.timing = Timing::kFast}, "build"), 0U);
  EXPECT_EQ(kept(capture, {.numerics = Numerics::kReference}, "build"), 0U);
  EXPECT_EQ(kept(buffered_matmul(1), {}, "build"), 0U);
  Capture changed = capture;
  changed.machine.pumped = true;
  EXPECT_EQ(kept(changed, {}, "build"), 0U);
  changed = capture;
  auto& write = std::get<WriteOp>(changed.ops.front());
  const Bytes zeros(write.bytes.size());
  write.bytes = zeros;
  EXPECT_EQ(kept(changed, {}, "build"), 0U);

  const std::filesystem::path file = std::filesystem::directory_iterator(store.directory())->path();
  std::filesystem::resize_file(file, 20);
  EXPECT_EQ(kept(capture, {}, "build"), 1U);
  sandbox.write("points/notes.txt", "mine");
  store.remove();
  EXPECT_FALSE(exists(file));
  EXPECT_TRUE(sandbox.has("points/notes.txt"));
}

TEST(SweepPlot, MarksFailuresAndResultsThatDifferFromACleanOne) {
  const auto ran = [](const char* digest, bool clean) {
    return PointResult{.outcome = PointOutcome::kOk,
                       .verdict = clean ? Verdict::kSound : Verdict::kWrong,
                       .cycles = 9,
                       .digest = digest};
  };
  const std::vector results{ran("wrong", false), ran("right", true), ran("right", true),
                            PointResult{.outcome = PointOutcome::kHang}};
  const std::string svg = sweep_svg(grid({"map=<a>,min", "pumped=off,on"}), results, "a & b");
  EXPECT_EQ(occurrences(svg, R"(class="line")"), 2);
  // Each of these once in the plot, and once in the legend.
  EXPECT_EQ(occurrences(svg, R"(class="failed")"), 2);
  EXPECT_EQ(occurrences(svg, R"(class="differs")"), 2);
  EXPECT_THAT(svg, AllOf(HasSubstr("a &amp; b"), HasSubstr(">pumped=on<"), Not(HasSubstr("<a>"))));
}

TEST(SweepPlot, TheBestPointsAreSoundAndBeatenByNone) {
  const auto point = [](Cycles cycles, std::int64_t bits, Verdict verdict = Verdict::kSound) {
    return PointResult{.outcome = PointOutcome::kOk,
                       .verdict = verdict,
                       .cycles = cycles,
                       .ram_bits = bits,
                       .queue_bits = 10};
  };
  const std::vector results{point(50, 300), point(90, 100),
                            point(95, 200), point(10, 100, Verdict::kWrong),
                            point(50, 400), PointResult{}};
  EXPECT_THAT(best_points(results), ElementsAre(1, 0));
  EXPECT_THAT(cost_svg(grid({"l1_rams=1,2,4,8,16,32"}), results, "a & b"),
              AllOf(HasSubstr("a &amp; b"), HasSubstr("l1_rams=2"), HasSubstr("l1_rams=1")));
  EXPECT_THAT(cost_svg(grid({"l1_rams=1"}), std::span(results).last(1), ""), Not(HasSubstr("nan")));
}

TEST(SweepCost, CountsWhatEachKeyAdds) {
  const Machine usual = Program().machine();
  const auto added = [&](auto key, auto value) {
    Machine machine = usual;
    machine.*key = value;
    return std::pair(storage_of(machine).ram - storage_of(usual).ram,
                     storage_of(machine).queues - storage_of(usual).queues);
  };
  using Bits = std::pair<std::int64_t, std::int64_t>;
  // An entry has 928 bits, and its number 9. The mesh has one cluster and one memory port.
  EXPECT_EQ(added(&Machine::l1_banks, 1).first, -2 * 256 * 928);
  EXPECT_EQ(added(&Machine::l1_ports, RamPorts::kSingle), Bits(0, -2 * (928 + 9)));
  EXPECT_EQ(added(&Machine::l1_rams, 2), Bits(0, 4 * (2 * (928 + 8) - (928 + 9))));
  EXPECT_EQ(added(&Machine::outstanding_reads, 4), Bits(0, (4 * 8 - 2) * 256));
  EXPECT_EQ(added(&Machine::dram_bytes_per_cycle, 128), Bits(0, 2 * 64 * 512));
}

class SweepCommand : public ::testing::Test {
 protected:
  SweepCommand() { sandbox_.save("it's a $capture", buffered_matmul(1)); }

  static Words words(const Words& more) {
    Words all{"sweep",  "it's a $capture",     "--vary", "dram_read_latency=10,30,0",
              "--vary", "l1_interlock=off,on", "--out",  "table.csv"};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }
  CommandResult sweep(const Words& more = {}) { return sandbox_.ktsim(words(more)); }

  int shell(const std::string& script) {
    const std::string enter = command_line(Words{"cd", sandbox_.path().string()});
    return std::system(fmt::format("{} || exit 1; {}", enter, script).c_str());
  }

  Sandbox sandbox_;
};

TEST_F(SweepCommand, WritesARowAPointAndAPlot) {
  const CommandResult result = sweep();
  EXPECT_EQ(result.status, 1) << result.err;
  EXPECT_THAT(result.out, HasSubstr("6 points, 2 refused, 2 sound, 2 wrong"));
  const Words rows = lines_of(sandbox_.read("table.csv"));
  ASSERT_THAT(rows, SizeIs(7));
  EXPECT_EQ(rows[0],
            "dram_read_latency,l1_interlock,cycles,outcome,cluster_busy,vector_busy,hazards,"
            "least_slack,result_digest,error,verdict,saturated,conflicts,stall_cycles,"
            "one_port_cycles,ram_bits,queue_bits");

  Capture capture = buffered_matmul(1);
  capture.machine.l1_interlock = true;
  const Replay replay = run(capture);
  Digest digest;
  digest.add(replay.bytes);
  EXPECT_THAT(rows[4], AllOf(StartsWith(fmt::format("30,on,{},ok,0.", replay.report.cycles())),
                             HasSubstr(digest.hex())));
  EXPECT_THAT(rows[3], AllOf(StartsWith("30,off,"), HasSubstr(",fill-over-live-sweep,"),
                             Not(HasSubstr(digest.hex()))));
  EXPECT_THAT(rows[5], StartsWith("0,off,,refused,,,,,,\"dram_read_latency must be"));
  EXPECT_THAT(sandbox_.read("table.svg"), HasSubstr("l1_interlock=on"));
  EXPECT_FALSE(sandbox_.has("table.csv.points"));
}

TEST_F(SweepCommand, AMachineThatCannotRunTheCaptureIsRefusedAndNoCrash) {
  Capture capture;
  capture.ops.emplace_back(SetOp{.mesh = 1});
  sandbox_.save("far", capture);
  const CommandResult result =
      sandbox_.ktsim({"sweep", "far", "--vary", "meshes=1,2", "--out", "far.csv"});
  EXPECT_THAT(result.out, HasSubstr("2 points, 1 refused, 1 sound"));
  EXPECT_THAT(result.err, HasSubstr("there is no mesh 1"));
}

TEST_F(SweepCommand, AHangIsARow) {
  Program program;
  program.send(kCluster, gemm(1, 1, 1)).expect_acks(kCluster, 1);
  sandbox_.save("hangs", program.capture());
  const CommandResult result =
      sandbox_.ktsim({"sweep", "hangs", "--vary", "pumped=on", "--out", "/dev/stdout"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(
      lines_of(result.out),
      ElementsAre(StartsWith("pumped,"), AllOf(StartsWith("on,,hang,"), HasSubstr("round 0"))));
}

TEST_F(SweepCommand, RefusesBeforeAnythingRuns) {
  const auto refuses = [&](const Words& more, const char* cause) {
    const CommandResult result = sweep(more);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_FALSE(sandbox_.has("table.csv") || sandbox_.has("table.csv.points"));
  };
  sandbox_.write("mesh.map", "xxx vec xxx\nmag mat nul\nxxx nul xxx\n");
  refuses({"--vary", "pumpd=on"}, "pumped");
  refuses({"--plot", "table.csv"}, "not overwritten");
  refuses({"--vary", "map=min,mesh.map", "--plot", "mesh.map"}, "not overwritten");
  refuses({"--plot", "nowhere/plot.svg"}, "nowhere/plot.svg");
  refuses({"--merge"}, "Run the jobs first");
  refuses({"--set", "map=xxx vec xxx\nmag mat nul\nxxx nul xxx", "--emit-jobs", "jobs"},
          "line break");
}

TEST_F(SweepCommand, ResumesAfterASignal) {
  // The signal comes after the first of very many points.
  sandbox_.save("matmul", buffered_matmul(2));
  std::vector<int> seeds(5000);
  std::iota(seeds.begin(), seeds.end(), 0);
  const std::string many =
      command_line(Words{KTSIM_COMMAND, "sweep", "matmul", "--jobs", "1", "--out", "table.csv",
                         "--vary", fmt::format("shake_seed={}", fmt::join(seeds, ","))});
  EXPECT_EQ(shell(many + " 2>err & until ls table.csv.points/*.point >/dev/null 2>&1; do "
                         "kill -0 $! || exit 1; sleep 0.01; done; "
                         "kill $!; wait $! 2>/dev/null; [ $? = 143 ]"),
            0);
  EXPECT_THAT(sandbox_.read("err"), HasSubstr("Run the same command to resume"));
  EXPECT_FALSE(sandbox_.has("table.csv"));

  const CommandResult result =
      sandbox_.ktsim({"sweep", "matmul", "--vary", "shake_seed=0,9999", "--out", "table.csv"});
  EXPECT_THAT(result.err, HasSubstr("resuming with 1 point"));
  EXPECT_THAT(lines_of(sandbox_.read("table.csv")), SizeIs(3));
  EXPECT_FALSE(sandbox_.has("table.csv.points"));
}

TEST_F(SweepCommand, AListThatIsTooLongForAnArrayIsSplit) {
  const CommandResult result = sweep({"--emit-jobs", "jobs", "--max-array-size", "4"});
  EXPECT_THAT(result.err, HasSubstr("jobs.part1 to jobs.part2"));
  EXPECT_THAT(lines_of(sandbox_.read("jobs.part1")), SizeIs(3));
  EXPECT_EQ(sandbox_.read("jobs.part1") + sandbox_.read("jobs.part2"), sandbox_.read("jobs"));

  ASSERT_EQ(sweep({"--emit-jobs", "jobs", "--max-array-size", "5"}).status, 0);
  EXPECT_FALSE(sandbox_.has("jobs.part1") || sandbox_.has("jobs.part2"));
}

TEST_F(SweepCommand, GnuParallelRunsTheJobListAndMergeGivesTheSameFiles) {
  ASSERT_EQ(sweep({"--numerics", "reference"}).status, 1);
  const std::string table = sandbox_.read("table.csv");
  const std::string plot = sandbox_.read("table.svg");

  ASSERT_EQ(sweep({"--numerics", "reference", "--emit-jobs", "jobs"}).status, 0);
  EXPECT_THAT(lines_of(sandbox_.read("jobs")), SizeIs(4));
  ASSERT_EQ(shell("sed -n 2p jobs | (cd / && sh)"), 0);
  const CommandResult partial = sweep({"--numerics", "reference", "--merge"});
  EXPECT_EQ(partial.status, 2);
  EXPECT_THAT(partial.err, AllOf(HasSubstr("missing: dram_read_latency=30 l1_interlock=on"),
                                 HasSubstr("lacks 3 of 6 points")));
  EXPECT_THAT(sandbox_.read("table.csv"), HasSubstr("\n10,off,,missing,"));

  ASSERT_EQ(sweep({"--numerics", "reference", "--emit-jobs", "jobs"}).status, 0);
  EXPECT_THAT(lines_of(sandbox_.read("jobs")), SizeIs(3));
  ASSERT_EQ(shell("mkdir home && PARALLEL_HOME=home parallel <jobs"), 0)
      << "scripts/setup test installs GNU parallel";
  EXPECT_EQ(sweep({"--numerics", "reference", "--merge"}).status, 1);
  EXPECT_EQ(sandbox_.read("table.csv"), table);
  EXPECT_EQ(sandbox_.read("table.svg"), plot);
  EXPECT_FALSE(sandbox_.has("table.csv.points"));
}

}  // namespace
}  // namespace ktsim::test
