// Flit logs against the model: right ones, ones with other timing, and ones with a planted fault.
#include "testbench/cosim/compare.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <sstream>

#include "isa/base/error.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Line {
  std::int64_t cycle = 0;
  std::string node;
  std::string way;
  std::string hex;

  [[nodiscard]] Header header() const {
    return Header::unpack(std::stoul(hex.substr(0, 8), nullptr, 16));
  }
  [[nodiscard]] bool is(FlitType type) const { return header().type == type; }
  void flip(int bit) {
    char& digit = hex[hex.size() - 1 - static_cast<std::size_t>(bit / 4)];
    digit = fmt::format("{:x}", std::stoi(std::string(1, digit), nullptr, 16) ^ 1 << bit % 4)[0];
  }
};
using Log = std::vector<Line>;

/// The model stands in for the RTL.
Log log_of(const Capture& capture) {
  const Sandbox sandbox;
  run(capture, {.traces = {sandbox.path("a.log")}});
  std::istringstream text(sandbox.read("a.log"));
  Log log;
  for (Line line; text >> line.cycle >> line.node >> line.way >> line.hex;) log.push_back(line);
  return log;
}

std::string text_of(const Log& log) {
  std::string text;
  for (const Line& line : log)
    text += fmt::format("{} {} {} {}\n", line.cycle, line.node, line.way, line.hex);
  return text;
}

Comparison compare_text(const Capture& capture, const std::string& text) {
  const Sandbox sandbox;
  sandbox.write("a.log", text);
  return compare_log(capture, sandbox.path("a.log"));
}

Comparison compare(const Capture& capture, const Log& log) {
  return compare_text(capture, text_of(log));
}

std::string verdict(const Comparison& result) {
  return result.divergence ? result.divergence->message : "right";
}

Log::iterator first(Log& log, FlitType type) {
  return std::ranges::find_if(log, [&](const Line& line) { return line.is(type); });
}

/// A product of ones, and then a kernel that copies it.
Capture two_rounds() {
  Program program;
  const Address ones = program.constant_fp16(kFp16EntryWords, 0x3C00);
  const Address product = program.allocate(1);
  program
      .send(kCluster,
            {fill(Side::kA, ones, 1), fill(Side::kB, ones, 1), gemm(1, 1, 1), drain(product, 1)})
      .end_round();
  program.describe_memory(kCore, 0, product, 1).describe_memory(kCore, 1, program.output(1), 1);
  return program.launch(kCore, {vfill(0), kVbar, vdrain(1), kVhalt}).capture();
}

class RecordedLog : public testing::TestWithParam<Recording> {};

TEST_P(RecordedLog, IsRightAndHasTheModelsTiming) {
  const Recording& recording = GetParam();
  const Comparison result =
      compare_log(load_capture(recording.directory), recording.expected("ports.log.gz"));
  EXPECT_EQ(verdict(result), "right");
  EXPECT_EQ(result.flits, std::ssize(recording.flit_log()));
  EXPECT_EQ(result.hangs, recording.expectation().outcome == "hang");
  EXPECT_EQ(result.drift.rounds, 0U);
}

INSTANTIATE_TEST_SUITE_P(All, RecordedLog, testing::ValuesIn(recordings()),
                         [](const auto& each) { return each.param.name; });

class RandomLog : public testing::TestWithParam<std::uint64_t> {};

TEST_P(RandomLog, OtherTimingIsDriftAndNoMismatch) {
  const Capture capture = random_program(GetParam());
  for (const int fifo_latency : {1, 6}) {
    Capture other = capture;
    other.machine.fifo_latency = fifo_latency;
    other.machine.dram_read_latency = 5 * fifo_latency;
    other.machine.shake_seed = fifo_latency - 1;
    const Comparison result = compare(capture, log_of(other));
    EXPECT_EQ(verdict(result), "right");
    EXPECT_GT(result.drift.rounds, 0U);
  }
}

TEST_P(RandomLog, ReadsMayRaceWithWrites) {
  const Capture capture = random_program(GetParam(), Care::kReckless);
  EXPECT_EQ(verdict(compare(capture, log_of(capture))), "right");
}

TEST(Compare, OfTwoUnitsWritesTheOneAcknowledgedLastStays) {
  const Capture capture = random_program(70, Care::kReckless);
  EXPECT_EQ(verdict(compare(capture, log_of(capture))), "right");
}

TEST_P(RandomLog, HeadersAloneAreComparedOnThose) {
  const Capture capture = random_program(GetParam());
  Log log = log_of(capture);
  for (Line& line : log) line.hex.resize(8);
  const Comparison result = compare(capture, log);
  EXPECT_EQ(verdict(result), "right");
  EXPECT_EQ(result.headers_only, std::ssize(log));
}

TEST_P(RandomLog, AnyFlippedBitIsFoundAtItsUnitAndCycle) {
  const Capture capture = random_program(GetParam());
  const Log right = log_of(capture);
  Random random(GetParam());
  for (int trial = 0; trial < 8; ++trial) {
    Log log = right;
    Line& line = log[static_cast<std::size_t>(random.below(static_cast<int>(log.size())))];
    // A signal's argument may be a count of cycles, and the type decides what else is checked.
    const int bit = random.below(line.is(FlitType::kSignal) ? 216 : 268);
    line.flip(bit);
    const Comparison result = compare(capture, log);
    ASSERT_TRUE(result.divergence.has_value()) << "cycle " << line.cycle << ", bit " << bit;
    EXPECT_EQ(result.divergence->cycle, line.cycle) << verdict(result);
    EXPECT_EQ(to_string(result.divergence->node), "(" + line.node + ")");
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomLog, testing::Range<std::uint64_t>(1, 13));

TEST(Compare, NamesTheInstructionTheElementAndBothValues) {
  Log log = log_of(two_rounds());
  first(log, FlitType::kWriteData)->flip(16 * 5 + 10);
  EXPECT_THAT(
      verdict(compare(two_rounds(), log)),
      testing::AllOf(HasSubstr("cluster (1,1) sends a wrong flit"),
                     HasSubstr("flit 3 of round 0, on (1,1): DRAIN"),
                     HasSubstr("fp16 element 5 is 0x5404 (64.25), and should be 0x5004 (32.125)")));
}

TEST(Compare, NamesAFieldOrAQuantisedElement) {
  Log log = log_of(two_rounds());
  first(log, FlitType::kReadResponse)->flip(255);
  EXPECT_THAT(verdict(compare(two_rounds(), log)),
              HasSubstr("is 0x79 (-7), and should be 0x39 (57)"));
  first(log, FlitType::kReadRequest)->flip(193);
  EXPECT_THAT(verdict(compare(two_rounds(), log)),
              HasSubstr("field count is 0x3 (3), and should be 0x1 (1)"));
}

TEST(Compare, FindsAFlitTooManyAndOneTooFew) {
  Log log = log_of(two_rounds());
  const auto response = first(log, FlitType::kReadResponse);
  const std::int64_t cycle = log.insert(response, *response)->cycle;
  EXPECT_EQ(compare(two_rounds(), log).divergence.value().cycle, cycle);

  log = log_of(two_rounds());
  log.erase(first(log, FlitType::kWriteAck));
  EXPECT_THAT(verdict(compare(two_rounds(), log)), HasSubstr("cluster (1,1) has never got a flit"));
}

TEST(Compare, ACountersReplyIsTiming) {
  Capture capture = Program()
                        .send(kCluster, gemm(1, 1, 1))
                        .send(kCluster, encode(Control{.index = 2}))
                        .expect_acks(kCluster, -1)
                        .capture();
  std::get<Artifact>(capture.ops.at(0)).slots.at(1).header =
      Header{.type = FlitType::kControl}.packed();
  Log log = log_of(capture);
  Line& reply = *std::ranges::find_if(
      log, [](const Line& line) { return line.is(FlitType::kControl) && line.way == "out"; });
  reply.flip(180);
  EXPECT_EQ(verdict(compare(capture, log)), "right");
  reply.flip(240);
  EXPECT_THAT(verdict(compare(capture, log)), HasSubstr("field index"));
}

TEST(Compare, TakesAnyClockAndAnyEditorsFile) {
  std::string text = "\xEF\xBB\xBF# from another bench\r\n\r\n";
  for (const Line& line : log_of(two_rounds()))
    text += fmt::format("{:9}\t{}  {} 0x{}\r\n", 77 + line.cycle % 1'000'000, line.node,
                        line.way == "in" ? "IN" : "Out", line.hex);
  const Comparison result = compare_text(two_rounds(), text);
  EXPECT_EQ(verdict(result), "right");
  EXPECT_EQ(result.drift.rounds, 0U);
}

TEST(Compare, TakesALogAsSimulatorsPrintIt) {
  const Log log = log_of(two_rounds());
  for (const char* form :
       {"{0:10}  {3}, {4} {1} {2}", "# {0} {3},{4} {1} {2}", "{0} {3},{4} {1} {5}",
        "[tb] {6:.3f} ns {3},{4} {1} 0x{5}", "UVM_INFO a.sv(3) @ 9: [M] {7}ps: {3},{4} {1} {2}"}) {
    std::string text = "Chronologic VCS simulator, 1991-2024\n12 flits in 300 cycles\n";
    for (const Line& line : log) {
      text += fmt::format(fmt::runtime(form), line.cycle, line.way, line.hex, line.node[0],
                          line.node[2], line.hex.substr(line.hex.find_first_not_of('0')),
                          static_cast<double>(line.cycle) * 3.333, line.cycle * 3333) +
              "\n";
      if (&line == &log[5]) text += "mem[3] = " + std::string(64, 'a') + "\n";
    }
    const Comparison result = compare_text(two_rounds(), text + "- bench.sv:88: Verilog $finish\n");
    EXPECT_EQ(result.flits, std::ssize(log)) << form << verdict(result);
    EXPECT_EQ(result.drift.rounds, 0U) << form;
  }
  EXPECT_EQ(compare_text(two_rounds(), "# " + text_of({log[3]}) + text_of(log)).flits,
            std::ssize(log));
}

TEST(Compare, AFlitThatHasLostADigitIsRefusedWhereverItWas) {
  const Log right = log_of(two_rounds());
  for (std::size_t at = 0; at < right.size(); at += 3) {
    Log log = right;
    log[at].hex.pop_back();
    EXPECT_THAT([&] { compare(two_rounds(), log); },
                ThrowsMessage<InputError>(HasSubstr(fmt::format("a.log:{}: ", at + 1))));
  }
}

TEST(Compare, AnUnknownBitIsAWrongFlit) {
  for (const auto& [at, digits] :
       {std::pair{71, "x"}, std::pair{2, "Z"}, std::pair{0, "xxxxxxxx"}}) {
    Log log = log_of(two_rounds());
    Line& line = *first(log, FlitType::kWriteData);
    line.hex.replace(static_cast<std::size_t>(at), std::strlen(digits), digits);
    EXPECT_THAT(verdict(compare(two_rounds(), log)),
                testing::AllOf(HasSubstr(fmt::format("cluster (1,1) sends a wrong flit at cycle {}",
                                                     line.cycle)),
                               HasSubstr("X or Z")));
  }
}

TEST_P(RandomLog, OfOneUnitIsCheckedAndNamesTheOthers) {
  const Capture capture = random_program(GetParam());
  const NodeId kept = Random(GetParam()).pick(capture.machine.map.units());
  Log log = log_of(capture);
  std::erase_if(log, [&](const Line& line) { return "(" + line.node + ")" != to_string(kept); });
  const Comparison result = compare(capture, log);
  EXPECT_EQ(result.flits, std::ssize(log)) << verdict(result);
  EXPECT_EQ(result.missing.size(), capture.machine.map.units().size() - 1);
  EXPECT_EQ(result.drift.rounds, 0U);
  first(log, FlitType::kReadResponse)->flip(3);
  EXPECT_THAT(verdict(compare(capture, log)), HasSubstr("gets a wrong flit"));
}

TEST(Compare, SaysThatALogIsCutShortWhereverItEnds) {
  for (Log log = log_of(two_rounds()); log.size() > 1;) {
    log.pop_back();
    if (log.back().node == "1,1" && log.back().is(FlitType::kWriteAck)) {
      // That is the whole log of a bench that watches the cluster alone.
      EXPECT_THAT(compare(two_rounds(), log).missing, testing::ElementsAre(kCore));
      continue;
    }
    EXPECT_THAT([&] { compare(two_rounds(), log); },
                ThrowsMessage<InputError>(HasSubstr("cut short")));
  }
  const std::string text = text_of(log_of(two_rounds()));
  EXPECT_THAT([&] { compare_text(two_rounds(), text.substr(0, text.size() - 9)); },
              ThrowsMessage<InputError>(HasSubstr("cut short")));
}

TEST(Compare, SaysThatALogIsOfAnotherProgram) {
  for (std::uint64_t seed = 1; seed < 6; ++seed) {
    EXPECT_THAT([&] { compare(two_rounds(), log_of(random_program(seed))); },
                ThrowsMessage<InputError>(HasSubstr("of another program")));
  }
}

TEST(Compare, RefusesAMalformedLineByItsNumber) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "has no flits"},
           {"\n57 1,1 up 11015000\n", "a.log:2: a line of a flit log is"},
           {"-1 1,1 in 11015000\n", "is no cycle"},
           {"57 1,16 in 11015000\n", "is no coordinate"},
           {"57 1,1 in 1101500\n", "but this has 7"},
           {"57 1,1 in 1101g000\n", "is not hex"},
           {"57 1,1\n", "a.log:1: a line of a flit log is"},
           {"57 1;1 in 11015000\n", "a.log:1: a line of a flit log is"},
           {"50 57 1,1 in 11015000\n", "two lines may have run together"},
           {"57 1,1 in 11015000 62 1,1 in 11015000\n", "a line of a flit log is"},
           {"# 57 1,1 in 110150001\n", "but this has 9"},
           {"fast ns 1,1 in 11015000\n", "is no time"},
           {"57 1,1 in 11015000\n50 1,1 in 11015000\n", "a.log:2: cycle 50 comes after cycle 57"},
           {"# A comment.\r57 1,1 in 11015000\r", "a.log:1: the lines end in CR alone"},
           {std::string("\xFF\xFE#\0\n\0", 6), "a short line of UTF-8 text"},
           {std::string(9000, 'a'), "not a short line"}}) {
    const std::string& log = text;
    EXPECT_THAT([&] { compare_text(two_rounds(), log); },
                ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

TEST(CompareCommand, ExitsByWhoseFaultItIs) {
  const Sandbox sandbox;
  sandbox.save("capture", two_rounds());
  Log log = log_of(two_rounds());
  sandbox.write("right.log", text_of(log));
  first(log, FlitType::kWriteData)->flip(0);
  sandbox.write("wrong.log", text_of(log));
  ASSERT_EQ(sandbox.shell("gzip -k right.log && head -c 200 right.log.gz >cut.gz").status, 0);
  const auto outcome = [&](const std::string& name) {
    const CommandResult result = sandbox.ktsim({"compare", "capture", name});
    return fmt::format("{} {}{}", result.status, result.out, result.err);
  };
  EXPECT_THAT(outcome("right.log.gz"), testing::StartsWith("0 right.log.gz: all "));
  EXPECT_THAT(outcome("wrong.log"), testing::StartsWith("1 mismatch: wrong.log:"));
  EXPECT_THAT(outcome("cut.gz"), testing::MatchesRegex("2 error: cut.gz:.*cut short.*"));
  EXPECT_THAT(outcome("none.log"), testing::StartsWith("2 error: none.log: cannot read it"));
}

TEST(PortMonitor, WritesALogThatComparesRightUnderIcarus) {
  const Sandbox sandbox;
  const Log played = log_of(two_rounds());
  sandbox.write("played.log", text_of(played));
  const std::filesystem::path source = KTSIM_SOURCE_DIR;
  sandbox.write("monitor.sv", read_text(source / "testbench/rtl/ktsim_port_monitor.sv"));
  sandbox.write("player.sv", read_text(source / "tests/testbench/cosim/log_player.sv"));
  const CommandResult tools = sandbox.shell(
      "verilator --lint-only -Wall -Wno-DECLFILENAME monitor.sv && "
      "iverilog -g2012 -o bench monitor.sv player.sv && vvp -n bench +ktsim_log=seen.log");
  ASSERT_EQ(tools.status, 0) << tools.err;
  const Comparison result = compare_log(two_rounds(), sandbox.path("seen.log"));
  EXPECT_EQ(verdict(result), "right");
  EXPECT_EQ(result.flits, std::ssize(played));
}

}  // namespace
}  // namespace ktsim::test
