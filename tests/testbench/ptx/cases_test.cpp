// Replays every launch in or below `$KTSIM_PTX_CASES`. A case is a capture with a `case.json`, and
// in `expect/` the allocations that the launch changes.
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>

#include "isa/base/error.h"
#include "testbench/io/input_file.h"
#include "testbench/io/json.h"
#include "testbench/ptx/capture.h"
#include "testbench/ptx/report.h"
#include "tests/support/same_bytes.h"

namespace ktsim::test {
namespace {

namespace fs = std::filesystem;
using Bytes = std::span<const std::byte>;

int integer(const JsonValue& value) {
  return static_cast<int>(value.as_unsigned(value.key, INT32_MAX));
}

ptx::Options options_of(const JsonValue& spec) {
  ptx::Options options;
  if (const JsonValue* mma = spec.find("mma"); mma != nullptr && mma->text == "split16")
    options.mma = ptx::MmaMode::kSplit16;
  // "all" has no children.
  for (const JsonValue& block : spec.at("blocks").children) {
    const auto at = [&](int axis) -> std::uint32_t { return integer(block.children.at(axis)); };
    options.blocks.push_back({at(0), at(1), at(2)});
  }
  return options;
}

/// The most representable values between two floats at one place.
std::int64_t distance(Bytes one, Bytes other, std::size_t width) {
  const auto rank = [width](Bytes bytes, std::size_t at) {
    std::int64_t bits = 0;
    std::memcpy(&bits, &bytes[at], width);
    const std::int64_t sign = std::int64_t{1} << (8 * width - 1);
    return bits >= sign ? sign - bits : bits;
  };
  std::int64_t most = 0;
  for (std::size_t at = 0; at < one.size(); at += width)
    most = std::max(most, std::abs(rank(one, at) - rank(other, at)));
  return most;
}

void check_allocation(const fs::path& directory, const JsonValue& spec,
                      const ptx::Allocation& allocation) {
  const std::string file = ptx::allocation_file(allocation.index);
  const fs::path changed = directory / "expect" / file;
  const std::vector<std::byte> wanted = read_bytes(exists(changed) ? changed : directory / file);
  ASSERT_EQ(allocation.bytes.size(), wanted.size()) << file;
  if (std::memcmp(allocation.bytes.data(), wanted.data(), wanted.size()) == 0) return;
  for (const JsonValue& rule : spec.at("compare").children) {
    if (integer(rule.at("alloc")) != allocation.index || integer(rule.at("ulp")) == 0) continue;
    const std::size_t width = rule.at("dtype").text == "f16" ? 2 : 4;
    EXPECT_LE(distance(allocation.bytes, wanted, width), integer(rule.at("ulp"))) << file;
    return;
  }
  EXPECT_TRUE(same_bytes(allocation.bytes, wanted)) << file;
}

void replay(const fs::path& directory) {
  SCOPED_TRACE(directory.filename().string());
  const JsonValue spec = parse_json(view_text(directory / "case.json").text);
  const ptx::Kernel kernel =
      ptx::load_kernel_file(directory / spec.at("ptx").text, spec.at("entry").text);
  ptx::Launch launch = ptx::load_launch(directory);
  const JsonValue* outcome = spec.find("outcome");
  if (outcome != nullptr && outcome->text == "refused") {
    EXPECT_THROW(ptx::run(kernel, launch, options_of(spec)), InputError);
    return;
  }
  const ptx::Result result = ptx::run(kernel, launch, options_of(spec));
  const std::string findings = ptx::findings_text(kernel, result);
  if (outcome == nullptr) {
    EXPECT_EQ(findings, "");
  } else {
    EXPECT_EQ(result.kernel_is_wrong() ? "wrong" : "ok", outcome->text) << findings;
    if (outcome->text == "wrong") return;
  }
  if (const JsonValue* conflicts = spec.find("shared_bank_conflicts")) {
    EXPECT_EQ(result.shared_bank_conflicts(), integer(*conflicts));
  }
  for (const ptx::Allocation& allocation : launch.allocations)
    check_allocation(directory, spec, allocation);
}

TEST(PtxCases, LeaveTheExpectedMemoryAndConflicts) {
  const char* root = std::getenv("KTSIM_PTX_CASES");
  if (root == nullptr || *root == '\0') GTEST_SKIP() << "KTSIM_PTX_CASES is not set";
  int cases = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (!exists(entry.path() / "case.json")) continue;
    ++cases;
    EXPECT_NO_THROW(replay(entry.path()));
  }
  EXPECT_GT(cases, 0) << root;
}

}  // namespace
}  // namespace ktsim::test
