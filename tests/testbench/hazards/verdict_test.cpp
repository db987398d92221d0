// One verdict: what ruins a result fails the run, and what does not is left alone.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "testbench/assembly/assembler.h"
#include "tests/support/mailbox.h"
#include "tests/testbench/hazards/cases.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

/// A kernel that takes V0 from `x` and stores V1 to `y`, and a round that runs it.
std::string vector_job(std::string_view values, std::string_view body,
                       std::string_view name = "k") {
  return fmt::format(R"(
tensor x{2} shape=128 {0}
tensor y{2} shape=128
kernel {2}
  VFILL ad=0
  VBAR
  VLD v0 ad=1
  {1}
  VST v1 ad=1
  VDRAIN ad=2
  VHALT
end
round
  kick cores[0]
    describe 0, x{2}, (32, 8)
    describe 1, 0, (1, 8)
    describe 2, y{2}, (32, 8)
    upload {2}
    RUN addr={2}
end
)",
                     values, body, name);
}

std::string product_job(std::string_view a, std::string_view drain = "DRAIN addr=y n=16") {
  return fmt::format(R"(
tensor a shape=(16, 32) layout=entries block=(16, 64) {}
tensor b shape=(16, 32) layout=entries block=(16, 64) random=2 scale=0.02
tensor y shape=(16, 16) layout=tiles
round
  kick clusters[0]
    FILL addr=a n=8 sel=A
    FILL addr=b n=8 sel=B
    GEMM gm=4 gn=4 nk=2
    {}
end
read y
)",
                     a, drain);
}

/// A round that leaves eight IMEMs staged, and the writes that dispatch them again.
constexpr std::string_view kStaged = R"(
round
  kick cores[0]
    for i in 0..8
      IMEM addr=i
    end
end
set 0x60, 512
set 0x40, 1
set 0x68, 0
set 0x48, 8
)";

class Verdicts : public testing::TestWithParam<Timing> {
 protected:
  static Capture capture(const std::string& text) {
    return assemble("machine min\n" + text, "job.kasm").capture;
  }
  static Report report(const Capture& job) { return run(job, {.timing = GetParam()}).report; }
  static Report report(const std::string& text) { return report(capture(text)); }

  /// The ids of the findings that fail.
  template <class Job>
  static std::string failing(const Job& job) {
    std::string ids;
    for (const Finding& finding : report(job).hazards) {
      if (finding.fails) ids += std::string(entry_of(finding.hazard).id) + ";";
    }
    return ids;
  }
};
INSTANTIATE_TEST_SUITE_P(, Verdicts, testing::ValuesIn(kBothModes));

TEST_P(Verdicts, AnErratumFailsOnlyIfItChangesAResult) {
  const std::string wraps = vector_job("fill=-200", "VEXP2 v1, v0");
  const Report spoilt = report(wraps + "read yk");
  EXPECT_EQ(spoilt.verdict(), Verdict::kWrong);
  EXPECT_EQ(finding_of(spoilt, "exp2-wraps")->changed.value().elements, 128);
  EXPECT_THAT(cause_text(spoilt), HasSubstr("exp2-wraps at vector core (1,0)"));
  EXPECT_EQ(ids_to_allow(spoilt), "exp2-wraps");

  EXPECT_EQ(report(wraps + "read xk").verdict(), Verdict::kSound);
  EXPECT_EQ(report("allow exp2-wraps\n" + wraps + "read yk").verdict(), Verdict::kSound);
  const Report dropped =
      report(vector_job("fill=-200", "VEXP2 v1, v0\nVMUL v1, v1, k0") + "read yk");
  EXPECT_EQ(dropped.verdict(), Verdict::kSound);
  EXPECT_THAT(finding_of(dropped, "exp2-wraps")->message, HasSubstr("changes no result"));
}

TEST_P(Verdicts, AnAllowedErratumDoesNotGetAnotherAccused) {
  const std::string both = vector_job(
      "fill=-200", "VEXP2 v2, v0\nVSETMODE FLAT\nVCVT v3, v0\nVMUL v3, v3, k0\nVADD v1, v2, v3");
  EXPECT_EQ(failing("allow exp2-wraps\n" + both + "read yk"), "");
  EXPECT_EQ(failing("allow fp16-convert-lags\n" + both + "read yk"), "exp2-wraps;");
}

TEST_P(Verdicts, AStalePredicateThatEqualsTheNewOneDoesNoHarm) {
  const std::string select = "VMOV v1, v0\nVCMPGT p1, v0, k0\nVMOV v1, k1 pr=p1 pm=1";
  EXPECT_EQ(failing(vector_job("fill=2", select) + "read yk"), "predicate-not-ready;");
  const Report same = report(vector_job("fill=-2", select) + "read yk");
  EXPECT_NE(finding_of(same, "predicate-not-ready"), nullptr);
  EXPECT_EQ(same.verdict(), Verdict::kSound);
}

TEST_P(Verdicts, TheDefaultMachineIsPumped) {
  const std::string small = product_job("random=1 scale=0.02");
  EXPECT_EQ(failing(small), "pump-zero-block;");
  EXPECT_EQ(failing("machine pumped=false\n" + small), "");
}

TEST_P(Verdicts, ANanThatAClusterMakesFiniteFails) {
  Capture job = capture("machine pumped=false\n" + product_job("random=1"));
  EXPECT_EQ(failing(job), "");
  Bytes row(kWordBytes);
  row[1] = std::byte{0x7E};
  job.add_write(std::get<WriteOp>(job.ops[0]).address, row);
  std::rotate(job.ops.begin() + 1, job.ops.end() - 1, job.ops.end());
  const Report spoilt = report(job);
  EXPECT_TRUE(finding_of(spoilt, "non-finite-operand")->fails);
  EXPECT_EQ(finding_of(spoilt, "non-finite-operand")->results.value().elements, 16);
}

TEST_P(Verdicts, TheHostReadsNothingWrittenButMayReadPadding) {
  const std::string plain = "machine pumped=false\n";
  EXPECT_EQ(failing(plain + product_job("random=1", "")), "unwritten-read;");
  EXPECT_EQ(failing(plain + product_job("random=1", "DRAIN addr=y n=9")), "");
}

TEST_P(Verdicts, FindingsFoldWithinAKernelAndListEachInstance) {
  const std::string again = "round\nkick cores[0]\nRUN addr=first\nend\n";
  const Report found = report(vector_job("fill=200", "VEXP2 v1, v0", "first") + again +
                              vector_job("fill=200", "VMOV v2, v0\nVEXP2 v1, v2", "second"));
  std::vector<std::vector<std::size_t>> rounds;
  for (const Finding& finding : found.hazards) {
    if (finding.hazard != Hazard::kExp2Wraps) continue;
    rounds.emplace_back();
    for (const HazardInstance& instance : finding.instances)
      rounds.back().push_back(instance.round);
  }
  EXPECT_EQ(rounds, (std::vector<std::vector<std::size_t>>{{0, 1}, {2}}));
}

TEST_P(Verdicts, CoversEveryMesh) {
  Capture job =
      capture("machine meshes=2\n" + vector_job("fill=-200 at=0x10_0000_1000", "VEXP2 v1, v0"));
  std::get<Artifact>(job.ops[1]).mesh = 1;
  job.ops.emplace_back(ReadOp{{0x10'8010'0000}, 256});
  const Report found = report(job);
  EXPECT_EQ(found.verdict(), Verdict::kWrong);
  EXPECT_EQ(finding_of(found, "exp2-wraps")->mesh, 1);
  EXPECT_EQ(found.saturated, 128);
}

TEST_P(Verdicts, IsUncheckedWithoutTheChecksAndAFaultCanBeAllowed) {
  const Capture job = capture(vector_job("fill=-200", "VEXP2 v1, v0") + "read yk");
  EXPECT_EQ(run(job, {.timing = GetParam(), .hazards = {.check = false}}).report.verdict(),
            Verdict::kUnchecked);
  const std::string faults = vector_job("fill=1", "VSETI s0, 0\nVSETVL s0");
  EXPECT_EQ(ids_to_allow(report(faults)), "unit-fault");
  const Report allowed = report("allow unit-fault\n" + faults);
  EXPECT_EQ(allowed.outcome(), Outcome::kFault);
  EXPECT_EQ(allowed.verdict(), Verdict::kSound);
}

TEST_P(Verdicts, AHostThatDoesNotWaitForADispatchIsFound) {
  const auto after_kick = [](std::string_view ops) {
    return failing(
        fmt::format("{}set 0x50, 1\n{}\npoll 0x1008, 16 << 8 mask=0xffff00", kStaged, ops));
  };
  EXPECT_THAT(after_kick("set 0x50, 1"), HasSubstr("kick-while-running"));
  EXPECT_EQ(after_kick("poll 0x58, 0 mask=1\nset 0x40, 17"), "");
  EXPECT_THAT(failing(fmt::format("{}set 0x50, 1\nset 0x40, 17", kStaged)),
              HasSubstr("dispatch-state-overwritten"));
  EXPECT_THAT(failing(fmt::format("{}set 0x68, 124\nset 0x50, 1", kStaged)),
              HasSubstr("staging-overflow"));
}

TEST_P(Verdicts, AFullMailboxIsFound) {
  Capture job = capture("machine dispatch_queue_depth=16");
  for (int asked = 0; asked < 19; ++asked) {
    EXPECT_EQ(failing(job), "");
    for (const SetOp& op : control_ops(job.machine.map, kCluster, {})) job.ops.emplace_back(op);
  }
  EXPECT_EQ(failing(job), "control-flit-dropped;");
}

TEST_P(Verdicts, AWriteThatIsNotAsLongAsItSaysIsFound) {
  const auto written = [](int said, int sent) {
    Capture job = capture("const A = 0");
    const auto send = [&](FlitType type, const Word& payload) {
      for (int part = 0; part < kRegistersAFlit; ++part) {
        job.ops.emplace_back(
            SetOp{0, static_cast<std::uint16_t>(Register::kTxFlit + part),
                  part < 4 ? payload.limbs[part] : Header{kAgent, kCore, type}.packed()});
      }
      job.ops.emplace_back(SetOp{0, static_cast<std::uint16_t>(Register::kTxKick), 1});
    };
    if (said != 0) send(FlitType::kWriteRequest, encode(WriteRequest{{0x1000}, said - 1}));
    for (int word = 0; word < sent; ++word) send(FlitType::kWriteData, {});
    return failing(job);
  };
  EXPECT_EQ(written(2, 2), "");
  for (const auto& [said, sent] : {std::pair{2, 1}, {1, 2}, {0, 1}, {9, 9}})
    EXPECT_EQ(written(said, sent), "malformed-write-burst;") << said << " " << sent;
}

TEST_P(Verdicts, AHostWriteOfPartOfAWordSpoilsItsRest) {
  const std::string job = "tensor x shape=32 fill=1\nwrite x\n0000\nend\n";
  EXPECT_EQ(failing(job + "read x"), "host-partial-write;");
  EXPECT_EQ(failing(job + "read x + 32, 32"), "");
  EXPECT_THAT(report("tensor x shape=3 fill=1\nread x").hazards, IsEmpty());
}

TEST_P(Verdicts, AGatherThatTakesAWrongRowFails) {
  const auto gathered = [](int rows) {
    return report(fmt::format(R"(
tensor table shape=(16, 16) random=1
tensor out shape=({0}, 16)
write 0x1000
  00000000 01000000 02000000 03000000 04000000 05000000 06000000 07000000
  08000000 09000000 0a000000 0b000000 0c000000 0d000000 0e000000 0f000000
end
set 0x810, (1 << 44) | (table << 4)
set 0x810, (1 << 44) | (out << 4) | 1
set 0x818, (32 << 20) | ({0} << 4) | 1
set 0x820, 0
set 0x830, ({0} << 40) | 0x1000
set 0x850, (1 << 32) | 32
set 0x800, (1 << 16) | 2
poll 0x78, 0 mask=1
read out
)",
                              rows));
  };
  EXPECT_THAT(gathered(8).hazards, IsEmpty());
  ASSERT_THAT(gathered(16).hazards, SizeIs(1));
  EXPECT_EQ(cause_text(gathered(16)), "gather-index-lags at memory port (0,1), in round 0");
}

TEST_P(Verdicts, AKernelWithNoHaltIsNamedLongBeforeTheStepLimit) {
  std::int64_t steps = 0;
  RunOptions options{.timing = GetParam()};
  options.observe = [&](EventStream& events) {
    events.subscribe<KernelStepBegan>([&](const auto& /*event*/) { ++steps; });
  };
  const Report hung = run(capture("round\nkick cores[0]\nRUN\nend"), options).report;
  EXPECT_THAT(cause_text(hung), HasSubstr("has no VHALT"));
  EXPECT_LT(steps, 10 * kKernelWords);
}

}  // namespace
}  // namespace ktsim::test
