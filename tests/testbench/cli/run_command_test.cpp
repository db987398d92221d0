// `ktsim run` as a user meets it: exit statuses, messages and files.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "testbench/input/capture_writer.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using Arguments = std::vector<std::string>;

class RunCommand : public testing::Test {
 protected:
  RunCommand() {
    program_.send(kCluster, {fill(Side::kA, program_.random_entries(1), 1),
                             fill(Side::kB, program_.random_entries(1), 1), gemm(1, 1, 1),
                             drain(program_.output(1), 1)});
    box_.save("good", program_.capture());
  }

  static std::string recording(const std::string& name) { return example("recordings/" + name); }
  [[nodiscard]] nlohmann::json report() const { return nlohmann::json::parse(box_.read("r.json")); }
  [[nodiscard]] std::string result() const {
    const Bytes bytes = run(program_).bytes;
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

  void expect_refusal(const Arguments& arguments, const std::string& cause) const {
    const CommandResult ran = box_.ktsim(arguments);
    EXPECT_EQ(ran.status, 2) << cause;
    EXPECT_THAT(ran.err, HasSubstr(cause));
    EXPECT_EQ(ran.out, "");
  }

  Sandbox box_;
  Program program_;
};

TEST_F(RunCommand, ACleanRunWritesItsBytesItsReportAndASummary) {
  const std::string capture = recording("matmul_32x128x32");
  const CommandResult ran = box_.ktsim({"run", capture, "--out", "o.bin", "--report", "r.json"});
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, HasSubstr("3,520"));
  EXPECT_THAT(ran.out, HasSubstr("The bottleneck is memory latency"));
  EXPECT_TRUE(box_.read("o.bin") == read_text(capture + "/expect/rtl.bin"));
  const nlohmann::json json = report();
  EXPECT_EQ(json.at("format"), "ktsim-report");
  EXPECT_EQ(json.at("version"), 1);
  EXPECT_EQ(json.at("outcome"), "ok");
  EXPECT_EQ(json.at("cycles"), 3520);
  EXPECT_EQ(json.at("rounds").at(0).at("cycles"), 3520);
  EXPECT_GT(json.at("settle_cycles"), 0);
  EXPECT_EQ(json.at("saturated"), 0);
}

TEST_F(RunCommand, TheFastModeHasNoCyclesAndQuietPrintsNothing) {
  const CommandResult ran =
      box_.ktsim({"run", "good", "--mode", "fast", "-q", "--out", "o.bin", "--report", "r.json"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.out + ran.err, "");
  EXPECT_TRUE(report().at("cycles").is_null());
  EXPECT_EQ(box_.read("o.bin"), result());
}

TEST_F(RunCommand, ASettingReachesTheMachine) {
  EXPECT_EQ(
      box_.ktsim({"run", "good", "--set", "dram_read_latency=110", "--report", "r.json"}).status,
      0);
  EXPECT_EQ(report().at("cycles"), run(program_).report.cycles() + 2 * 80);
}

TEST_F(RunCommand, AFaultGivesOneAndTheRunGoesOn) {
  const std::string capture = recording("fault_4_opcode");
  const CommandResult ran = box_.ktsim({"run", capture, "--out", "o.bin", "--report", "r.json"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("op 2 (round 0): vector core (1,0) signals code 4"));
  EXPECT_EQ(report().at("outcome"), "fault");
  EXPECT_EQ(report().at("rounds").at(0).at("faults").at(0).at("code"), 4);
  EXPECT_TRUE(box_.read("o.bin") == read_text(capture + "/expect/rtl.bin"));
}

TEST_F(RunCommand, AHangGivesOneAndStillWritesEveryOutput) {
  Program hangs = program_;
  hangs.read({0x8010'0000}, 2).launch(kCore, Kernel().repeat(1000, {kVbar}).add(kVhalt));
  box_.save("hangs", hangs.capture());
  const CommandResult ran =
      box_.ktsim({"run", "hangs", "--step-limit", "50", "--out", "o.bin", "--report", "r.json",
                  "--trace", "t.txt", "--trace", "t.log"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("at pc 3 after 50 steps"));
  EXPECT_EQ(report().at("outcome"), "hang");
  EXPECT_EQ(box_.read("o.bin").size(), 2 * kWordBytes);
  EXPECT_THAT(box_.read("t.txt"), HasSubstr("# never ends on (1,0): RUN"));
  EXPECT_THAT(box_.read("t.log"), testing::StartsWith("57 1,1 in 1101"));
}

TEST_F(RunCommand, ABareArtifactTakesItsMemoryFromFlags) {
  box_.write("round.json", artifact_json(std::get<Artifact>(program_.capture().ops.at(2))));
  const CommandResult ran = box_.ktsim({"run", "round.json", "--load", "0x80100000=good/data.bin",
                                        "--dump", "0x80100200:32", "--out", "o.bin"});
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(box_.read("o.bin"), result());
}

TEST_F(RunCommand, AMalformedCaptureGivesTwoARefusedReportAndNoOtherOutput) {
  const std::string json = box_.read("good/capture.json");
  const std::string data = box_.read("good/data.bin");
  const auto replaced = [&](const std::string& from, const std::string& to) {
    return std::string(json).replace(json.find(from), from.size(), to);
  };
  const std::initializer_list<std::array<std::string, 3>> cases{
      {json, data.substr(0, 300), "op 1"},
      {json.substr(0, json.size() / 2), data, "capture.json"},
      {replaced(R"("op":"read")", R"("op":"peek")"), data, "unknown op 'peek'"},
      {replaced("2148532224", "1099511627775"), data, "40-bit"},
      {replaced(R"(["kick",1,1,0,4])", R"(["kick",1,1,0,5])"), data, "op 2"},
  };
  for (const auto& [text, bytes, cause] : cases) {
    box_.write("bad/capture.json", text);
    box_.write("bad/data.bin", bytes);
    expect_refusal({"run", "bad", "--out", "o.bin", "--report", "r.json"}, cause);
    EXPECT_EQ(report().at("outcome"), "refused");
    EXPECT_THAT(box_.read("r.json"), HasSubstr("bad/capture.json"));
    EXPECT_FALSE(box_.has("o.bin"));
  }
}

TEST_F(RunCommand, WrongUsageGivesTwo) {
  expect_refusal({}, "subcommand");
  expect_refusal({"run"}, "capture");
  expect_refusal({"run", "absent"}, "absent");
  expect_refusal({"run", "good", "--mode", "slow"}, "slow");
  expect_refusal({"run", "good", "--step-limit", "0"}, "--step-limit");
  expect_refusal({"run", "good", "--set", "dram_read_latncy=3"}, "'dram_read_latency'");
  expect_refusal({"run", "good", "--load", "0x10"}, "ADDRESS=FILE");
  expect_refusal({"run", "good", "--dump", "0xFFFFFFFFFF:2"}, "40-bit");
  expect_refusal({"run", "good", "--trace", "t.xyz"}, "t.xyz");
  expect_refusal({"run", "good", "--mode", "fast", "--trace", "t.log"}, "needs cycles");
  expect_refusal({"run", "good", "--out", "absent/o.bin"}, "absent/o.bin");
}

TEST_F(RunCommand, AnInputIsNeverOverwritten) {
  box_.write("extra.bin", "extra");
  box_.write("machine.json", "{}");
  std::filesystem::create_symlink("good/data.bin", box_.path("link.bin"));
  for (const char* input :
       {"good/capture.json", "good/../good/data.bin", "link.bin", "extra.bin", "machine.json"}) {
    const std::string before = box_.read(input);
    for (const char* flag : {"--out", "--report"}) {
      expect_refusal(
          {"run", "good", "--machine", "machine.json", "--load", "0=extra.bin", flag, input},
          "not overwritten");
      EXPECT_TRUE(box_.read(input) == before) << input;
    }
  }
  expect_refusal({"run", "good", "--out", "same", "--report", "./same"}, "not overwritten");
}

}  // namespace
}  // namespace ktsim::test
