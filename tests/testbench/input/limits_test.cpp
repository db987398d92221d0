// The command past its limits, and short of memory.
#include <gmock/gmock.h>

#include "isa/agent/mover_registers.h"
#include "tests/support/sandbox.h"

#if defined(__SANITIZE_ADDRESS__)
#define KTSIM_HAS_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define KTSIM_HAS_ASAN
#endif
#endif

namespace ktsim::test {
namespace {

using testing::HasSubstr;

class Limits : public testing::Test {
 protected:
  void SetUp() override {
#ifdef KTSIM_HAS_ASAN
    GTEST_SKIP() << "AddressSanitizer cannot start under a limit on address space";
#endif
  }

  [[nodiscard]] CommandResult within_mib(int mib, const std::string& arguments) const {
    return box_.shell("ulimit -v " + std::to_string(mib << 10) + " && timeout 60 \"$ktsim\" " +
                      arguments);
  }
  void expect_refusal(const std::string& arguments, const char* cause, int mib = 120) const {
    const CommandResult ran = within_mib(mib, arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(cause));
  }
  void write_zeros(const char* name, std::uintmax_t bytes) const {
    box_.write(name, "");
    resize_file(box_.path(name), bytes);
  }

  Sandbox box_;
};

TEST_F(Limits, ARefusalNeedsLittleMemory) {
  box_.write("round.json", R"({"flits": [], "steps": []})");
  box_.write("deep.json", std::string(1'000'000, '['));
  write_zeros("huge", kMaxFileBytes + 1);
  write_zeros("large", kMaxFileBytes);
  expect_refusal("run huge", "huge: larger than the limit of 1 GiB");
  expect_refusal("run deep.json", "nested more than 64 deep");
  expect_refusal("run round.json --machine /dev/zero", "larger than the limit of 1 MiB");
  expect_refusal("run round.json --load 0=huge", "huge: larger than the limit of 4 GiB");
  expect_refusal("run round.json --load 0=large", "large: cannot read");
}

TEST_F(Limits, AnUploadOfZerosTakesNoDeviceMemory) {
  const std::string write = R"({"op": "write", "offset": 0, "size": 16777216, "addr": )";
  std::string json = R"({"format": "ktsim-capture", "version": 1, "machine": {}, "ops": [)";
  for (int part = 0; part < 16; ++part) json += write + std::to_string(part << 24) + "},";
  box_.write("zeros/capture.json", json + R"({"op": "read", "addr": 4095, "size": 2}]})");
  write_zeros("zeros/data.bin", 1 << 24);
  const CommandResult ran = within_mib(120, "run zeros --out out.bin");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(box_.read("out.bin"), std::string(2, '\0'));
}

TEST_F(Limits, AProgramThatUsesUpMemoryIsToldSoAndLeavesNoOutput) {
  Capture capture;
  const auto set = [&](Register offset, const auto& fields) {
    capture.ops.emplace_back(SetOp{0, static_cast<std::uint16_t>(offset), encode(fields).limbs[0]});
  };
  set(kMoverWalker, MoverWalker{.destination = true});
  set(kMoverDimension, MoverDimension{.destination = true, .count = 65535, .stride = 4096});
  set(kMoverAxisStep, MoverAxisStep{});
  set(kMoverControl, MoverControl{.mode = MoverMode::kFill, .go = true});
  box_.save("scatter", capture);
  for (const std::string mode : {"fast", "timed"}) {
    // Each limit is met by another allocation.
    for (int mib = 60; mib < 66; ++mib)
      expect_refusal("run scatter --out out.bin --mode " + mode, "error: out of memory", mib);
    EXPECT_FALSE(box_.has("out.bin"));
    EXPECT_THAT(within_mib(120, "sweep scatter --vary pumped=0 --out t.csv --mode " + mode).err,
                HasSubstr("crash: pumped=0: out of memory"));
  }
}

}  // namespace
}  // namespace ktsim::test
