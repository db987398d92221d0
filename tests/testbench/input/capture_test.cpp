// Captures and bare artifacts: what loads, and what each malformed one is told.
#include "testbench/input/capture.h"

#include <fmt/format.h>

#include <cctype>
#include <random>
#include <utility>

#include "testbench/io/json.h"
#include "tests/testbench/io/file_test.h"

namespace ktsim {
namespace {

using Case = std::pair<std::string, std::string>;

constexpr std::string_view kCapture = R"({"format": "ktsim-capture", "version": 1,
  "about": "A test.", "machine": {"map": "min", "dram_read_latency": 44}, "ops": [
  {"op": "write", "addr": 1099511627772, "offset": 2, "size": 4},
  {"op": "run", "artifact": {"machine": "kernel", "meta": {"round": 0}, "flits": [5, 6, 7],
    "steps": [["seed", 512], ["kick", 1, 2, 1, 2], ["await", 15, 0, 3], ["barrier"]]}},
  {"op": "read", "addr": 4096, "size": 32}]})";

std::string double_and_add(std::string decimal, int carry) {
  for (auto digit = decimal.rbegin(); digit != decimal.rend(); ++digit) {
    const int sum = 2 * (*digit - '0') + carry;
    *digit = static_cast<char>('0' + sum % 10);
    carry = sum / 10;
  }
  return carry != 0 ? "1" + decimal : decimal;
}

class CaptureTest : public FileTest {
 protected:
  Capture load(std::string_view json) const {
    put("data.bin", "abcdef");
    put("capture.json", json);
    return load_capture(directory());
  }

  Capture load_edited(std::string_view from, std::string_view to) const {
    std::string json(kCapture);
    return load(json.replace(json.find(from), from.size(), to));
  }

  Artifact::Slot load_flit(const std::string& flit) const {
    const Capture capture =
        load_capture(put("a.json", R"({"steps": [], "flits": [)" + flit + "]}"));
    return std::get<Artifact>(capture.ops.at(0)).slots.at(0);
  }

  static std::string text_of(const Op& op) {
    const auto bytes = std::get<WriteOp>(op).bytes;
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
};

TEST_F(CaptureTest, ReadsEveryField) {
  const Capture capture = load(kCapture);
  EXPECT_EQ(capture.source, (directory() / "capture.json").string());
  EXPECT_EQ(capture.about, "A test.");
  EXPECT_EQ(capture.machine.map.units().size(), 2U);
  EXPECT_EQ(capture.machine.dram_read_latency, 44);
  ASSERT_EQ(capture.ops.size(), 3U);
  EXPECT_EQ(std::get<WriteOp>(capture.ops[0]).address.value, kAddressSpace - 4);
  EXPECT_EQ(text_of(capture.ops[0]), "cdef");
  EXPECT_EQ(std::get<ReadOp>(capture.ops[2]).address.value, 4096U);
  EXPECT_EQ(std::get<ReadOp>(capture.ops[2]).size, 32U);

  const auto& round = std::get<Artifact>(capture.ops[1]);
  EXPECT_EQ(round.name, "kernel");
  EXPECT_EQ(round.slots.at(2).payload, (Word{{7, 0, 0, 0}}));
  ASSERT_EQ(round.steps.size(), 4U);
  EXPECT_EQ(std::get<Seed>(round.steps[0]).credit, 512);
  EXPECT_EQ(std::get<Kick>(round.steps[1]).node, (NodeId{1, 2}));
  EXPECT_EQ(std::get<Kick>(round.steps[1]).base, 1);
  EXPECT_EQ(std::get<Kick>(round.steps[1]).count, 2);
  EXPECT_EQ(std::get<Await>(round.steps[2]).node, (NodeId{15, 0}));
  EXPECT_EQ(std::get<Await>(round.steps[2]).count, 3);
  EXPECT_TRUE(std::holds_alternative<Barrier>(round.steps[3]));
}

TEST_F(CaptureTest, TakesAByteOrderMarkCrlfAndUpperCase) {
  std::string json = "\xEF\xBB\xBF";
  for (const char c : kCapture) {
    if (c == '\n') json += '\r';
    json += static_cast<char>(std::toupper(c));
  }
  const Capture capture = load(json);
  EXPECT_EQ(capture.machine, load(kCapture).machine);
  EXPECT_EQ(capture.ops.size(), 3U);
}

TEST_F(CaptureTest, ACopyKeepsItsBytes) {
  Capture copy;
  {
    Capture first = load(kCapture);
    first.add_write({64}, {std::byte{'x'}, std::byte{'y'}});
    copy = first;
  }
  EXPECT_EQ(text_of(copy.ops.front()), "cdef");
  EXPECT_EQ(text_of(copy.ops.back()), "xy");
}

TEST_F(CaptureTest, ABareArtifactIsOneRoundOnTheDefaultMachine) {
  const Capture capture = load_capture(put("round.json", R"({"flits": [1], "steps": []})"));
  EXPECT_EQ(capture.machine, Machine{});
  ASSERT_EQ(capture.ops.size(), 1U);
  EXPECT_EQ(std::get<Artifact>(capture.ops[0]).slots.size(), 1U);
}

TEST_F(CaptureTest, FlitsOfEveryWidthKeepEveryBit) {
  std::mt19937 random(1);
  // Grown a bit at a time, from the top, both as digits and as limbs.
  std::string decimal = "0";
  Artifact::Slot want;
  auto& limbs = want.payload.limbs;
  for (int bits = 1; bits <= 288; ++bits) {
    std::uint64_t bit = bits == 1 ? 1 : random() % 2;
    decimal = double_and_add(decimal, static_cast<int>(bit));
    for (std::uint64_t& limb : limbs) bit = std::exchange(limb, limb << 1 | bit) >> 63;
    want.header = want.header << 1 | static_cast<std::uint32_t>(bit);

    const std::string hex = fmt::format("\"0x{:x}{:016x}{:016X}{:016x}{:016x}\"", want.header,
                                        limbs[3], limbs[2], limbs[1], limbs[0]);
    for (const std::string& text : {decimal, hex}) {
      const Artifact::Slot slot = load_flit(text);
      EXPECT_EQ(slot.payload, want.payload) << text;
      EXPECT_EQ(slot.header, want.header) << text;
    }
  }
}

TEST_F(CaptureTest, HexNeedsNoPrefixWhereItCannotBeDecimal) {
  EXPECT_EQ(load_flit(R"("1F")").payload.limbs[0], 0x1FU);
  EXPECT_EQ(load_flit(R"("010")").payload.limbs[0], 0x10U);
  EXPECT_EQ(load_flit("\"1" + std::string(63, '0') + "\"").payload.get({255, 252}), 1U);
  EXPECT_EQ(load_flit("\"" + std::string(72, 'f') + "\"").header, 0xFFFFFFFFU);
}

TEST_F(CaptureTest, ADecimalFlitMayBeQuotedWhereItCannotBeHex) {
  const std::string digits =
      "8142072986265092430837174029924259322635442304605516393817591323792550920192";
  EXPECT_EQ(load_flit('"' + digits + '"').payload, load_flit(digits).payload);
  EXPECT_EQ(load_flit("1" + std::string(19, '0')).payload, (Word{{10'000'000'000'000'000'000U}}));
}

TEST_F(CaptureTest, AnyOtherIntegerMayBeAHexStringOrAFloatThatIsExact) {
  EXPECT_EQ(std::get<ReadOp>(load_edited("4096", "4100.0").ops[2]).address.value, 4100U);
  EXPECT_THAT([] { return parse_json("9007199254740992.0").as_unsigned("x", UINT64_MAX); },
              refuses_with("x must be an integer"));
  EXPECT_EQ(std::get<ReadOp>(load_edited("4096", R"("0X10a0")").ops[2]).address.value, 0x10A0U);
  for (const char* bad :
       {R"("4096")", R"("0x")", R"("0x-1")", "4.1e3", "4.5", R"("0x10000000000")"})
    EXPECT_THAT([&] { load_edited("4096", bad); }, refuses_with("'addr' must be an integer"));
}

TEST_F(CaptureTest, WritesOfTheSameBytesAllCountTowardsTheirLimit) {
  std::string writes;
  for (int count = 0; count < 256; ++count)
    writes += R"({"op": "write", "addr": 0, "offset": 0, "size": 33554432},)";
  std::string json(kCapture);
  put("capture.json", json.insert(json.find(R"({"op")"), writes));
  std::filesystem::resize_file(put("data.bin", ""), 32 << 20);
  EXPECT_THAT([&] { load_capture(directory()); },
              refuses_with("op 256: the writes add up to 8589934596 bytes, over the limit"));
}

TEST_F(CaptureTest, RefusesAFlitThatCouldBeMisread) {
  const Case cases[] = {
      {"2.49e81", "is a float"},
      {"5.0", "is a float"},
      {R"("2.49e+81")", "is a float"},
      {"8142072986265092" + std::string(60, '0'), "is a float"},
      {"\"8142072986265092" + std::string(60, '0') + '"', "is a float"},
      {"-1", "is negative"},
      {"null", "must be an integer or a hex string"},
      {R"("123")", "could be decimal or hex"},
      {R"("0xg")", "in hex"},
      {R"("0x")", "in hex"},
      {"\"0x1" + std::string(72, '0') + "\"", "288 bits"},
      {"497323236409786642155382248146820840100456150797347717440463976893159497012533375533056",
       "288 bits"},
      {std::string(300, '9'), "288 bits"},
  };
  for (const Case& bad : cases) {
    EXPECT_THAT([&] { load_flit(bad.first); }, refuses_with("a.json: flit 0: ", bad.second));
  }
}

TEST_F(CaptureTest, NamesTheFileTheOperationAndTheCause) {
  struct Edit {
    std::string from, to, message;
  };
  const Edit edits[] = {
      {"ktsim-capture", "other", "the format is 'other'"},
      {R"("version": 1)", R"("version": 0)", "ktsim-capture has no version 0"},
      {R"("version": 1)", R"("version": "1")", "'version' must be an integer"},
      {R"("machine")", R"("machin")", "the key 'machine' is missing"},
      {R"("ops")", R"("opz")", "the key 'ops' is missing"},
      {R"("ops": [)", R"("ops": 3, "x": [)", "'ops' must be an array, not '3'"},
      {R"("ops")", R"("ops": [], "ops")", "the key 'ops' is given twice"},
      {"44", "0", "machine: dram_read_latency must be"},
      {R"("size": 4)", R"("sise": 4)", "op 0: the key 'size' is missing"},
      {R"("size": 4)", R"("size": 5)", "op 0: 5 bytes at 0xfffffffffc run past the end"},
      {R"("size": 4)", R"("size": -4)", "op 0: 'size' must be an integer from 0"},
      {R"("offset": 2)", R"("offset": 3)", "op 0: needs 4 bytes from offset 3, but"},
      {R"("offset": 2)", R"("offset": 18446744073709551615)", "op 0: 'offset' must be"},
      {R"("run")", R"("jump")", "op 1: unknown op 'jump'"},
      {"[5, 6, 7]", "{}", "op 1: 'flits' must be an array, not an object"},
      {"[5, 6, 7]", "[5, 6e70]", "op 1: flit 1: '6e70' is a float"},
      {"[5, 6, 7]", "[5, 6,]", "op 1: not valid JSON at line 4"},
      {"[5, 6, 7]", std::string(1000, '['), "op 1: JSON nested more than"},
      {"512", "65536", "op 1: step 0: credit must be an integer from 0 to 65535"},
      {"1, 2, 1, 2]", "1, 2, 2, 2]",
       "op 1: step 1: a kick of 2 from slot 2 runs past the artifact"},
      {"1, 2, 1, 2]", "1, 2, 127, 2]",
       "op 1: step 1: a kick of 2 from slot 127 runs past slot 127"},
      {"1, 2, 1, 2]", "1, 2, 1]", "op 1: step 1: the form of this step is [\"kick\", x, y, base"},
      {"15, 0", "16, 0", "op 1: step 2: x must be an integer from 0 to 15, not '16'"},
      {R"(["barrier"])", R"(["fence"])", "op 1: step 3: unknown step 'fence'"},
      {R"(["barrier"])", "[]", "op 1: step 3: the step is empty"},
      {R"({"op": "read")", R"(7, {"op": "read")", "op 2: an op must be an object"},
      {"4096", "1099511627776", "op 2: 'addr' must be an integer from 0 to 1099511627775"},
      {"32}", "4294967297}", "op 2: the reads add up to 4294967297 bytes"},
      {"32}]}", "32", "op 2: not valid JSON"},
  };
  for (const Edit& edit : edits) {
    EXPECT_THAT([&] { load_edited(edit.from, edit.to); },
                refuses_with("capture.json: " + edit.message));
  }
}

TEST_F(CaptureTest, ANewerVersionIsBlamedBeforeItsNewOperations) {
  EXPECT_THAT([&] { load(R"({"format": "ktsim-capture", "ops": [{"op": "new"}], "version": 4})"); },
              refuses_with("ktsim-capture version 4 is newer"));
}

TEST_F(CaptureTest, NamesAMissingOrForeignFile) {
  EXPECT_THAT([&] { load_capture(directory()); }, refuses_with("has no capture.json"));
  EXPECT_THAT([&] { load_capture(directory() / "none"); }, refuses_with("none", "No such file"));
  EXPECT_THAT([&] { load_capture(put("capture.json", kCapture)); },
              refuses_with("op 0: ", "data.bin", "No such file"));
  EXPECT_THAT([&] { load("{}"); }, refuses_with("neither a capture"));
  EXPECT_THAT([&] { load("[]"); }, refuses_with("must be an object"));
}

TEST_F(CaptureTest, EveryTruncationIsRefused) {
  for (std::size_t size = 0; size < kCapture.size(); ++size) {
    EXPECT_THAT([&] { load(kCapture.substr(0, size)); }, refuses_with("not valid JSON"));
  }
}

TEST(Examples, EveryCaptureLoads) {
  int captures = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(KTSIM_SOURCE_DIR "/examples")) {
    if (entry.path().filename() != "capture.json") continue;
    EXPECT_FALSE(load_capture(entry.path()).ops.empty()) << entry.path();
    ++captures;
  }
  EXPECT_GE(captures, 12);
}

}  // namespace
}  // namespace ktsim
