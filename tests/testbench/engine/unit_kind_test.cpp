// A third kind of unit, through the example that adds one to the command.
#include "isa/machine/unit_kind.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>

#include "isa/base/error.h"
#include "sc_models/core/vector_timing.h"
#include "testbench/hazards/unit_checks.h"
#include "tests/support/instructions.h"
#include "tests/support/program.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ThirdKind : public testing::Test {
 protected:
  CommandResult command(const std::string& words) {
    return sandbox_.shell("'" KTSIM_BINARY_DIR "/relu_unit' " + words);
  }
  /// Writes the example's program, with one piece of text replaced.
  void write_program(const std::string& old_text = "", const std::string& new_text = "") {
    std::string text = read_text(KTSIM_SOURCE_DIR "/examples/unit_kind/relu.kasm");
    sandbox_.write("p.kasm", text.replace(text.find(old_text), old_text.size(), new_text));
  }

  const Sandbox sandbox_;
};

TEST_F(ThirdKind, GivesTheSameRightBytesInBothModes) {
  write_program();
  for (const std::string mode : {"timed", "fast"}) {
    const CommandResult result = command("run p.kasm --out out.bin --mode " + mode);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.err, "");
    std::array<std::array<std::uint16_t, 256>, 2> read{};
    ASSERT_EQ(sandbox_.read("out.bin").size(), sizeof read);
    std::memcpy(read.data(), sandbox_.read("out.bin").data(), sizeof read);
    auto& [product, rectified] = read;
    const auto is_negative = [](std::uint16_t bits) { return bits >= 0x8000; };
    EXPECT_GT(std::ranges::count_if(product, is_negative), 64);
    std::ranges::replace_if(product, is_negative, 0);
    EXPECT_EQ(rectified, product) << mode;
  }
}

TEST_F(ThirdKind, ShowsInTheReportAndInEveryTrace) {
  write_program();
  const CommandResult result = command(
      "run p.kasm --report r.json --trace t.txt --trace t.vcd --trace t.svg --trace t.json --trace "
      "t.html");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("rectifier (1,0)"));
  EXPECT_EQ(
      sandbox_
          .shell("jq '.profile.units[] | select(.kind == \"rectifier\") | .instructions' r.json")
          .out,
      "2\n");
  EXPECT_THAT(sandbox_.read("t.txt"),
              testing::ContainsRegex("RELU addr=0x[0-9a-f]+ n=16  # p.kasm:"));
  EXPECT_THAT(sandbox_.read("t.vcd"), AllOf(HasSubstr("module rectifier_1_0"), HasSubstr("sRELU")));
  for (const char* name : {"t.svg", "t.json", "t.html"})
    EXPECT_THAT(sandbox_.read(name), HasSubstr("rectifier (1,0)")) << name;
}

TEST_F(ThirdKind, GoesToACaptureAndBackToAssembly) {
  write_program();
  ASSERT_EQ(command("asm p.kasm -o one").status, 0);
  ASSERT_EQ(command("disasm one -o back.kasm").status, 0);
  ASSERT_EQ(command("asm back.kasm -o two").status, 0);
  EXPECT_THAT(sandbox_.read("back.kasm"), HasSubstr("LOAD addr="));
  EXPECT_EQ(sandbox_.read("one/capture.json"), sandbox_.read("two/capture.json"));
  write_program("kick rectifiers[0]", "kick cores[0]");
  EXPECT_THAT(command("run p.kasm").err, HasSubstr("vector core (1,2) cannot take this"));
}

TEST_F(ThirdKind, IsCheckedAsItselfAndNotAsACluster) {
  write_program("end\nround\n  kick rect", "  kick rect");
  EXPECT_THAT(command("check p.kasm").out,
              AllOf(HasSubstr("read-overtakes-write"), HasSubstr("LOAD addr=")));
  write_program("LOAD addr=product", "LOAD addr=0x1000");
  EXPECT_THAT(command("check p.kasm").out,
              AllOf(HasSubstr("unwritten-read"), HasSubstr("256 elements")));
  // A cluster would take this for a DRAIN.
  write_program("RELU addr", "OP_3 addr");
  EXPECT_THAT(command("check p.kasm").out, HasSubstr("unknown-opcode"));
}

TEST(UnitKinds, OneThatClashesOrLacksAPartIsRefused) {
  const auto refusal = [](const char* cause) {
    return testing::ThrowsMessage<InputError>(HasSubstr(cause));
  };
  UnitKind kind = unit_kind(NodeKind::kVectorCore);
  EXPECT_THAT([&] { add_unit_kind(kind); }, refusal("a factory for each mode"));
  kind.timed = construct<VectorTiming>;
  EXPECT_THAT([&] { add_unit_kind(kind); }, refusal("with the vector core"));
  kind.token = "mag";
  EXPECT_THAT([&] { add_unit_kind(kind); }, refusal("'mag' has a meaning already"));
  kind.token = "Two words";
  EXPECT_THAT([&] { add_unit_kind(kind); }, refusal("lower-case"));
  EXPECT_EQ(unit_kinds().size(), 2U);
}

/// Takes every RUN for a hazard.
class OwnChecks final : public UnitChecks {
 public:
  explicit OwnChecks(CheckHub& hub) : hub_(hub) {}

  using UnitChecks::on;
  void on(const InstructionBegan& event) override {
    if (event.instruction.as<VectorCommand>()->op == CommandOp::kRun)
      hub_.findings().report({Hazard::kKernelNeverHalts, event.origin});
  }

 private:
  CheckHub& hub_;
};

[[noreturn]] void exit_with_own_findings() {
  UnitKind kind = unit_kind(NodeKind::kVectorCore);
  kind.token = kind.name = kind.module = kind.list = "own";
  kind.timed = construct<VectorTiming>;
  kind.checks = construct<OwnChecks>;
  add_unit_kind(kind);
  Program program("xxx own xxx / mag mat nul / xxx nul xxx");
  const Report report = run(program.launch(kCore, {kVhalt})).report;
  std::_Exit(static_cast<int>(
      std::ranges::count(report.hazards, Hazard::kKernelNeverHalts, &Finding::hazard)));
}

// In a process of its own, since a kind cannot be taken away again.
TEST(UnitKindsDeathTest, OneMayBringItsOwnChecks) {
  EXPECT_EXIT(exit_with_own_findings(), testing::ExitedWithCode(1), "");
}

}  // namespace
}  // namespace ktsim::test
