// The 32-bit words of a vector kernel.
#pragma once

#include <cstdint>
#include <string>

#include "isa/base/fields.h"
#include "isa/mesh/address.h"

namespace ktsim {

// clang-format off
enum class VectorOp : std::uint8_t {
  kMov,   kNeg,     kAbs,  kAdd,   kSub,   kMul,   kFma,   kFnma,
  kMax,   kMin,     kSel,  kCmpLt, kCmpGt, kCmpEq, kExp2,  kLog2,
  kInv,   kRsqrt,   kCvt,  kRed,   kLd,    kSt,    kBcast, kShuf,
  kSetVl, kSetMode, kSetI, kLoop,  kBar,   kFill,  kDrain, kHalt,
};
// clang-format on

/// Where an ALU operand comes from.
enum class Source : std::uint8_t { kVector, kScalar, kChain, kConstant };
/// The element type of a load, store or conversion. Any other is a fault.
enum class DataType : std::uint8_t { kFp16 = 1, kFp32 = 2 };
enum class Reduction : std::uint8_t { kSum, kMax, kMin, kSumSq, kDot, kExpSum, kAny, kAll };
/// How the sixteen lanes are joined: side by side, in chains of two or four, or as a tree.
enum class Mode : std::uint8_t { kFlat, kD2, kD4, kTree };

struct VectorInstruction {
  VectorOp op{};
  int vd = 0;
  int va = 0;
  int vb = 0;
  int vc = 0;
  Source sa{};
  Source sb{};
  Source sc{};
  int pr = 0;  ///< The predicate register that a compare writes, or that masks the result.
  int pm = 0;  ///< 0 writes every element, 1 those whose bit is set, 2 and 3 the others.
  DataType dt{};
  int ad = 0;   ///< The descriptor that is walked.
  int off = 0;  ///< Added to a VLD's or VST's walk.
  int l1 = 0;   ///< The L1 word at which a VFILL or VDRAIN starts.
  Reduction kind{};
  Mode mode{};
  bool node = false;  ///< A VDRAIN goes to a unit, not to memory.
  bool ack = false;
  NodeId dst;
  int buffer = 0;

  [[nodiscard]] constexpr bool is_alu() const { return op <= VectorOp::kRsqrt; }
  [[nodiscard]] constexpr bool is_compare() const {
    return op >= VectorOp::kCmpLt && op <= VectorOp::kCmpEq;
  }

  /// Each opcode is a form of its own, since each reads the word differently.
  template <class... Ops>
  static constexpr Forms forms_of(Ops... ops) {
    return ((Forms{1} << static_cast<int>(ops)) | ...);
  }
  [[nodiscard]] constexpr Forms form() const { return forms_of(op); }

  static constexpr auto fields() {
    using I = VectorInstruction;
    using enum VectorOp;
    constexpr Forms kAlu = forms_of(kCvt) - 1;
    return std::tuple{
        field("", &I::op, 31, 27),
        field("kind", &I::kind, 7, 5).in(forms_of(kRed)),
        field("mode", &I::mode, 14, 13).in(forms_of(kSetMode)),
        field("dt", &I::dt, 26, 24).in(forms_of(kCvt, kLd, kSt)),
        field("vd", &I::vd, 20, 17).in(kAlu | forms_of(kCvt, kRed, kLd, kSt, kBcast, kShuf, kSetI)),
        field("va", &I::va, 16, 13).in(kAlu | forms_of(kCvt, kRed, kBcast, kShuf, kSetVl, kLoop)),
        field("vb", &I::vb, 12, 9).in(kAlu | forms_of(kRed, kShuf, kLoop)),
        field("vc", &I::vc, 8, 5).in(kAlu),
        field("sa", &I::sa, 26, 25).in(kAlu | forms_of(kBcast, kSetI)),
        field("sb", &I::sb, 24, 23).in(kAlu),
        field("sc", &I::sc, 22, 21).in(kAlu),
        field("pr", &I::pr, 4, 3).in(kAlu | forms_of(kRed, kShuf)),
        field("pm", &I::pm, 2, 1).in(kAlu | forms_of(kShuf)),
        field("ad", &I::ad, 23, 21).in(forms_of(kLd, kSt, kFill, kDrain)),
        field("off", &I::off, 13, 0).in(forms_of(kLd, kSt)).as(Notation::kSigned),
        field("l1", &I::l1, 8, 0).in(forms_of(kFill, kDrain)),
        field("node", &I::node, 24).in(forms_of(kDrain)),
        field("ack", &I::ack, 25).in(forms_of(kDrain)),
        field("dst", &I::dst, 20, 17).split({16, 13}).in(forms_of(kDrain)),
        field("buffer", &I::buffer, 12, 9).in(forms_of(kDrain)),
    };
  }

  [[nodiscard]] constexpr std::uint32_t packed() const {
    return static_cast<std::uint32_t>(encode(*this).limbs[0]);
  }
  static constexpr VectorInstruction unpack(std::uint32_t word) {
    return decode<VectorInstruction>({{word}});
  }
};

std::string to_string(VectorOp op);
std::string to_string(Source source);
std::string to_string(DataType type);
std::string to_string(Reduction kind);
std::string to_string(Mode mode);
/// The mnemonic, and those fields that the opcode uses and that are not zero.
std::string to_string(const VectorInstruction& instruction);

}  // namespace ktsim
