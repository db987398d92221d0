// One command finds, shrinks and names each bug that is planted in the small vector core.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

class Regress : public testing::Test {
 protected:
  void SetUp() override {
#ifndef KTSIM_HAS_SMALL_CORE
    GTEST_SKIP() << "Verilator was not found";
#endif
  }

  CommandResult regress(const std::string& flags) {
    return sandbox_.shell(R"("${ktsim%/*}"/small_core_in_mesh regress )" + flags);
  }

  CommandResult on_seeds(const std::string& flags) {
    return regress(
        "--machine min --units vector --plain --faults --opcodes "
        "VMOV,VNEG,VABS,VADD,VSUB,VMUL,VFMA,"
        "VFNMA,VMAX,VMIN,VSEL,VBCAST,VSETVL,VSETI,VSETMODE,VLOOP " +
        flags);
  }

  static std::string match(const std::string& text, const char* pattern) {
    std::smatch found;
    return std::regex_search(text, found, std::regex(pattern)) ? found.str(1) : "none in: " + text;
  }

  Sandbox sandbox_;
};

struct PlantedBug {
  const char* name;
  const char* guilty;  ///< A pattern.
};

class RegressBug : public Regress, public testing::WithParamInterface<PlantedBug> {};

TEST_P(RegressBug, IsFoundWithinTwentySeedsShrunkAndNamed) {
#ifdef KTSIM_SANITIZE
  if (std::string_view(GetParam().name) != "loop") GTEST_SKIP() << "one bug takes the same paths";
#endif
  const CommandResult result =
      on_seeds(std::string("--seeds 1:20 --shrink 1 +bug=") + GetParam().name);
  ASSERT_EQ(result.status, 1) << result.out << result.err;
  EXPECT_LE(std::stoi(match(result.out, R"((\d+) kernel words?\n)")), 12) << result.out;

  const CommandResult replay =
      sandbox_.shell(match(result.out, "replay it shrunk: (.*)") + " --report r.json");
  EXPECT_EQ(replay.status, 1) << replay.err;
  const auto guilty =
      nlohmann::json::parse(sandbox_.read("r.json"))["foreign"][0]["lockstep"]["guilty"];
  ASSERT_TRUE(guilty.is_object()) << replay.err;
  EXPECT_THAT(guilty["instruction"].get<std::string>(), testing::ContainsRegex(GetParam().guilty));
  EXPECT_THAT(guilty["line"].get<std::string>(), HasSubstr("program.kasm:"));
}

INSTANTIATE_TEST_SUITE_P(
    All, RegressBug,
    testing::Values(PlantedBug{"rounding", "^VST"}, PlantedBug{"drop", "^VDRAIN"},
                    PlantedBug{"handshake", "^(DESC|IMEM)"}, PlantedBug{"loop", "^VLOOP"},
                    PlantedBug{"carry", "^V(ADD|SUB|MUL|FN?MA)"},
                    PlantedBug{"tie", "^V(ADD|SUB|MUL|FN?MA)"},
                    PlantedBug{"dependency", "^V(ADD|SUB|SEL|FN?MA)"},
                    PlantedBug{"offset", "^V(LD|ST)"}, PlantedBug{"transfer", "^V(FILL|DRAIN)"},
                    PlantedBug{"stride", "^VFILL"}),
    [](const auto& each) { return std::string(each.param.name); });

TEST_F(Regress, TheCleanCorePassesWithItsFaultsWhateverTheJobs) {
  const CommandResult one = on_seeds("--seeds 5:8 -j 1 --coverage 1.json --junit j.xml");
  EXPECT_EQ(one.status, 0) << one.out << one.err;
  EXPECT_THAT(one.out, testing::ContainsRegex("4 passed, 0 failed; [0-9,]+ flits and"));
  EXPECT_THAT(sandbox_.read("1.json"), HasSubstr(R"("outcome": "fault")"));
  EXPECT_THAT(sandbox_.read("j.xml"), HasSubstr(R"(tests="4" failures="0" errors="0")"));
  EXPECT_EQ(on_seeds("--seeds 5:8 -j 3 --coverage 3.json").out, one.out);
  EXPECT_EQ(sandbox_.read("3.json"), sandbox_.read("1.json"));
  EXPECT_FALSE(sandbox_.has("failures"));
}

TEST_F(Regress, TheLineForASteeredSeedReplaysItsFailure) {
  const std::string out = on_seeds("--seeds 1:4 --shrink 0 +bug=offset").out;
  const std::string last = out.substr(out.rfind("mismatch: "));
  EXPECT_THAT(last, HasSubstr("--weight"));
  const CommandResult replay = sandbox_.shell(match(last, "replay: (.*)"));
  EXPECT_EQ(replay.status, 1);
  EXPECT_EQ(lines_of(replay.out).at(0), lines_of(last).at(0));
}

TEST_F(Regress, TakesCapturesAndFailsIfNothingIsCompared) {
  sandbox_.save("a <job>", load_capture(example("rtl/job")));
  sandbox_.save("idle", recording("matmul_32x128x32"));
  EXPECT_THAT(regress("'a <job>' idle").out, HasSubstr("1 passed, 0 failed, 1 had no work for it"));
  EXPECT_EQ(regress("'a <job>' idle --shrink 0 --junit j.xml +bug=rounding").status, 1);
  EXPECT_THAT(sandbox_.read("j.xml"),
              testing::AllOf(HasSubstr(R"(<failure message="mismatch: a &lt;job&gt;/)"),
                             HasSubstr("<skipped")));
  for (const auto& [flags, cause] :
       {std::pair{"idle", "compared no flit"}, std::pair{"", "nothing to run"},
        std::pair{"--seeds 9:1", "--seeds"}, std::pair{"missing", "missing"},
        std::pair{"--seeds 1 --weight loops=1", "'loops' is none of"},
        std::pair{"idle --junit idle/capture.json", "capture.json"},
        std::pair{"idle +bug=typo", "stops before the end of its reset"}}) {
    const CommandResult result = regress(flags);
    EXPECT_EQ(result.status, 2) << flags;
    EXPECT_THAT(result.out + result.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace ktsim::test
