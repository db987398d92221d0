// The table of RV32IM, which gives each instruction's encoding, text and effect.
#include "isa/rv32/hart.h"

#include <fmt/format.h>

#include <string_view>

namespace ktsim::rv32 {
namespace {

using U32 = std::uint32_t;
using enum Trap::Cause;

enum class Form : std::uint8_t { kR, kI, kShift, kOffset, kS, kB, kU, kJ, kFence, kSystem, kCsr };
using enum Form;

constexpr U32 bits(U32 word, int high, int low) { return word >> low & ((2U << (high - low)) - 1); }
constexpr U32 rd(U32 word) { return bits(word, 11, 7); }
constexpr U32 rs1(U32 word) { return bits(word, 19, 15); }
constexpr U32 rs2(U32 word) { return bits(word, 24, 20); }

/// Signed, and wide enough that no product or quotient overflows.
constexpr std::int64_t sign(U32 value) { return static_cast<std::int32_t>(value); }

constexpr U32 immediate(Form form, U32 w) {
  const auto from = [&](int bit) { return static_cast<U32>(sign(w) >> 31) << bit; };
  switch (form) {
    case kShift: return rs2(w);
    case kS: return from(11) | bits(w, 30, 25) << 5 | bits(w, 11, 7);
    case kB: return from(12) | bits(w, 7, 7) << 11 | bits(w, 30, 25) << 5 | bits(w, 11, 8) << 1;
    case kU: return w & 0xFFFF'F000;
    case kJ: return from(20) | bits(w, 19, 12) << 12 | bits(w, 20, 20) << 11 | bits(w, 30, 21) << 1;
    default: return from(11) | bits(w, 30, 20);
  }
}

/// The bits that tell an instruction from the others.
constexpr U32 mask(Form form) {
  switch (form) {
    case kR:
    case kShift: return 0xFE00'707F;
    case kU:
    case kJ: return 0x0000'007F;
    case kSystem: return 0xFFFF'FFFF;
    case kCsr: return 0x000F'F07F;
    default: return 0x0000'707F;
  }
}

constexpr U32 kHighHalf = 0x80;

/// Of a counter's low half, or else nothing. The time is the count of cycles.
constexpr std::string_view counter_name(U32 csr) {
  switch (csr & ~kHighHalf) {
    case 0xB00: return "mcycle";
    case 0xB02: return "minstret";
    case 0xC00: return "cycle";
    case 0xC01: return "time";
    case 0xC02: return "instret";
    default: return {};
  }
}

/// An instruction under way. `a` and `b` are the values of rs1 and rs2.
struct Step {
  Bus& bus;
  U32 pc, a, b, imm;
  U32 next = pc + 4;
  std::optional<U32> rd{};
  std::optional<Trap> trap{};

  void jump(U32 target) {
    if (target % 4 != 0) trap = {kMisalignedJump, target};
    next = target;
  }
  void call(U32 target) {
    rd = next;
    jump(target);
  }
  void branch(bool taken) {
    if (taken) jump(pc + imm);
  }
  template <class Value>
  void load() {
    U32 value = 0;
    if (aligned(sizeof(Value)) && !bus.load(a + imm, sizeof(Value), value))
      trap = {kWildAccess, a + imm};
    rd = static_cast<U32>(static_cast<Value>(value));
  }
  void store(unsigned bytes) {
    if (aligned(bytes) && !bus.store(a + imm, bytes, b)) trap = {kWildAccess, a + imm};
  }
  void read_counter() {
    const U32 csr = bits(imm, 11, 0);
    if (counter_name(csr).empty()) trap = {kIllegal};
    const std::uint64_t count =
        counter_name(csr).ends_with("ret") ? bus.instructions() : bus.cycles();
    rd = static_cast<U32>((csr & kHighHalf) != 0 ? count >> 32 : count);
  }
  bool aligned(unsigned bytes) {
    if ((a + imm) % bytes != 0) trap = {kMisalignedAccess, a + imm};
    return !trap;
  }
};

struct Definition {
  std::string_view name;
  Form form;
  U32 match;
  void (*effect)(Step&);
};

// clang-format off
constexpr auto kTable = std::to_array<Definition>({
    {"lui",    kU,      0x0000'0037, [](Step& s) { s.rd = s.imm; }},
    {"auipc",  kU,      0x0000'0017, [](Step& s) { s.rd = s.pc + s.imm; }},
    {"jal",    kJ,      0x0000'006F, [](Step& s) { s.call(s.pc + s.imm); }},
    {"jalr",   kOffset, 0x0000'0067, [](Step& s) { s.call((s.a + s.imm) & ~1U); }},
    {"beq",    kB,      0x0000'0063, [](Step& s) { s.branch(s.a == s.b); }},
    {"bne",    kB,      0x0000'1063, [](Step& s) { s.branch(s.a != s.b); }},
    {"blt",    kB,      0x0000'4063, [](Step& s) { s.branch(sign(s.a) < sign(s.b)); }},
    {"bge",    kB,      0x0000'5063, [](Step& s) { s.branch(sign(s.a) >= sign(s.b)); }},
    {"bltu",   kB,      0x0000'6063, [](Step& s) { s.branch(s.a < s.b); }},
    {"bgeu",   kB,      0x0000'7063, [](Step& s) { s.branch(s.a >= s.b); }},
    {"lb",     kOffset, 0x0000'0003, [](Step& s) { s.load<std::int8_t>(); }},
    {"lh",     kOffset, 0x0000'1003, [](Step& s) { s.load<std::int16_t>(); }},
    {"lw",     kOffset, 0x0000'2003, [](Step& s) { s.load<std::uint32_t>(); }},
    {"lbu",    kOffset, 0x0000'4003, [](Step& s) { s.load<std::uint8_t>(); }},
    {"lhu",    kOffset, 0x0000'5003, [](Step& s) { s.load<std::uint16_t>(); }},
    {"sb",     kS,      0x0000'0023, [](Step& s) { s.store(1); }},
    {"sh",     kS,      0x0000'1023, [](Step& s) { s.store(2); }},
    {"sw",     kS,      0x0000'2023, [](Step& s) { s.store(4); }},
    {"addi",   kI,      0x0000'0013, [](Step& s) { s.rd = s.a + s.imm; }},
    {"slti",   kI,      0x0000'2013, [](Step& s) { s.rd = sign(s.a) < sign(s.imm); }},
    {"sltiu",  kI,      0x0000'3013, [](Step& s) { s.rd = s.a < s.imm; }},
    {"xori",   kI,      0x0000'4013, [](Step& s) { s.rd = s.a ^ s.imm; }},
    {"ori",    kI,      0x0000'6013, [](Step& s) { s.rd = s.a | s.imm; }},
    {"andi",   kI,      0x0000'7013, [](Step& s) { s.rd = s.a & s.imm; }},
    {"slli",   kShift,  0x0000'1013, [](Step& s) { s.rd = s.a << s.imm; }},
    {"srli",   kShift,  0x0000'5013, [](Step& s) { s.rd = s.a >> s.imm; }},
    {"srai",   kShift,  0x4000'5013, [](Step& s) { s.rd = sign(s.a) >> s.imm; }},
    {"add",    kR,      0x0000'0033, [](Step& s) { s.rd = s.a + s.b; }},
    {"sub",    kR,      0x4000'0033, [](Step& s) { s.rd = s.a - s.b; }},
    {"sll",    kR,      0x0000'1033, [](Step& s) { s.rd = s.a << s.b % 32; }},
    {"slt",    kR,      0x0000'2033, [](Step& s) { s.rd = sign(s.a) < sign(s.b); }},
    {"sltu",   kR,      0x0000'3033, [](Step& s) { s.rd = s.a < s.b; }},
    {"xor",    kR,      0x0000'4033, [](Step& s) { s.rd = s.a ^ s.b; }},
    {"srl",    kR,      0x0000'5033, [](Step& s) { s.rd = s.a >> s.b % 32; }},
    {"sra",    kR,      0x4000'5033, [](Step& s) { s.rd = sign(s.a) >> s.b % 32; }},
    {"or",     kR,      0x0000'6033, [](Step& s) { s.rd = s.a | s.b; }},
    {"and",    kR,      0x0000'7033, [](Step& s) { s.rd = s.a & s.b; }},
    {"fence",  kFence,  0x0000'000F, [](Step&) {}},
    {"ecall",  kSystem, 0x0000'0073, [](Step& s) { s.trap = {kCall}; }},
    {"ebreak", kSystem, 0x0010'0073, [](Step& s) { s.trap = {kCall}; }},
    {"wfi",    kSystem, 0x1050'0073, [](Step& s) { s.bus.wait_for_interrupt(); }},
    {"csrr",   kCsr,    0x0000'2073, [](Step& s) { s.read_counter(); }},
    {"mul",    kR,      0x0200'0033, [](Step& s) { s.rd = s.a * s.b; }},
    {"mulh",   kR,      0x0200'1033, [](Step& s) { s.rd = sign(s.a) * sign(s.b) >> 32; }},
    {"mulhsu", kR,      0x0200'2033, [](Step& s) { s.rd = sign(s.a) * s.b >> 32; }},
    {"mulhu",  kR,      0x0200'3033, [](Step& s) { s.rd = std::uint64_t{s.a} * s.b >> 32; }},
    {"div",    kR,      0x0200'4033, [](Step& s) { s.rd = s.b ? sign(s.a) / sign(s.b) : -1; }},
    {"divu",   kR,      0x0200'5033, [](Step& s) { s.rd = s.b ? s.a / s.b : ~0U; }},
    {"rem",    kR,      0x0200'6033, [](Step& s) { s.rd = s.b ? sign(s.a) % sign(s.b) : s.a; }},
    {"remu",   kR,      0x0200'7033, [](Step& s) { s.rd = s.b ? s.a % s.b : s.a; }},
});
// clang-format on

/// The opcode and funct3, which few instructions share.
constexpr U32 group_of(U32 word) { return bits(word, 14, 12) << 5 | bits(word, 6, 2); }

/// By group, the rows that a word may match. Zero ends the list, so they count from 1.
constexpr auto kRowsOfGroup = [] {
  std::array<std::array<std::uint8_t, 4>, 256> rows{};
  for (U32 group = 0; group < rows.size(); ++group) {
    for (std::size_t row = 0, found = 0; row < kTable.size(); ++row) {
      if ((group & group_of(mask(kTable[row].form))) == group_of(kTable[row].match))
        rows[group][found++] = static_cast<std::uint8_t>(row + 1);
    }
  }
  return rows;
}();

const Definition* decode(U32 word) {
  for (const std::uint8_t row : kRowsOfGroup[group_of(word)]) {
    if (row == 0) break;
    const Definition& definition = kTable[row - 1];
    if ((word & mask(definition.form)) == definition.match) return &definition;
  }
  return nullptr;
}

}  // namespace

std::optional<Trap> execute(Hart& hart, Bus& bus, std::uint32_t word) {
  const Definition* definition = decode(word);
  if (definition == nullptr) return Trap{kIllegal};
  Step step{bus, hart.pc, hart.x[rs1(word)], hart.x[rs2(word)], immediate(definition->form, word)};
  definition->effect(step);
  if (step.trap) return step.trap;
  if (step.rd && rd(word) != 0) hart.x[rd(word)] = *step.rd;
  hart.pc = step.next;
  return std::nullopt;
}

std::string to_text(std::uint32_t word, std::uint32_t pc) {
  static constexpr std::array<std::string_view, 32> kNames{
      "zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
      "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
      "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};
  const Definition* definition = decode(word);
  if (definition == nullptr) return fmt::format(".word {:#010x}", word);
  const std::string_view name = definition->name;
  const std::string_view d = kNames[rd(word)];
  const std::string_view a = kNames[rs1(word)];
  const std::string_view b = kNames[rs2(word)];
  const U32 imm = immediate(definition->form, word);
  switch (definition->form) {
    case kR: return fmt::format("{} {}, {}, {}", name, d, a, b);
    case kI:
    case kShift: return fmt::format("{} {}, {}, {}", name, d, a, sign(imm));
    case kOffset: return fmt::format("{} {}, {}({})", name, d, sign(imm), a);
    case kS: return fmt::format("{} {}, {}({})", name, b, sign(imm), a);
    case kB: return fmt::format("{} {}, {}, {:#x}", name, a, b, pc + imm);
    case kU: return fmt::format("{} {}, {:#x}", name, d, imm >> 12);
    case kJ: return fmt::format("{} {}, {:#x}", name, d, pc + imm);
    case kCsr:
      if (const U32 csr = bits(imm, 11, 0); !counter_name(csr).empty())
        return fmt::format("{} {}, {}{}", name, d, counter_name(csr),
                           (csr & kHighHalf) != 0 ? "h" : "");
      return fmt::format("{} {}, {:#x}", name, d, bits(imm, 11, 0));
    default: return std::string(name);
  }
}

std::string to_string(const Trap& trap) {
  switch (trap.cause) {
    case kIllegal:
      return "an illegal instruction: the core has RV32IM, wfi and reads of its counters";
    case kCall: return "a call of an environment, which this platform lacks";
    case kMisalignedJump: return fmt::format("a misaligned jump, to {:#010x}", trap.address);
    case kMisalignedAccess: return fmt::format("a misaligned access, at {:#010x}", trap.address);
    case kWildAccess: return fmt::format("a wild access, at {:#010x}", trap.address);
    case kWildFetch: break;
  }
  return fmt::format("a wild jump, to {:#010x}, where there is no RAM", trap.address);
}

}  // namespace ktsim::rv32
