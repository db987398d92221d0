// The command neither loses what the user has stored, nor misreads it.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "testbench/io/npy.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class NothingLost : public testing::Test, public Sandbox {
 protected:
  void expect_refusal(const std::vector<std::string>& arguments, const std::string& text) const {
    const CommandResult result = ktsim(arguments);
    EXPECT_EQ(result.status, 2) << text;
    EXPECT_THAT(result.err, HasSubstr(text));
  }
  void write_capture(const std::string& ops, int version = 2) const {
    write("job/capture.json", R"({"format": "ktsim-capture", "version": )" +
                                  std::to_string(version) + R"(, "machine": {}, "ops": [)" + ops +
                                  "]}");
  }

  const std::string matmul_ = example("recordings/matmul_32x128x32");
};

TEST_F(NothingLost, AnOlderCaptureKeepsTheMachineThatItHad) {
  for (const int version : {1, 2, 3}) {
    write_capture("", version);
    const Machine machine = load_capture(path("job")).machine;
    EXPECT_EQ(machine.pumped, version == 3);
    EXPECT_EQ(machine.errata.shuffle_not_predicated, version != 3);
  }
}

TEST_F(NothingLost, ACapturesModeNumericsAndListSurviveAssemblyAndAreUsed) {
  write("a.kasm", "mode fast\nnumerics reference\nallow exp2-wraps, unit-fault\nread 0, 32\n");
  ASSERT_EQ(shell("$ktsim asm a.kasm -o job && $ktsim disasm job -o b.kasm").status, 0);
  EXPECT_THAT(read("b.kasm"),
              HasSubstr("mode fast\nnumerics reference\nallow exp2-wraps\nallow unit-fault\n"));
  ASSERT_EQ(
      shell("$ktsim run job --report a.json && $ktsim run job --mode timed --report b.json").status,
      0);
  EXPECT_EQ(nlohmann::json::parse(read("a.json"))["mode"], "fast");
  EXPECT_EQ(nlohmann::json::parse(read("b.json"))["mode"], "timed");
  EXPECT_EQ(nlohmann::json::parse(read("b.json"))["numerics"], "reference");
  write("c.kasm", "allow exp2-wrap");
  expect_refusal({"run", "c.kasm"}, "c.kasm:1:7: unknown hazard");
}

TEST_F(NothingLost, ACaptureThatCannotBeMadeAgainIsNotReplacedUnasked) {
  write("a.kasm", "read 0, 32");
  ASSERT_EQ(shell("$ktsim gen -o job && $ktsim gen -o job").status, 0);
  const std::string generated = read("job/capture.json");
  expect_refusal({"gen", "--seed", "2", "-o", "job"}, "add --force");
  expect_refusal({"asm", "a.kasm", "-o", "job"}, "add --force");
  EXPECT_EQ(read("job/capture.json"), generated);
  EXPECT_EQ(shell("$ktsim asm a.kasm -o job --force && $ktsim asm a.kasm -o job").status, 0);
}

TEST_F(NothingLost, ACleanFlightLeavesNoOlderTrace) {
  write("run.vcd", "older");
  EXPECT_EQ(ktsim({"run", matmul_, "--trace", "run.vcd", "--flight-recorder", "50"}).status, 0);
  EXPECT_FALSE(has("run.vcd"));
}

TEST_F(NothingLost, DataThatChangesAfterLoadingChangesNoRun) {
  for (const std::size_t size : {std::size_t{64}, std::size_t{33} << 20}) {
    write("job/data.bin", std::string(size, 'a'));
    write_capture(R"({"op": "write", "addr": 0, "offset": )" + std::to_string(size - 32) +
                  R"(, "size": 32})");
    const Capture capture = load_capture(path("job"));
    std::filesystem::resize_file(path("job/data.bin"), 0);
    EXPECT_EQ(std::get<WriteOp>(capture.ops[0]).bytes.back(), std::byte{'a'});
  }
}

TEST_F(NothingLost, ALoadReplacesAnOpeningInputAndLeavesAnArraysHeaderOut) {
  const std::string elements(32, 'x');
  write("x.npy", npy_header(std::array<std::int64_t, 1>{16}, 2) + elements);
  write("a.kasm", "tensor x shape=16 fill=1 at=0x1000\nread x\ntensor y shape=16 fill=1 at=0x2000");
  ASSERT_EQ(ktsim({"run", "a.kasm", "--load", "0x1000=x.npy", "--out", "out"}).status, 0);
  EXPECT_EQ(read("out"), elements);
  expect_refusal({"run", "a.kasm", "--load", "0x2000=x.npy"}, "op 2 of the capture overwrites it");
  write("wide.npy", npy_header(std::array<std::int64_t, 1>{4}, 8) + elements);
  expect_refusal({"run", "a.kasm", "--load", "0x1000=wide.npy"}, "would misread");
}

TEST_F(NothingLost, WhatWouldBeMisreadIsRefused) {
  write("job/data.bin", "ab\r\ncd\r\nef");
  write_capture(R"({"op": "write", "addr": 0, "offset": 0, "size": 8})");
  expect_refusal({"run", "job"}, "copied as text");
  write_capture(R"({"op": "set", "mseh": 1, "register": 0, "value": 0})");
  expect_refusal({"run", "job"}, "unknown key 'mseh'; is it 'mesh'?");
  write_capture(R"({"op": "read", "mesh": 1, "addr": 0, "size": 32, "note": "mine"})");
  expect_refusal({"run", "job"}, "choose the mesh");
  write("empty.kasm", "# Nothing.\n");
  expect_refusal({"run", "empty.kasm"}, "the program is empty");
  expect_refusal({"run", matmul_, "--dump", "0:0x8000000000"}, "limit of 4 GiB");
  write("model.kapk", std::string("KAPK\2\0", 6));
  expect_refusal({"run", "model.kapk"}, "a KAPK package, from a later revision");
  write("board.json", R"({"units": {"MG": []}})");
  expect_refusal({"machine", "--machine", "board.json"}, "of a later revision");
}

TEST_F(NothingLost, AMessageBlamesWhatIsAtFault) {
  write("a.kasm", "const A = 1");
  EXPECT_THAT(ktsim({"run", "a.kasm", "--set", "pumped=maybe"}).err,
              testing::StartsWith("error: --set"));
  const CommandResult hung =
      ktsim({"run", "-q", example("recordings/all_units_at_once"), "--set", "write_slots=1"});
  EXPECT_THAT(hung.err,
              HasSubstr("hangs: memory port (0,1) is blocked: each of its 1 write_slots"));
}

TEST_F(NothingLost, ControlBytesStayOffTheTerminal) {
  write("a\033[2J.kasm", "tensor x shape=16 fill=1000000.0\nread x");
  for (const char* flag : {"--margins", "--\033[2J"}) {
    const CommandResult result = ktsim({"run", "a\033[2J.kasm", flag});
    EXPECT_THAT(result.out + result.err, HasSubstr("?[2J"));
    EXPECT_THAT(result.out + result.err, Not(HasSubstr("\033")));
  }
}

TEST_F(NothingLost, SaturationIsShownEvenWhenQuiet) {
  write("a.kasm", "tensor x shape=16 fill=1000000.0\nread x");
  EXPECT_THAT(ktsim({"run", "-q", "a.kasm"}).err, HasSubstr("tensor x is clamped as it is loaded"));
  write("b.kasm", R"(
tensor a shape=(4, 32) fill=100
round
  kick clusters[0]
    FILL addr=a n=1 sel=A
    FILL addr=a n=1 sel=B
    GEMM gm=1 gn=1 nk=1
    DRAIN addr=0 n=1
end)");
  EXPECT_THAT(ktsim({"run", "-q", "b.kasm"}).err, HasSubstr("saturated at 65504: 16 elements"));
}

TEST_F(NothingLost, ASweepAndAShakeOfAWrongProgramFail) {
  const std::string wrong = example("single_buffered");
  const std::vector<std::string> sweep{"sweep", wrong,  "--vary", "fifo_latency=3,4",
                                       "--out", "t.csv"};
  const CommandResult swept = ktsim(sweep);
  EXPECT_EQ(swept.status, 1);
  EXPECT_THAT(swept.err, HasSubstr("wrong: fifo_latency=3: fill-over-live-sweep"));
  EXPECT_THAT(read("t.csv"), HasSubstr(",wrong,0,"));
  std::vector<std::string> allowed = sweep;
  allowed.insert(allowed.end(), {"--allow", "fill-over-live-sweep"});
  EXPECT_EQ(ktsim(allowed).status, 0);
  EXPECT_EQ(ktsim({"shake", "-q", wrong, "--seeds", "1", "--set", "shake_cycles=1"}).status, 1);
}

TEST_F(NothingLost, AFlitLogsTimeGoesOnAfterALongRound) {
  write("a.kasm", R"(
machine min
kernel k
  VSETI s0, 100000
  VLOOP s0, done
  VMOV v1, k0
done:
  VHALT
end
round
  kick cores[0]
    upload k
    RUN addr=k
end
round
  kick cores[0]
    IMEM
end)");
  ASSERT_EQ(ktsim({"run", "a.kasm", "--trace", "a.log"}).status, 0);
  std::vector<std::int64_t> times;
  for (const std::string& line : lines_of(read("a.log"))) times.push_back(std::stoll(line));
  EXPECT_TRUE(std::ranges::is_sorted(times));
  EXPECT_GT(times.back(), 2'000'000);
}

}  // namespace
}  // namespace ktsim::test
