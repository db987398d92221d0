// The control core as a user meets it, with programs of a few words: its map, its stops, bad files.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "isa/base/error.h"
#include "testbench/firmware/elf.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

/// Where some fields lie in `elf_words`.
enum Field : std::uint8_t {
  kClass = 1,
  kType = 4,
  kEntry = 6,
  kSegmentsAt = 7,
  kFlags = 9,
  kSegmentSize = 10,
  kAddress = 16,
  kFileSize = 17,
  kSymbolsSize = 36,
  kSymbolsLink = 37,
  kSymbolName = 51
};

/// One segment at the start of RAM, which is all the function `main`.
Words elf_words(const Words& code) {
  const auto size = static_cast<std::uint32_t>(4 * code.size());
  constexpr std::uint32_t kRam = rv32::kRamBase;
  // clang-format off
  Words file{0x464C'457F, 0x01'0101, 0, 0, 243 << 16 | 2, 1, kRam, 52, 84, 0, 32 << 16 | 52,
             40 << 16 | 1, 3,
             1, 228, kRam, kRam, size, size, 5, 4,  // The segment.
             0, 1, 6, kRam, 228, size, 0, 0, 4, 0,  // The sections: code, symbols, names.
             0, 2, 0, 0, 204, 16, 2, 0, 4, 16,
             0, 3, 0, 0, 220, 8, 0, 0, 1, 0,
             0, kRam, size, 2,                      // The symbol, and its name.
             0x6E69'616D, 0};
  // clang-format on
  file.insert(file.end(), code.begin(), code.end());
  return file;
}

class ControlCore : public testing::Test {
 protected:
  CommandResult run_file(const Words& file, std::vector<std::string> arguments = {}) {
    box_.write("a.elf", {reinterpret_cast<const char*>(file.data()), 4 * file.size()});
    arguments.insert(arguments.begin(), {"run", "--firmware", "a.elf"});
    return box_.ktsim(arguments);
  }
  CommandResult run(const Words& code, std::vector<std::string> arguments = {}) {
    return run_file(elf_words(code), std::move(arguments));
  }
  void expect_stop(const Words& code, const std::string& message,
                   std::vector<std::string> arguments = {}) {
    const CommandResult result = run(code, std::move(arguments));
    EXPECT_EQ(result.status, 1) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
  }

  const Words exits_ = {
      0x100002b7,  // lui t0, 0x10000
      0x0002a223,  // sw zero, 4(t0)
  };
  Sandbox box_;
};

TEST_F(ControlCore, ReachesDeviceMemoryThroughItsPage) {
  box_.write("in.bin", "K234....");
  const Words code = {
      0x100002b7,  // lui t0, 0x10000
      0x3ff00313,  // li t1, 1023
      0x0062a623,  // sw t1, 12(t0)
      0x400003b7,  // lui t2, 0x40000
      0x0403a503,  // lw a0, 64(t2)
      0x04a3a223,  // sw a0, 68(t2)
      0x00a28023,  // sb a0, 0(t0)
      0x0002a223,  // sw zero, 4(t0)
  };
  for (const char* mode : {"timed", "fast"}) {
    const CommandResult result = run(code, {"--load", "0xffc0000040=in.bin", "--dump",
                                            "0xffc0000040:8", "--out", mode, "--mode", mode, "-q"});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.out, "K");
    EXPECT_EQ(box_.read(mode), "K234K234");
  }
}

TEST_F(ControlCore, JoinsTheHalvesOfARegisterIntoOneAccess) {
  const Words code = {
      0x100002b7,  // lui t0, 0x10000
      0x30000337,  // lui t1, 0x30000
      0x00500513,  // li a0, 5
      0x02500593,  // li a1, 37
      0x00a32023,  // sw a0, 0(t1)
      0x00b32223,  // sw a1, 4(t1)
      0x00032603,  // lw a2, 0(t1)
      0x00432683,  // lw a3, 4(t1)
      0x40c68533,  // sub a0, a3, a2
      0x00a2a223,  // sw a0, 4(t0)
  };
  const CommandResult result = run(code, {"--report", "r.json", "--set", "host_access_cycles=20"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("exit code 32 after 10 instructions and 48 cycles"));
  EXPECT_THAT(box_.read("r.json"), HasSubstr("\"exit_code\": 32"));
}

TEST_F(ControlCore, StopsWithThePcAndTheSymbol) {
  expect_stop({0x00000013, 0},
              "fault: a.elf: pc 0x80000004 in main+0x4: .word 0x00000000\n  an illegal");
  expect_stop({0x01002503}, "in main+0x0: lw a0, 16(zero)\n  a wild access, at 0x00000010");
  expect_stop({0x00a02123}, "sw a0, 2(zero)\n  a misaligned access, at 0x00000002");
  expect_stop({0x00008067}, "in main+0x0: jalr zero, 0(ra)\n  a wild jump, to 0x00000000");
  const Words lone_half = {
      0x30000337,  // lui t1, 0x30000
      0x00032223,  // sw zero, 4(t1)
  };
  expect_stop(lone_half, "a wild access, at 0x30000004");
  const Words missing_mesh = {
      0x30010337,  // lui t1, 0x30010
      0x00032503,  // lw a0, 0(t1)
  };
  expect_stop(missing_mesh, "a wild access, at 0x30010000");
  expect_stop(exits_, "has not asked for 1 of", {example("recordings/matmul_32x128x32")});
}

TEST_F(ControlCore, TellsAnEndlessPollFromALongOne) {
  const Words endless = {
      0x30001337,  // lui t1, 0x30001
      0x08832503,  // lw a0, 0x88(t1)
      0xfe050ee3,  // beqz a0, .-4
  };
  expect_stop(endless, "polls for a signal that cluster (1,1) never sends");
  expect_stop(endless, "an endless loop", {"--mode", "fast"});
  // Its registers repeat, but the count in RAM does not.
  const Words counts = {
      0x80001137,  // lui sp, 0x80001
      0x00012503,  // lw a0, 0(sp)
      0x00150513,  // addi a0, a0, 1
      0x00a12023,  // sw a0, 0(sp)
      0x00000513,  // li a0, 0
      0x00000013,  // nop
      0x00000013,  // nop
      0xfe9ff06f,  // j .-24
  };
  expect_stop(counts, "no exit after 50000 instructions", {"--firmware-limit", "50000"});
}

TEST_F(ControlCore, AWaitForAnInterruptThatCannotComeIsAHang) {
  for (const char* mode : {"timed", "fast"})
    expect_stop({0x10500073}, "main+0x0: wfi\n  a wait for an interrupt that never",
                {"--mode", mode});
}

TEST_F(ControlCore, AnAccessThatTheCardRefusesIsBadInput) {
  const Words code = {
      0x30000337,  // lui t1, 0x30000
      0x0f832503,  // lw a0, 0xf8(t1)
  };
  const CommandResult result = run(code, {"--set", "meshes=2"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("register 0xf8 of mesh 0"));
}

TEST_F(ControlCore, TakesWhatTheCrossCompilerMakesOfOrdinaryC) {
  if (std::string_view(KTSIM_DRIVER_ELF).empty()) GTEST_SKIP() << "there is no cross compiler";
  for (const char* file : {"link.ld", "start.S"})
    box_.write(file, read_text(std::string(KTSIM_SOURCE_DIR "/firmware/driver/") + file));
  const auto expect_to_run = [&](const std::string& source, const std::string& flags) {
    box_.write("a.c", source);
    const std::string compile = "riscv64-unknown-elf-gcc -march=rv32im -mabi=ilp32 -nostdlib -O2 ";
    EXPECT_EQ(box_.shell(compile + flags + " a.c -o a.elf").status, 0);
    const CommandResult result = box_.ktsim({"run", "--firmware", "a.elf"});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
  };
  expect_to_run("void _start(void) { *(volatile int*)0x10000004 = 0; }", "-Ttext=0x80000000");
  expect_to_run(R"(
    volatile int order;
    __attribute__((constructor)) static void last(void) { order = 10 * order + 2; }
    __attribute__((constructor(101))) static void first(void) { order = 1; }
    int main(void) { return order != 12; })",
                "-T link.ld start.S");
}

TEST_F(ControlCore, ShowsInTheTraces) {
  ASSERT_EQ(run(exits_, {"--trace", "t.txt", "--trace", "t.json", "--trace", "t.vcd"}).status, 0);
  EXPECT_THAT(box_.read("t.txt"),
              HasSubstr("-         1         1  core   80000004: sw zero, 4(t0)  # main\n"));
  EXPECT_THAT(box_.read("t.json"), HasSubstr("sw zero, 4(t0)  # 80000004 main"));
  EXPECT_THAT(box_.read("t.vcd"), HasSubstr("control_core"));
  EXPECT_THAT(box_.read("t.vcd"), HasSubstr("b10000000000000000000000000000100 "));
}

TEST_F(ControlCore, RefusesAMalformedFile) {
  const struct {
    int field;
    std::uint32_t value;
    const char* message;
  } cases[] = {
      {0, 0, "a.elf: this is no ELF file"},
      {kClass, 0x01'0102, "not 32-bit"},
      {kType, 62 << 16 | 2, "not for RISC-V"},
      {kType, 243 << 16 | 1, "no executable"},
      {kFlags, 1, "compressed instructions"},
      {kFlags, 4, "floating-point"},
      {kEntry, 0x8000'0002, "its entry, 0x80000002"},
      {kEntry, 0x8000'0008, "its entry, 0x80000008"},
      {kSegmentsAt, 0xFFFF'FFF0, "and its table of segments at byte 4294967312"},
      {kSegmentSize, 56 << 16, "entries of 56 bytes"},
      {kAddress, 0xFFFF'FFFC, "segment 0: 0xfffffffc to 0x100000003 is outside the RAM"},
      {kFileSize, 9, "larger in the file"},
      {kSymbolsSize, 1U << 30, "more than 1048576 symbols"},
      {kSymbolsLink, 3, "no table of names"},
      {kSymbolName, 8, "outside the table of names"},
  };
  for (const auto& [field, value, message] : cases) {
    Words file = elf_words(exits_);
    file[field] = value;
    const CommandResult result = run_file(file);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_THAT(run(exits_, {"--out", "a.elf"}).err, HasSubstr("this is an input"));
  EXPECT_THAT(box_.ktsim({"run"}).err, HasSubstr("capture is required"));
}

TEST_F(ControlCore, ADamagedFileIsRefusedOrFitsTheRam) {
  const Words good = elf_words(exits_);
  const auto bytes = std::as_bytes(std::span(good));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(parse_elf(bytes.first(size)), InputError) << size;
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    Words file = good;
    file[random() % file.size()] ^= random() >> random() % 32;
    try {
      for (const auto& [address, data] : parse_elf(std::as_bytes(std::span(file))).segments)
        EXPECT_LE(std::uint64_t{address - rv32::kRamBase} + data.size(), rv32::kRamBytes);
    } catch (const InputError&) {
    }
  }
}

}  // namespace
}  // namespace ktsim::test
