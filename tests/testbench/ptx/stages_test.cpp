// The native Swin encoder against its PTX kernel, stage by stage and cut by cut.
#include "testbench/ptx/stages.h"

#include <gmock/gmock.h>

#include <cstring>

#include "isa/ptx/block.h"
#include "testbench/ptx/capture.h"
#include "testbench/ptx/swin.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

CommandResult in_example(const Sandbox& sandbox, const std::string& commands) {
  return sandbox.shell(
      "ln -sfn '" + example("swin").string() +
      "' swin; stages() { \"$ktsim\" stages swin/capture/kernel.ptx swin/capture \"$@\"; }; " +
      commands);
}

TEST(Swin, TheReplayLeavesTheRecordedMemory) {
  const CommandResult result = in_example(
      Sandbox(),
      R"("$ktsim" ptx swin/capture/kernel.ptx swin/capture --out after && cd after && sha256sum -c ../swin/expected.sha256)");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST(Swin, EveryNativeStageEqualsTheKernelsInEitherModeAndNotInTheOther) {
  const Sandbox sandbox;
  for (const std::string mode : {"exact", "split16"}) {
    const CommandResult result = in_example(
        sandbox, "mode=" + mode + R"(; "$ktsim" swin swin/capture -o native --mma $mode &&
            stages swin/stages.json --against native --mma $mode)");
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(lines_of(result.out),
                testing::AllOf(testing::SizeIs(11), testing::Each(testing::EndsWith(" equal"))));
  }
  EXPECT_EQ(in_example(sandbox, "stages swin/stages.json --against native").status, 1);
}

TEST(Swin, AWrongOffsetOfWeightsIsLocatedAtItsStage) {
  const ptx::Kernel kernel = ptx::load_kernel_file(example("swin/capture/kernel.ptx"));
  ptx::Launch launch = ptx::load_launch(example("swin/capture"));
  const ptx::StageRun run = ptx::run_stages(
      kernel, launch, ptx::load_stages(example("swin/stages.json")), {.blocks = {{0, 0, 0}}});
  for (int phase = 0; phase < swin::kProjections; ++phase) {
    swin::Layout layout;
    layout.weights[phase] += 16;
    const auto native =
        swin::dump_stages(std::span(launch.allocations[0].bytes).first(swin::kPatchBytes),
                          launch.allocations[1].bytes, {}, layout);
    const auto first = std::ranges::find_if(run.dumps, [&](const auto& dump) {
      return ptx::compare_stage(dump, native.at(dump.name)).has_value();
    });
    EXPECT_EQ(first - run.dumps.begin(), phase);
  }
}

TEST(Stages, OneWrongBitIsNamedByBlockLaneAndElement) {
  const Sandbox sandbox;
  ASSERT_EQ(in_example(sandbox, "stages swin/stages.json --out ours").status, 0);
  std::string dump = sandbox.read("ours/phase3.bin");
  dump[((128 + 2 * 32 + 5) * 96 + 3) * 2] ^= 1;
  sandbox.write("ours/phase3.bin", dump);
  const CommandResult result = in_example(sandbox, "stages swin/stages.json --against ours");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(
      result.err,
      HasSubstr("stage phase3: 1 of 24576 elements differ\n  the first is in block (1,0,0), warp "
                "2, lane 5, element 3 (byte 2 of %r538 at line 474)"));
  EXPECT_THAT(in_example(sandbox, "stages swin/stages.json --against ours --out ours").err,
              HasSubstr("not overwritten"));
}

TEST(Stages, RegistersCanBeNamedAndWhatIsNotThereIsRefused) {
  const Sandbox sandbox;
  const auto run = [&](const std::string& stage, const std::string& flags = "--out ours") {
    sandbox.write(
        "s.json",
        R"({"format": "ktsim-stages", "version": 1, "stages": [{"name": "s", "type": "u16", )" +
            stage + "}]}");
    return in_example(sandbox, "stages s.json " + flags).err;
  };
  // The lane, and sixteen times the lane.
  const std::string lanes =
      R"("threads": 2, "registers": [{"line": 101, "names": ["%r1", "%r2053"]}])";
  EXPECT_EQ(run(lanes, "--out ours --block 1"), "");
  EXPECT_EQ(sandbox.read("ours/s.bin"), std::string("\0\0\0\0\0\0\0\0\1\0\0\0\x10\0\0\0", 16));
  EXPECT_THAT(run(lanes, "--against ours"),
              HasSubstr("s.bin: it has 16 bytes, but the stage s has 32"));
  EXPECT_THAT(run(R"("registers": [{"line": 101, "names": ["%q"]}])"),
              HasSubstr("s.json: the stage s: swin_enc2_scores uses no register '%q'"));
  EXPECT_THAT(run(R"("registers": [{"lines": [1, 100], "opcode": "mma"}])"),
              HasSubstr("no statement on lines 1 to 100"));
  EXPECT_THAT(run(R"("allocation": 2, "offset": 49150, "bytes": 4)"), HasSubstr("runs past"));
  EXPECT_THAT(run(R"("allocation": 2, "threads": 4)"), HasSubstr("'threads' does not go with"));
  EXPECT_THAT(run(R"("allocation": 2, "bytes": 0)"), HasSubstr("nothing would be compared"));
  EXPECT_THAT(run(R"("allocation": 2, "bytes": 2)", "--out ours --block 1"),
              HasSubstr("whole grid"));
  EXPECT_THAT(run(R"("alocation": 2)"),
              HasSubstr("stage 0: unknown key 'alocation'; the nearest is 'allocation'"));
}

TEST(Stages, ARunOfOneBlockDumpsAndNamesThatBlock) {
  const Sandbox sandbox;
  ASSERT_EQ(
      in_example(sandbox,
                 "stages swin/stages.json --out all && stages swin/stages.json --out one --block 1")
          .status,
      0);
  std::string scores = sandbox.read("one/scores.bin");
  EXPECT_TRUE(sandbox.read("all/scores.bin").substr(scores.size()) == scores);
  scores[6] ^= 1;
  sandbox.write("one/scores.bin", scores);
  EXPECT_THAT(in_example(sandbox, "stages swin/stages.json --against one --block 1").err,
              HasSubstr("the first is in block (1,0,0), element 3"));
}

TEST(Stages, ATf32IsShownAsARegisterHoldsIt) {
  const ptx::StageDump dump{"t",      *ptx::type_named("tf32"), std::vector<std::byte>(4), 4, 0, {},
                            {1, 1, 1}};
  const float other = 1048;
  EXPECT_THAT(ptx::compare_stage(dump, std::as_bytes(std::span(&other, 1)))->text,
              HasSubstr("(1048)"));
}

TEST(Stages, ANameThatManyScopesDeclareMeansTheOneAtItsLine) {
  const Sandbox sandbox;
  sandbox.write("s.json", R"({"format": "ktsim-stages", "version": 1, "stages": [
      {"name": "halves", "type": "u16", "registers": [{"line": 1000, "names": ["lo", "hi"]}]},
      {"name": "whole", "type": "u16", "registers": [{"line": 1000, "names": ["%r1497"]}]}]})");
  ASSERT_EQ(in_example(sandbox, "stages s.json --out ours").status, 0);
  EXPECT_TRUE(sandbox.read("ours/halves.bin") == sandbox.read("ours/whole.bin"));
}

TEST(Stages, ANativeFunctionCanStandInForTheLastPhase) {
  const ptx::Kernel kernel = ptx::load_kernel_file(example("swin/capture/kernel.ptx"));
  ptx::Launch whole = ptx::load_launch(example("swin/capture"));
  ptx::Launch cut = whole;
  const ptx::Result all = ptx::run(kernel, whole);
  const auto phase7 = [&](ptx::Block& block) {
    const std::size_t patch = block.id().x;
    for (ptx::Warp& warp : block.warps()) {
      const swin::Head head =
          swin::encode(std::span(cut.allocations[0].bytes).subspan(patch * swin::kPatchBytes),
                       cut.allocations[1].bytes, warp.index());
      // The kernel has got as far as its first word of packed keys.
      EXPECT_EQ(warp.read("%r1497")[4] & 0xFF, head.packed[1][0]);
      const std::uint64_t to =
          cut.allocations[11].base + (patch * swin::kHeads + warp.index()) * sizeof head.scores;
      std::memcpy(block.memory(ptx::Space::kGlobal, to, sizeof head.scores).data(), &head.scores,
                  sizeof head.scores);
    }
  };
  const ptx::Result part = ptx::run(kernel, cut, {.replacements = {{1085, 1577, phase7}}});
  EXPECT_EQ(cut.allocations[11].bytes, whole.allocations[11].bytes);
  EXPECT_NE(cut.allocations[10].bytes, whole.allocations[10].bytes);
  EXPECT_LT(part.statements, all.statements);
}

}  // namespace
}  // namespace ktsim::test
