// Short ways to write the commonest instructions and kernel words.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "isa/cluster/instruction.h"
#include "isa/vector/command.h"
#include "isa/vector/instruction.h"

namespace ktsim::gen {

constexpr ClusterInstruction fill(Side side, Address from, int entries, int bank = 0) {
  return {.op = ClusterOp::kFill, .addr = from, .n = entries, .sel = side, .fbank = bank};
}

constexpr ClusterInstruction gemm(int gm, int gn, int nk, int bank = 0) {
  return {.op = ClusterOp::kGemm,
          .gm = gm,
          .gn = gn,
          .nk = nk,
          .anchor = ClusterInstruction::kNeutralAnchor,
          .abank = bank,
          .bbank = bank};
}

constexpr ClusterInstruction drain(Address to, int sub_tiles) {
  return {.op = ClusterOp::kDrain, .addr = to, .n = sub_tiles};
}

/// Each burst of eight words is acknowledged to `ack`.
constexpr ClusterInstruction drain_to_node(NodeId to, int buffer, int sub_tiles, NodeId ack) {
  return {.op = ClusterOp::kDrain,
          .n = sub_tiles,
          .dnode = true,
          .dst = to,
          .dbuf = buffer,
          .dflags = 1,
          .dack = ack};
}

constexpr VectorCommand run_from(int pc) { return {.op = CommandOp::kRun, .addr = pc}; }

constexpr VectorInstruction alu(VectorOp op, int vd, int va, int vb = 0, int vc = 0) {
  return {.op = op, .vd = vd, .va = va, .vb = vb, .vc = vc};
}

/// VLD and VST walk descriptor `ad`, from L1 word `off` on.
constexpr VectorInstruction vld(int vd, int ad, int off = 0, DataType dt = DataType::kFp16) {
  return {.op = VectorOp::kLd, .vd = vd, .dt = dt, .ad = ad, .off = off};
}
constexpr VectorInstruction vst(int vd, int ad, int off = 0, DataType dt = DataType::kFp16) {
  return {.op = VectorOp::kSt, .vd = vd, .dt = dt, .ad = ad, .off = off};
}

constexpr VectorInstruction vfill(int ad, int l1 = 0) {
  return {.op = VectorOp::kFill, .ad = ad, .l1 = l1};
}
constexpr VectorInstruction vdrain(int ad, int l1 = 0) {
  return {.op = VectorOp::kDrain, .ad = ad, .l1 = l1};
}

/// It waits for the lanes to empty, so it is also the way to let results land.
constexpr VectorInstruction vsetmode(Mode mode) { return {.op = VectorOp::kSetMode, .mode = mode}; }

inline constexpr VectorInstruction kVbar{.op = VectorOp::kBar};
inline constexpr VectorInstruction kVhalt{.op = VectorOp::kHalt};

/// The words of a vector kernel.
struct Kernel {
  std::vector<std::uint32_t> words;
  bool loops = false;

  Kernel() = default;
  Kernel(std::initializer_list<VectorInstruction> instructions) { add(instructions); }

  [[nodiscard]] int size() const { return static_cast<int>(words.size()); }

  Kernel& add(const VectorInstruction& instruction) {
    words.push_back(instruction.packed());
    return *this;
  }
  Kernel& add(std::initializer_list<VectorInstruction> instructions) {
    for (const VectorInstruction& instruction : instructions) add(instruction);
    return *this;
  }
  Kernel& add(const Kernel& more) {
    words.insert(words.end(), more.words.begin(), more.words.end());
    loops |= more.loops;
    return *this;
  }
  /// A VSETI and its operand.
  Kernel& set_scalar(int index, std::uint32_t bits) {
    add({.op = VectorOp::kSetI, .vd = index}).words.push_back(bits);
    return *this;
  }
  Kernel& set_length(int length, int scalar = 15) {
    return set_scalar(scalar, static_cast<std::uint32_t>(length))
        .add(alu(VectorOp::kSetVl, 0, scalar));
  }
  /// A body has at most 15 words.
  Kernel& repeat(int passes, const Kernel& body, int scalar = 14) {
    loops = true;
    return set_scalar(scalar, static_cast<std::uint32_t>(passes))
        .add(alu(VectorOp::kLoop, 0, scalar, body.size()))
        .add(body);
  }
};

}  // namespace ktsim::gen
