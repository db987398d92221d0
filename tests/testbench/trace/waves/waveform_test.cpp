// Waveforms, read back and held against the report and the other traces.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "sc_models/core/module_names.h"
#include "testbench/trace/waves/wave_format.h"
#include "tests/support/dump.h"
#include "tests/support/program.h"
#include "tests/support/random.h"
#include "tests/support/random_program.h"
#include "tests/support/recordings.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

constexpr std::int64_t kPeriod = 4000;  ///< Picoseconds, at 250 MHz.
constexpr unsigned kAllGroups = ~0U;

std::string signal(std::string_view module, std::string_view name) {
  return fmt::format("ktsim.accelerator.{}.{}", module, name);
}

struct Waves : Dump {
  explicit Waves(Capture capture, RunOptions options = {}) {
    capture.machine.clock_mhz = 250;
    const Sandbox sandbox;
    options.traces = {sandbox.path("run.vcd")};
    report = run(capture, std::move(options)).report;
    static_cast<Dump&>(*this) = parse(sandbox.read("run.vcd"));
  }

  /// The times of the cycles in which `test(time)` holds.
  template <class Test>
  [[nodiscard]] std::vector<std::int64_t> cycles_with(Test test) const {
    std::vector<std::int64_t> times;
    for (std::int64_t time = first_time; time < last_time; time += kPeriod) {
      if (test(time)) times.push_back(time);
    }
    return times;
  }
  [[nodiscard]] std::vector<std::int64_t> cycles_high(const std::string& name) const {
    return cycles_with([&](std::int64_t time) { return number_at(name, time) != 0; });
  }
  /// `port` is the start of its signals' names, as in `ktsim.accelerator.vector_1_0.noc_in`.
  [[nodiscard]] std::vector<std::int64_t> transfers(const std::string& port) const {
    std::vector<std::int64_t> times = cycles_high(port + "_valid");
    std::erase_if(times, [&](std::int64_t time) { return number_at(port + "_busy", time) != 0; });
    return times;
  }

  Report report;
};

Capture three_rounds() {
  Program program;
  const Address a = program.random_entries(2);
  for (int round = 0; round < 3; ++round) {
    program.send(kCluster, {fill(Side::kA, a, 2), fill(Side::kB, a, 2), gemm(2, 2, 1),
                            drain(program.output(4), 4)});
    program.end_round();
  }
  return program.capture();
}

class RandomWaves : public testing::TestWithParam<std::uint64_t> {};

TEST_P(RandomWaves, AgreeWithTheReport) {
  const Waves waves(random_program(GetParam()));
  const Profile& profile = *waves.report.profile;
  EXPECT_EQ(std::ssize(waves.cycles_high("ktsim.in_round")), waves.report.cycles());
  for (const UnitProfile& unit : profile.units) {
    std::vector<std::int64_t> busy =
        waves.cycles_high(signal(module_name({unit.node, unit.kind}), "busy"));
    std::erase_if(busy, [&](auto time) { return waves.number_at("ktsim.in_round", time) == 0; });
    EXPECT_EQ(std::ssize(busy), unit[Use::kBusy]) << to_string(unit.node);
  }
  for (const auto& [link, flits] : profile.links) {
    const std::string port =
        link.from.is_router ? signal(module_name(link.from), to_string(link.from.port)) + "_out"
                            : signal(module_name(link.to), to_string(link.to.port)) + "_in";
    EXPECT_EQ(std::ssize(waves.transfers(port)), flits) << port;
  }
  for (const auto& [bank, reads, writes] : profile.banks) {
    const NodeKind kind = waves.report.machine.map.kind(bank.node);
    const std::string ram = signal(module_name({bank.node, kind}), module_name(bank));
    EXPECT_EQ(std::ssize(waves.cycles_high(ram + ".wr_en")), writes) << ram;
    EXPECT_EQ(std::ssize(waves.cycles_high(ram + ".rd_en")), reads) << ram;
  }
  for (const auto& [name, changes] : waves.signals) {
    if (!name.ends_with("_level")) continue;
    EXPECT_EQ(changes.rbegin()->second, "0") << name;
    for (const auto& [time, level] : changes) ASSERT_LT(level.size(), 16U) << name << " " << time;
  }
}

TEST_P(RandomWaves, NeverShowAReadAndAWriteAtASinglePort) {
  Capture capture = random_program(GetParam());
  Machine& machine = capture.machine;
  machine.l1_rams = machine.vector_l1_rams = 2;
  machine.l1_ports = machine.vector_l1_ports = RamPorts::kSingle;
  const Waves waves(capture);
  std::int64_t writes = 0;
  for (const auto& [side, number, conflicts] : waves.report.profile->rams) {
    const std::string ram = signal(module_name({side.node, machine.map.kind(side.node)}),
                                   fmt::format("{}_ram{}", module_name(side.side), number));
    for (const std::int64_t time : waves.cycles_high(ram + ".wr_en")) {
      ++writes;
      EXPECT_EQ(waves.number_at(ram + ".rd_en", time), 0) << ram << " " << time;
    }
    EXPECT_EQ(std::ssize(waves.cycles_high(ram + ".conflict")), conflicts.count) << ram;
  }
  for (const BankProfile& bank : waves.report.profile->banks) writes -= bank.writes;
  EXPECT_EQ(writes, 0);
}

TEST_P(RandomWaves, ChangeNoByteAndNoCycle) {
  const Sandbox sandbox;
  for (const Care care : {Care::kHazardFree, Care::kReckless}) {
    const Capture capture = random_program(GetParam(), care);
    const Replay plain = run(capture, {.traces = {sandbox.path("plain.log")}});
    RunOptions options;
    for (const char* name : {"a.vcd", "a.txt", "a.log", "a.svg"})
      options.traces.push_back(sandbox.path(name));
    options.trace_filter.groups = kAllGroups;
    const Replay traced = run(capture, options);
    EXPECT_TRUE(same_bytes(traced.bytes, plain.bytes));
    EXPECT_EQ(to_json_text(traced.report), to_json_text(plain.report));
    EXPECT_TRUE(sandbox.read("a.log") == sandbox.read("plain.log"));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomWaves, testing::Range<std::uint64_t>(1, 1 + seeds_of(4)));

TEST(Waveform, PortsCarryTheFlitsThatTheRtlRecorded) {
  const Recording recorded{"", example("recordings/matmul_32x128x32")};
  RunOptions options;
  options.trace_filter.groups = kAllGroups;
  const Waves waves(load_capture(recorded.directory), options);
  std::multiset<std::string> lines;
  for (const std::string way : {"in", "out"}) {
    const std::string port = signal("cluster_1_1", "noc_" + way);
    for (const std::int64_t time : waves.transfers(port)) {
      std::string bits = waves.text_at(port + "_data", time);
      bits.insert(0, 288 - bits.size(), '0');
      std::string line = fmt::format("{} 1,1 {} ", waves.number_at("ktsim.cycle", time), way);
      for (std::size_t at = 0; at < bits.size(); at += 4)
        line += fmt::format("{:x}", std::stoi(bits.substr(at, 4), nullptr, 2));
      lines.insert(line);
    }
  }
  const std::vector<std::string> log = recorded.flit_log();
  EXPECT_EQ(lines, std::multiset<std::string>(log.begin(), log.end()));
}

TEST(Waveform, GtkwavesToolsReadBothFormatsToTheSameChanges) {
  const Sandbox sandbox;
  RunOptions options{.traces = {sandbox.path("a.vcd"), sandbox.path("a.fst")}};
  options.trace_filter.groups = kAllGroups;
  run(recording("linear_swish"), options);
  const CommandResult tools =
      sandbox.shell("fst2vcd a.fst >from_fst && vcd2fst a.vcd b.fst && fst2vcd b.fst >from_vcd");
  ASSERT_EQ(tools.status, 0) << tools.err;
  const Dump written = Dump::parse(sandbox.read("a.vcd"));
  EXPECT_GT(written.signals.at(signal("vector_1_0", "registers.V0_0")).size(), 2U);
  for (const char* name : {"from_fst", "from_vcd"}) {
    const Dump read = Dump::parse(sandbox.read(name));
    ASSERT_EQ(read.signals.size(), written.signals.size());
    for (const auto& [each, changes] : written.signals)
      EXPECT_TRUE(read.signals.at(each) == changes) << name << ": " << each;
  }
}

TEST(Waveform, AnFstOfSeveralBlocksReadsBackWhole) {
  const Sandbox sandbox;
  const SignalSpec wide{{}, 70};
  const SignalSpec text{{}, SignalSpec::kText};
  const std::unique_ptr<WaveFormat> fst = open_fst(sandbox.path("a.fst"));
  fst->enter_scope("top");
  fst->declare(0, wide, "wide");
  fst->declare(1, text, "text");
  fst->leave_scope();
  fst->end_declarations();
  // The text fills a block in 17 steps, and the number rests through the whole of the second.
  std::string expected;
  for (int step = 0; step < 40; ++step) {
    fst->set_time(1000 * static_cast<std::uint64_t>(step));
    fst->change(1, text, {0, std::string(1 << 20, static_cast<char>('a' + step % 26))});
    expected += fmt::format("#{}\n", 1000 * step);
    if (step != 0 && step != 3 && step != 39) continue;
    const std::string bits = fmt::format("1{:069b}", step);
    fst->change(0, wide, {0, bits});
    expected += "b" + bits + "\n";
  }
  fst->commit();
  EXPECT_EQ(sandbox.shell("fst2vcd a.fst | grep '^[#b]' | cut -d' ' -f1").out, expected);
  EXPECT_EQ(sandbox.shell("fst2vcd a.fst | grep '^s' | cut -c2 | tr -d '\\n'").out,
            "abcdefghijklmnopqrstuvwxyzabcdefghijklmn");
}

TEST(Waveform, TheSaveFileNamesOnlySignalsThatTheDumpHas) {
  const Sandbox sandbox;
  run(three_rounds(), {.traces = {sandbox.path("a.vcd")}});
  const Dump dump = Dump::parse(sandbox.read("a.vcd"));
  const std::vector<std::string> lines = lines_of(sandbox.read("a.vcd.gtkw"));
  EXPECT_EQ(lines.at(0), "[dumpfile] \"a.vcd\"");
  EXPECT_THAT(lines, testing::IsSupersetOf({"-cluster_1_1", "ktsim.clk"}));
  for (const std::string& line : lines) {
    if (!line.starts_with("ktsim.")) continue;
    EXPECT_TRUE(dump.signals.contains(line.substr(0, line.find('[')))) << line;
  }
}

TEST(Waveform, ShowsTheInstructionThePcAndTheRegisters) {
  Program program;
  program.launch(kCore, Kernel().set_scalar(3, 0x3F8000).add({kVbar, kVhalt}));
  RunOptions options;
  options.trace_filter.groups = kAllGroups;
  const Waves waves(program.capture(), options);
  const auto time = waves
                        .cycles_with([&](std::int64_t at) {
                          return waves.text_at(signal("vector_1_0", "kernel_word"), at) == "VBAR";
                        })
                        .at(0);
  EXPECT_EQ(waves.text_at(signal("vector_1_0", "instruction"), time), "RUN");
  EXPECT_EQ(waves.number_at(signal("vector_1_0", "pc"), time), 2U);
  EXPECT_EQ(waves.number_at(signal("vector_1_0", "registers.S3"), time), 0x3F8000U);
}

TEST(Waveform, MarksAHazardInItsCycle) {
  const Waves waves(load_capture(example("single_buffered")));
  const Finding& finding = waves.report.hazards.at(0);
  const auto time = waves.cycles_high(signal("cluster_1_1", "hazard")).at(0);
  EXPECT_EQ(waves.number_at("ktsim.cycle", time), finding.cycle);
  EXPECT_EQ(waves.text_at(signal("cluster_1_1", "hazard_id"), time), entry_of(finding.hazard).id);
}

TEST(Waveform, MarksEachWordThatSaturates) {
  Program program;
  const Address big = program.constant_fp16(kFp16EntryWords, 0x7000);
  program.send(kCluster, {fill(Side::kA, big, 1), fill(Side::kB, big, 1), gemm(1, 1, 1),
                          drain(program.output(1), 1)});
  const Waves waves(program.capture());
  EXPECT_EQ(waves.report.saturated, 16);
  EXPECT_EQ(waves.cycles_high(signal("cluster_1_1", "saturated")).size(), 1U);
}

TEST(TraceFilters, AWindowHasTheValuesOfTheWholeRun) {
  const Waves whole(three_rounds());
  RunOptions options;
  options.trace_filter.rounds = {1, 1};
  options.trace_filter.cycles = {100, 299};
  const Waves window(three_rounds(), options);
  EXPECT_EQ(window.last_time - window.first_time, 200 * kPeriod);
  EXPECT_EQ(window.number_at("ktsim.round", window.first_time), 1U);
  EXPECT_EQ(window.number_at("ktsim.cycle", window.first_time), 100U);
  for (const auto& [name, changes] : whole.signals) {
    // What only holds its last value knows nothing of the rounds before, until it changes.
    const bool holds =
        name.ends_with("_addr") || name.ends_with("_data") || name.ends_with("_bytes");
    bool is_known = !holds;
    for (std::int64_t time = window.first_time; time < window.last_time; time += kPeriod) {
      is_known = is_known || changes.contains(time);
      if (!is_known) continue;
      ASSERT_EQ(window.text_at(name, time), whole.text_at(name, time)) << name;
    }
  }
}

TEST(TraceFilters, LeaveOutOtherUnitsAndGroups) {
  RunOptions options;
  options.trace_filter.nodes = {kCore};
  options.trace_filter.groups = SignalFilter::bit(SignalGroup::kBanks);
  const Waves waves(three_rounds(), options);
  EXPECT_THAT(waves.signals, Contains(Key(signal("vector_1_0", "l1.rd_addr"))));
  EXPECT_THAT(waves.signals,
              Each(Key(AnyOf(StartsWith(signal("vector_1_0", "l1")), HasSubstr("round")))));
}

TEST(FlightRecorder, KeepsTheCyclesUpToAFault) {
  Program program;
  program.send(kCluster, gemm(1, 1, 1)).end_round().launch(kCore, {kVbar, {.op = VectorOp::kRed}});
  const Waves waves(program.capture(), {.flight_cycles = 20});
  EXPECT_EQ(waves.last_time - waves.first_time, 20 * kPeriod);
  EXPECT_THAT(waves.text_at(signal("vector_1_0", "kernel_word"), waves.last_time),
              StartsWith("VRED"));
}

TEST(FlightRecorder, KeepsTheCyclesUpToAHazard) {
  const Waves waves(load_capture(example("single_buffered")), {.flight_cycles = 50});
  EXPECT_EQ(waves.last_time - waves.first_time, 50 * kPeriod);
  EXPECT_THAT(waves.cycles_high(signal("cluster_1_1", "hazard")),
              testing::ElementsAre(waves.last_time - kPeriod));
}

TEST(FlightRecorder, KeepsTheLastWorkBeforeAHang) {
  const Waves waves(recording("ack_to_non_agent"), {.flight_cycles = 100});
  EXPECT_TRUE(waves.report.hang.has_value());
  EXPECT_EQ(waves.last_time - waves.first_time, 100 * kPeriod);
  EXPECT_THAT(waves.signals.at(signal("cluster_1_1", "instruction")),
              Contains(Pair(testing::_, Not("-"))));
}

TEST(FlightRecorder, WritesNothingOfARunThatGoesWell) {
  const Sandbox sandbox;
  const Replay replay =
      run(three_rounds(), {.traces = {sandbox.path("a.vcd")}, .flight_cycles = 50});
  EXPECT_FALSE(replay.report.traced);
  EXPECT_TRUE(is_empty(sandbox.path()));
  EXPECT_TRUE(same_bytes(replay.bytes, run(three_rounds()).bytes));
}

}  // namespace
}  // namespace ktsim::test
