// The opcodes of a vector kernel, a row each. Decoder, datapath, timing, checks and assembler read
// it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/numerics/arithmetic.h"

namespace ktsim {

// clang-format off
enum class VectorOp : std::uint8_t {
  kMov,   kNeg,     kAbs,  kAdd,   kSub,   kMul,   kFma,   kFnma,
  kMax,   kMin,     kSel,  kCmpLt, kCmpGt, kCmpEq, kExp2,  kLog2,
  kInv,   kRsqrt,   kCvt,  kRed,   kLd,    kSt,    kBcast, kShuf,
  kSetVl, kSetMode, kSetI, kLoop,  kBar,   kFill,  kDrain, kHalt,
};
// clang-format on

/// The opcodes of one class take the same way through the core.
enum class OpClass : std::uint8_t {
  kAlu,
  kMove,  ///< Between registers, past the lanes.
  kReduce,
  kLoad,
  kStore,
  kFill,
  kDrain,
  kSetLength,
  kSetMode,
  kSetImmediate,
  kLoop,
  kBarrier,
  kHalt,
};

/// An operand: its field, and the letters of the register files that it can name.
struct OperandRole {
  std::string_view field;
  std::string_view files;
};

struct VectorOpcode {
  std::string_view mnemonic;
  OpClass op_class{};
  std::array<OperandRole, 4> operands;  ///< In the order of assembly.
  std::string_view more_fields;         ///< Those that it has besides, each between spaces.
  /// The later words of a chain are not checked for being ALU words. The lanes number VINV and
  /// VRSQRT as the kernel numbers VCVT and VRED, and pass `a` on for any code above.
  LaneOp lane_op = LaneOp::kMov;

  [[nodiscard]] constexpr bool has_operand(std::string_view field) const {
    return std::ranges::count(operands, field, &OperandRole::field) != 0;
  }
  [[nodiscard]] constexpr bool has_field(std::string_view field) const {
    for (auto at = more_fields.find(field); at != std::string_view::npos;
         at = more_fields.find(field, at + 1)) {
      if (more_fields[at - 1] == ' ' && more_fields[at + field.size()] == ' ') return true;
    }
    return has_operand(field);
  }
};

inline constexpr std::array<VectorOpcode, 32> kVectorOpcodes = [] {
  using enum OpClass;
  using L = LaneOp;
  constexpr OperandRole kD{"vd", "v"};
  constexpr OperandRole kP{"pr", "p"};
  constexpr OperandRole kA{"va", "vskc"};
  constexpr OperandRole kB{"vb", "vskc"};
  constexpr OperandRole kC{"vc", "vskc"};
  constexpr std::string_view kAll = " vd va vb vc sa sb sc pr pm ";
  // clang-format off
  return std::array<VectorOpcode, 32>{{
      {"VMOV",     kAlu, {kD, kA},         kAll, L::kMov},
      {"VNEG",     kAlu, {kD, kA},         kAll, L::kNeg},
      {"VABS",     kAlu, {kD, kA},         kAll, L::kAbs},
      {"VADD",     kAlu, {kD, kA, kC},     kAll, L::kAdd},
      {"VSUB",     kAlu, {kD, kA, kC},     kAll, L::kSub},
      {"VMUL",     kAlu, {kD, kA, kB},     kAll, L::kMul},
      {"VFMA",     kAlu, {kD, kA, kB, kC}, kAll, L::kFma},
      {"VFNMA",    kAlu, {kD, kA, kB, kC}, kAll, L::kFnma},
      {"VMAX",     kAlu, {kD, kA, kB},     kAll, L::kMax},
      {"VMIN",     kAlu, {kD, kA, kB},     kAll, L::kMin},
      {"VSEL",     kAlu, {kD, kA, kB, kC}, kAll, L::kSel},
      {"VCMPLT",   kAlu, {kP, kA, kB},     kAll, L::kCmpLt},
      {"VCMPGT",   kAlu, {kP, kA, kB},     kAll, L::kCmpGt},
      {"VCMPEQ",   kAlu, {kP, kA, kB},     kAll, L::kCmpEq},
      {"VEXP2",    kAlu, {kD, kA},         kAll, L::kExp2},
      {"VLOG2",    kAlu, {kD, kA},         kAll, L::kLog2},
      {"VINV",     kAlu, {kD, kA},         kAll, L::kInv},
      {"VRSQRT",   kAlu, {kD, kA},         kAll, L::kRsqrt},
      {"VCVT",     kMove,         {kD, {"va", "v"}}, " dt ", L::kInv},
      {"VRED",     kReduce,       {{{"kind"}, {"vd", "s"}, {"va", "v"}, {"vb", "v"}}}, " pr ", L::kRsqrt},
      {"VLD",      kLoad,         {kD}, " dt ad off "},
      {"VST",      kStore,        {kD}, " dt ad off "},
      {"VBCAST",   kMove,         {{{"vd", "vs"}, {"va", "vs"}}}, " sa "},
      {"VSHUF",    kMove,         {kD, {"va", "v"}, {"vb", "s"}}, " pr pm "},
      {"VSETVL",   kSetLength,    {{{"va", "s"}}}},
      {"VSETMODE", kSetMode,      {{{"mode"}}}},
      {"VSETI",    kSetImmediate, {{{"vd", "sk"}, {"value"}}}, " sa "},
      {"VLOOP",    kLoop,         {{{"va", "s"}, {"until"}}}, " vb "},
      {"VBAR",     kBarrier},
      {"VFILL",    kFill,         {}, " ad l1 "},
      {"VDRAIN",   kDrain,        {}, " ad l1 node ack dst buffer "},
      {"VHALT",    kHalt},
  }};
  // clang-format on
}();

constexpr const VectorOpcode& opcode_row(VectorOp op) {
  return kVectorOpcodes[static_cast<std::size_t>(op)];
}

enum class Reduction : std::uint8_t { kSum, kMax, kMin, kSumSq, kDot, kExpSum, kAny, kAll };

struct ReductionKind {
  std::string_view name;
  /// What the tree's nodes do. ANY and ALL have no tree, and test a predicate register.
  std::optional<LaneOp> node{};
  /// What half of the tree's lanes do to the operands first, which makes a beat half a chunk.
  std::optional<LaneOp> leaf{};
  bool keeps_leaves = false;  ///< Then `vb` is their target, and no operand.
};

inline constexpr std::array<ReductionKind, 8> kReductions{{
    {"SUM", LaneOp::kAdd},
    {"MAX", LaneOp::kFoldMax},
    {"MIN", LaneOp::kFoldMin},
    {"SUMSQ", LaneOp::kAdd, LaneOp::kMul},
    {"DOT", LaneOp::kAdd, LaneOp::kMul},
    {"EXPSUM", LaneOp::kAdd, LaneOp::kExp2, true},
    {"ANY"},
    {"ALL"},
}};

constexpr const ReductionKind& reduction_row(Reduction kind) {
  return kReductions[static_cast<std::size_t>(kind)];
}

}  // namespace ktsim
