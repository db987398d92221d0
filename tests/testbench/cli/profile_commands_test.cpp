// A program's own names in all that the command writes, `ktsim diff`, and a sweep of a constant.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kNamedProgram = R"(machine min
const N = 1
const BIG = 1
tensor a shape=(4, 32) layout=entries fill=BIG
tensor c shape=(4, 4) layout=tiles
for i in 0..2
  region "layer", i
    region "<attention>"
      round "scores"
        kick clusters[0]
          FILL addr=a n=N
          FILL addr=a n=1 sel=B
          GEMM gm=1 gn=1 nk=1
          DRAIN addr=c n=1
      end
    end
  end
end
read c
)";

class NamedProgram : public testing::Test {
 protected:
  void SetUp() override { sandbox_.write("p.kasm", kNamedProgram); }
  [[nodiscard]] nlohmann::json json(const char* file) const {
    return nlohmann::json::parse(sandbox_.read(file));
  }

  Sandbox sandbox_;
};

TEST_F(NamedProgram, RegionsNestAndSurviveACaptureAndItsAssembly) {
  ASSERT_EQ(sandbox_
                .shell("$ktsim asm p.kasm -o job && $ktsim disasm job -o q.kasm && "
                       "$ktsim asm q.kasm -o again && $ktsim profile again --report r.json")
                .status,
            0);
  EXPECT_EQ(sandbox_.read("job/capture.json"), sandbox_.read("again/capture.json"));
  const nlohmann::json report = json("r.json");
  ASSERT_EQ(report["regions"].size(), 2);
  EXPECT_EQ(report["regions"][0]["cycles"].get<int>() + report["regions"][1]["cycles"].get<int>(),
            report["cycles"]);
  EXPECT_EQ(report["regions"][0]["regions"][0]["name"], "<attention>");
  EXPECT_EQ(report["regions"][0]["regions"][0]["regions"][0]["name"], "scores");
  EXPECT_EQ(report["rounds"][1]["region"], nlohmann::json({"layer 1", "<attention>"}));
}

TEST_F(NamedProgram, FindingsSaturationsAndPerfettoUseThem) {
  const std::string names = "scores at p.kasm:9, in layer 0 / <attention>";
  const CommandResult big =
      sandbox_.shell("$ktsim run p.kasm -D BIG=100 --trace t.json --report r.json");
  EXPECT_THAT(big.out, HasSubstr(" in c (" + names + ")"));
  EXPECT_EQ(json("r.json")["saturations"][0]["tensor"], "c");
  std::vector<std::string> slices;
  const nlohmann::json trace = json("t.json");
  for (const auto& event : trace["traceEvents"]) {
    if (event.value("cat", "") == "region" || event.value("cat", "") == "call")
      slices.push_back(event["name"]);
  }
  EXPECT_THAT(slices, testing::UnorderedElementsAre("layer 0", "layer 1", "<attention>",
                                                    "<attention>", "scores", "scores"));
  const CommandResult wrong = sandbox_.shell("$ktsim check p.kasm -D N=257");
  EXPECT_THAT(wrong.out, AllOf(HasSubstr("  tensor: a\n"), HasSubstr("  from " + names + "\n")));
}

TEST_F(NamedProgram, MalformedNamesAreRefusedUnlessTheyAreAnOlderCapturesNote) {
  for (const int version : {2, 3}) {
    sandbox_.write("c.json", R"({"ops":[{"op":"read","addr":0,"size":0,"names":{"region":"x"}}],)"
                             R"("format":"ktsim-capture","machine":{},"version":)" +
                                 std::to_string(version) + "}");
    const CommandResult ran = sandbox_.shell("$ktsim profile c.json");
    EXPECT_EQ(ran.status, version == 2 ? 0 : 2);
    EXPECT_EQ(ran.err.find("c.json: op 0: 'names': 'region' must be an array") != std::string::npos,
              version == 3);
  }
}

TEST_F(NamedProgram, DiffPairsRegionsAndCausesAndNamesTheMachinesChange) {
  const CommandResult ran = sandbox_.shell(
      "$ktsim profile -q p.kasm --report a.json && "
      "$ktsim run -q p.kasm --set dram_read_latency=70 --report b.json && $ktsim diff a.json "
      "b.json");
  // Two entries in each of two rounds.
  EXPECT_THAT(ran.out, AllOf(HasSubstr("dram_read_latency goes from 30 to 70"),
                             testing::ContainsRegex(R"(\+80 +\+[0-9.]+%  layer 1)"),
                             testing::ContainsRegex(R"(\+160 +\+[0-9.]+%  memory)")));
}

TEST_F(NamedProgram, DiffTakesAnOlderReportAndRefusesWhatHasNoCycles) {
  sandbox_.write(
      "old.json",
      "\xEF\xBB\xBF"
      R"({"format":"ktsim-report","version":1,"outcome":"ok","cycles":9000,"rounds":[{}]})");
  const CommandResult old =
      sandbox_.shell("$ktsim run -q p.kasm --report a.json && $ktsim diff old.json a.json");
  EXPECT_THAT(old.out, AllOf(HasSubstr("times as quick"), HasSubstr("old.json has no regions")));
  const CommandResult fast =
      sandbox_.shell("$ktsim run -q p.kasm --mode fast --report f.json; $ktsim diff a.json f.json");
  EXPECT_EQ(fast.status, 2);
  EXPECT_THAT(fast.err, HasSubstr("f.json: it has no cycles"));
  EXPECT_THAT(sandbox_.shell("$ktsim diff a.json p.kasm").err, HasSubstr("p.kasm: not valid JSON"));
}

TEST_F(NamedProgram, ASweepOfAConstantGivesTheCyclesOfItsRunsAlsoAsJobs) {
  const std::string sweep = "$ktsim sweep p.kasm --vary N=1,5,x --vary dram_read_latency=60 --out ";
  ASSERT_EQ(
      sandbox_
          .shell(sweep + "a.csv && " + sweep + "b.csv --emit-jobs jobs && sh jobs && " + sweep +
                 "b.csv --merge && "
                 "$ktsim run p.kasm -D N=5 --set dram_read_latency=60 --report r.json")
          .status,
      0);
  EXPECT_EQ(sandbox_.read("a.csv"), sandbox_.read("b.csv"));
  EXPECT_THAT(sandbox_.read("a.csv"), AllOf(HasSubstr("\n5,60," + json("r.json")["cycles"].dump()),
                                            HasSubstr("\nx,60,,refused")));
}

}  // namespace
}  // namespace ktsim::test
