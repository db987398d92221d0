// `ktsim ptx` on the bundled transpose, as it is and with mistakes planted.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "testbench/io/json.h"
#include "testbench/io/npy.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::StartsWith;

/// The kernel is `k.ptx`, and its launch is in `c`. Each element of the input is its own index.
class PtxCommand : public testing::Test {
 protected:
  PtxCommand() {
    const std::filesystem::path examples = KTSIM_SOURCE_DIR "/examples/ptx";
    copy(examples / "transpose.ptx", sandbox_.path("k.ptx"));
    copy(examples / "transpose", sandbox_.path("c"));
  }

  [[nodiscard]] CommandResult run(const std::string& flags = "") const {
    return sandbox_.shell("\"$ktsim\" ptx k.ptx c " + flags);
  }

  void edit(const std::string& file, std::string_view from, std::string_view to) const {
    std::string text = sandbox_.read(file);
    sandbox_.write(file, text.replace(text.find(from), from.size(), to));
  }

  /// What is said of a wrong kernel, which must have this outcome.
  [[nodiscard]] std::string findings(const std::string& outcome,
                                     const std::string& flags = "") const {
    const CommandResult result = run("--report r.json " + flags);
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(parse_json(sandbox_.read("r.json")).at("outcome").text, outcome);
    return result.err;
  }

  /// A refusal leaves no file behind.
  [[nodiscard]] std::string refusal(const std::string& flags) const {
    const CommandResult result = run(flags);
    EXPECT_EQ(result.status, 2) << flags;
    expect_no_output();
    return result.err;
  }

  void expect_no_output() const {
    EXPECT_EQ(sandbox_.shell("find . -mindepth 1 | LC_ALL=C sort | xargs").out,
              "./c ./c/alloc-0.bin ./c/alloc-1.bin ./c/args.bin ./c/manifest.txt ./k.ptx\n");
  }

  Sandbox sandbox_;
};

TEST_F(PtxCommand, RunsOnArraysAndSavesTheSameLaunchAsACapture) {
  const std::string header = npy_header(std::array<std::int64_t, 3>{2, 32, 32}, 4);
  sandbox_.write("x.npy", header + sandbox_.read("c/alloc-0.bin"));
  const std::string launch =
      "\"$ktsim\" ptx k.ptx --grid 2 --block-size 32,8 --arg x.npy --arg 'y=float32[2,32,32]' "
      "--arg ";
  ASSERT_EQ(sandbox_.shell(launch + "33 --out arrays --save saved").status, 0);
  ASSERT_EQ(run("--out wanted").status, 0);
  EXPECT_TRUE(sandbox_.read("arrays/y.npy") == header + sandbox_.read("wanted/alloc-1.bin"));
  EXPECT_TRUE(sandbox_.read("saved/alloc-1.bin") == std::string(8192, 0));
  ASSERT_EQ(sandbox_.shell("\"$ktsim\" ptx k.ptx saved --out again").status, 0);
  EXPECT_TRUE(sandbox_.read("again/alloc-1.bin") == sandbox_.read("wanted/alloc-1.bin"));

  const std::vector<std::pair<std::string, std::string>> refusals{
      {"33 --save saved", "add --force"},
      {"33 --out .", "x.npy"},
      {"1.5", "is a .u32, and cannot take the float 1.5"},
      {"4294967296", "out of range"},
      {"x.npy", "cannot take an array"},
      {"1 --arg 2", "takes 3 arguments, and is given 4"},
      {"'z=float8[2]'", "'float8' is none of"},
      {"z", "the form is a number"},
      {"33 --symbol a=x.npy", "it has none"}};
  for (const auto& [rest, cause] : refusals) {
    const CommandResult result = sandbox_.shell(launch + rest);
    EXPECT_EQ(result.status, 2) << rest;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  EXPECT_THAT(sandbox_.shell("\"$ktsim\" ptx k.ptx --list").out,
              HasSubstr("parameter 1 at byte 8: .u64 to"));
}

TEST_F(PtxCommand, WritesTheMemoryAndTheSameReportOnAnyNumberOfThreads) {
  ASSERT_EQ(run("--out after --report one.json --threads 1").status, 0);
  std::vector<float> wanted;
  for (int index = 0; index < 2048; ++index) {
    const int source = index / 1024 * 1024 + index % 32 * 32 + index / 32 % 32;
    wanted.push_back(static_cast<float>(source));
  }
  EXPECT_TRUE(sandbox_.read("after/alloc-1.bin") ==
              std::string(reinterpret_cast<const char*>(wanted.data()), 8192));
  EXPECT_TRUE(sandbox_.read("after/alloc-0.bin") == sandbox_.read("c/alloc-0.bin"));
  EXPECT_EQ(run("--report two.json --threads 2 -q").out, "");
  EXPECT_EQ(sandbox_.read("one.json"), sandbox_.read("two.json"));
}

TEST_F(PtxCommand, NamesTheLineWithBankConflictsUntilItsRowsArePadded) {
  // Each of the 32 columns of a tile takes 31 further wavefronts.
  EXPECT_THAT(lines_of(run("--block 1 --report r.json").out),
              ElementsAre("transpose: ok, 1 block of 256 threads, 664 warp statements, 992 shared "
                          "bank conflicts",
                          "  line 41: 992 conflicts in 32 accesses", "    ld.shared.f32 %f1, [%r8]",
                          "    lane i reads 4 bytes at 0x0 + 128·i: 32 lanes in bank 0"));
  const JsonValue report = parse_json(sandbox_.read("r.json"));
  const JsonValue& store = report.at("banks").children.at(1);
  EXPECT_EQ(store.at("line").text, "30");
  EXPECT_EQ(store.at("pattern").text, "lane i writes 4 bytes at 0x0 + 4·i: no conflict");
  edit("c/args.bin", "\x20", "\x21");
  EXPECT_THAT(lines_of(run().out), ElementsAre(HasSubstr(" 0 shared bank conflicts")));
}

TEST_F(PtxCommand, DumpsRegistersInTheTypeAskedForAndOnlyActiveLanes) {
  edit("k.ptx", "mov.u32 %r5, tile;", "mov.u32 %r5, tile; setp.lt.u32 %p0, %r2, 2;");
  edit("k.ptx", "\n\n    mov.u32 %r6", "\n@%p0 sub.u32 %r0, %r2, 1;\n    mov.u32 %r6");
  const auto dump = [&](const std::string& request) {
    return lines_of(run("-q --block 1 --dump " + request).out);
  };
  EXPECT_THAT(dump("27:%f0.f32"),
              IsSupersetOf({StartsWith("%f0 after line 27, block (1,0,0), warp 7: ld.global"),
                            StartsWith("  lane 16: 1040 1041 1042 ")}));
  EXPECT_THAT(dump("27:f0").at(1), StartsWith("  lane  0: 44800000 44802000 "));
  EXPECT_THAT(dump("27:f0.f16").at(1), testing::ContainsRegex("lane  0: +0,4.5 +0.0078125,4.5 "));
  EXPECT_THAT(dump("22:r0.s32").at(1), StartsWith("  lane  0: -1  0  -  - "));
  EXPECT_THAT(dump("23:r5,p0").at(6), StartsWith("  lane  0: 1 1 0 0 "));
}

TEST_F(PtxCommand, ANameThatInlineAssemblyReusesMeansTheRegisterOfItsLine) {
  edit("k.ptx", "mov.u32 %r5, tile;\n",
       "mov.u32 %r5, tile; { .reg .b32 t; mov.b32 t, 1; }\n{ .reg .b16 t; mov.b16 t, 2; }");
  edit("k.ptx", "bar.sync 0;", "{ .reg .b8 t; ld.param.b8 t, [pitch]; } bar.sync 0;");
  EXPECT_THAT(lines_of(run("--dump 21:t --dump 22:t --dump 35:t --trace t.txt").out),
              IsSupersetOf({StartsWith("  lane  0: 00000001 "), StartsWith("  lane  0: 0002 "),
                            StartsWith("  lane  0: 20 ")}));
  EXPECT_THAT(sandbox_.read("t.txt"), HasSubstr(" 22 mov.b16 t, 2  t=2\n"));
}

TEST_F(PtxCommand, SaysWhereARegistersBytesWereLoadedFrom) {
  EXPECT_THAT(
      lines_of(run("-q --block 0 --provenance 44:f0,f1,r1,r2").out),
      IsSupersetOf({"  lane  3: bytes 0-3 from global 0x10c0c (allocation 0 + 3084) at line 27",
                    "  lane  3: bytes 0-3 from shared 0x180 at line 41",
                    "  lane  3: bytes 0-3 from param 0x10 at line 17",
                    "  lane  3: bytes 0-3 from no load"}));
}

TEST_F(PtxCommand, TheLogAndTheTimelineHaveTheSameStatementsInIssueOrder) {
  ASSERT_EQ(run("--trace t.txt --trace t.JSON").status, 0);
  const std::vector<std::string> log = lines_of(sandbox_.read("t.txt"));
  EXPECT_EQ(log.at(3), "2 (0,0,0) 0 ffffffff 17 ld.param.u32 %r1, [pitch]  %r1=20");
  EXPECT_THAT(log.at(4), HasSubstr("%tid.x  %r2=0,1,2,3,4,5,6,7,8,9,a,"));
  std::size_t issued = 0;
  const JsonValue timeline = parse_json(sandbox_.read("t.JSON"));
  for (const JsonValue& event : timeline.at("traceEvents").children) {
    if (event.at("ph").text != "X") continue;
    const JsonValue& args = event.at("args");
    ASSERT_THAT(log.at(++issued),
                StartsWith(fmt::format("{} ({},0,0) {} {} {} {}", event.at("ts").text,
                                       std::stoi(event.at("pid").text) - 1,
                                       std::stoi(event.at("tid").text) % 32, args.at("lanes").text,
                                       args.at("line").text, args.at("statement").text)));
  }
  // In each of 16 warps, no lane takes the branch that ends either loop.
  EXPECT_EQ(issued, 16 * (83 - 2));
  EXPECT_EQ(log.size(), issued + 1);
}

TEST_F(PtxCommand, AMissingBarrierIsARaceAndAReadOfWhatNothingWrote) {
  edit("k.ptx", "bar.sync 0;", "");
  EXPECT_THAT(findings("race"),
              AllOf(HasSubstr("error[shared-race]: k.ptx:30, block (0,0,0), thread (0,1,0)"),
                    HasSubstr("which thread (1,0,0) reads at line 41 with no barrier between"),
                    HasSubstr("warning[unwritten-read]: k.ptx:41, block (0,0,0), thread (1,0,0)")));
}

TEST_F(PtxCommand, AReadOfWhatNothingWroteIsOnlyAWarning) {
  edit("k.ptx", "%f1, [%r8]", "%f1, [%r8+4]");
  const CommandResult result = run();
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err,
            "warning[unwritten-read]: k.ptx:41, block (0,0,0), thread (31,7,0), and 1 more\n"
            "  ld.shared.f32 %f1, [%r8+4]\n"
            "  it reads shared memory at 0x1000, which nothing has written\n");
}

TEST_F(PtxCommand, AnAccessOutsideAnAllocationEndsTheRunAndItsLog) {
  edit("k.ptx", "[%rd4]", "[%rd4+4]");
  EXPECT_THAT(findings("fault", "--trace t.txt"),
              AllOf(StartsWith("error[bad-access]: k.ptx:44, block (1,0,0), thread (31,7,0)\n"),
                    HasSubstr("byte 8192 of allocation 1, which has 8192")));
  EXPECT_THAT(lines_of(sandbox_.read("t.txt")).back(), HasSubstr("(1,0,0) 7 ffffffff 44 st."));
}

TEST_F(PtxCommand, WhatWouldNeverEndIsAHang) {
  EXPECT_THAT(findings("hang", "--statement-limit 100"), StartsWith("error[statement-limit]"));
  edit("k.ptx", "bar.sync 0;", "bar.sync 0, 288;");
  EXPECT_THAT(findings("hang"), AllOf(StartsWith("error[deadlock]: k.ptx:35, block (0,0,0)"),
                                      HasSubstr("for 288 threads at barrier 0")));
}

TEST_F(PtxCommand, RefusesWhatDoesNotFitAndLeavesNothing) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--dump 27", "--dump 27: the form is LINE:REG"},
      {"--dump 24:r1", "no statement of the kernel begins on line 24 of k.ptx; the next is on"},
      {"--dump 27:r1.f64", "%r1 has only 32 bits"},
      {"--provenance 27:r1,", "transpose uses no register ''"},
      {"--block 1,x", "the form is X,Y,Z"},
      {"--block 0,1", "block (0,1,0) is outside the grid of (2,1,1)"},
      {"--entry other", "its entries are: transpose"},
      {"--trace t.vcd", "t.vcd: a trace of PTX is a .txt or a .json file"},
      {"--trace none/t.txt", "none/t.txt: cannot write"},
      {"--trace r.json", "r.json: this is another output"},
      {"--trace c/manifest.txt", "this is an input"}};
  const std::string outputs = " --out a/b --report r.json --trace u.txt";
  for (const auto& [flags, cause] : cases) EXPECT_THAT(refusal(flags + outputs), HasSubstr(cause));
  for (const char* flags : {"--out c", "--out c/../c/", "--report k.ptx", "--report c/args.bin"})
    EXPECT_THAT(refusal(flags), HasSubstr("this is an input"));

  edit("k.ptx", "bar.sync 0", "frob.b64 %rd1");
  EXPECT_THAT(refusal(outputs), HasSubstr("k.ptx:35: the instruction frob is not supported"));
}

TEST_F(PtxCommand, AWriteThatFailsIsAnErrorAndLeavesNothing) {
  for (const std::string flags : {"--out a", "--trace t.json", "--report r.json"}) {
    const CommandResult result = sandbox_.shell("ulimit -f 1; \"$ktsim\" ptx k.ptx c " + flags);
    EXPECT_EQ(result.status, 2) << flags;
    EXPECT_THAT(result.err, HasSubstr("cannot write"));
    expect_no_output();
  }
  // The dump is more than a pipe holds.
  EXPECT_THAT(run("--out a --provenance 27:r1,r2,r3,r4,r5,r6,r7,f0 | head -1").out,
              StartsWith("%r1 after line 27"));
  expect_no_output();
}

}  // namespace
}  // namespace ktsim::test
