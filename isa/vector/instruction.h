// The 32-bit words of a vector kernel.
#pragma once

#include <cstdint>
#include <string>

#include "isa/base/fields.h"
#include "isa/flit/address.h"
#include "isa/vector/opcodes.h"

namespace ktsim {

/// Where an ALU operand comes from.
enum class Source : std::uint8_t { kVector, kScalar, kChain, kConstant };
/// The element type of a load, store or conversion. Any other is a fault.
enum class DataType : std::uint8_t { kFp16 = 1, kFp32 = 2 };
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

  [[nodiscard]] constexpr OpClass op_class() const { return opcode_row(op).op_class; }
  [[nodiscard]] constexpr bool is_alu() const { return op_class() == OpClass::kAlu; }
  [[nodiscard]] constexpr bool is_compare() const {
    return ktsim::is_compare(opcode_row(op).lane_op);
  }

  /// Each opcode is a form of its own, since each reads the word differently.
  static constexpr Forms form_of(VectorOp code) { return Forms{1} << static_cast<int>(code); }
  [[nodiscard]] constexpr Forms form() const { return form_of(op); }

  static constexpr auto fields() {
    using I = VectorInstruction;
    const auto tabled = [](auto each) {
      Forms forms = 0;
      for (std::size_t code = 0; code < kVectorOpcodes.size(); ++code)
        forms |= kVectorOpcodes[code].has_field(each.name) ? Forms{1} << code : 0;
      return each.in(forms);
    };
    return std::tuple{
        field("", &I::op, 31, 27),
        tabled(field("kind", &I::kind, 7, 5)),
        tabled(field("mode", &I::mode, 14, 13)),
        tabled(field("dt", &I::dt, 26, 24)),
        tabled(field("vd", &I::vd, 20, 17)),
        tabled(field("va", &I::va, 16, 13)),
        tabled(field("vb", &I::vb, 12, 9)),
        tabled(field("vc", &I::vc, 8, 5)),
        tabled(field("sa", &I::sa, 26, 25)),
        tabled(field("sb", &I::sb, 24, 23)),
        tabled(field("sc", &I::sc, 22, 21)),
        tabled(field("pr", &I::pr, 4, 3)),
        tabled(field("pm", &I::pm, 2, 1)),
        tabled(field("ad", &I::ad, 23, 21)),
        tabled(field("off", &I::off, 13, 0).as(Notation::kSigned)),
        tabled(field("l1", &I::l1, 8, 0)),
        tabled(field("node", &I::node, 24)),
        tabled(field("ack", &I::ack, 25)),
        tabled(field("dst", &I::dst, 20, 17).split({16, 13})),
        tabled(field("buffer", &I::buffer, 12, 9)),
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
