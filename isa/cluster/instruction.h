// A cluster's instruction: one layout for FILL, GEMM and DRAIN.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "isa/base/fields.h"
#include "isa/events/decoded_instruction.h"
#include "isa/flit/address.h"
#include "isa/numerics/entry_words.h"

namespace ktsim {

/// Any other opcode retires and does nothing.
enum class ClusterOp : std::uint8_t { kFill = 1, kGemm = 2, kDrain = 3 };

/// What a `CU_DATA` burst can be addressed to in a cluster.
enum ClusterBuffer : int { kBufferA = 0, kBufferB = 1, kBufferTile = 2 };

struct ClusterInstruction {
  /// The anchor at which the scale exponents' biases cancel, so a product has its true value.
  static constexpr int kNeutralAnchor = 40;

  ClusterOp op{};
  Address addr;  ///< A FILL's source or a drain's target; in a node, 32 times the word offset.
  int n = 0;     ///< A FILL's entries or a DRAIN's sub-tiles.

  // FILL
  Side sel{};
  int fbank = 0;
  int eoff = 0;
  bool preq = false;  ///< The operand is MXFP7 in memory already.
  int npeer = 0;
  std::uint32_t peers = 0;

  // GEMM
  int gm = 0;
  int gn = 0;
  int nk = 0;
  int anchor = 0;
  bool acc = false;
  int abank = 0;
  int aoff = 0;
  int bbank = 0;
  int boff = 0;
  bool emit = false;  ///< Send each sub-tile out as its last K block is added.

  // DRAIN, and an emitting GEMM
  bool fuse = false;  ///< Read nothing: wait for the words of an emitting GEMM.
  bool dnode = false;
  NodeId dst;
  int dbuf = 0;
  int dflags = 0;
  NodeId dack;
  int dmesh = 0;
  NodeId dfin;

  /// The hardware reads a count of zero as one.
  [[nodiscard]] constexpr int count() const { return std::max(n, 1); }
  [[nodiscard]] constexpr int rows() const { return std::max(gm, 1); }
  [[nodiscard]] constexpr int columns() const { return std::max(gn, 1); }
  [[nodiscard]] constexpr int blocks() const { return std::max(nk, 1); }
  [[nodiscard]] constexpr int sub_tiles() const { return rows() * columns(); }
  /// A DRAIN into another cluster's tile sends accumulators as they are, two words each.
  [[nodiscard]] constexpr bool drains_raw() const { return dnode && dbuf == kBufferTile; }

  // The forms say which fields mean something. No fields overlap, so all are always encoded.
  static constexpr Forms kFillForm = 1;
  static constexpr Forms kGemmForm = 2;
  static constexpr Forms kDrainForm = 4;
  static constexpr Forms kTargetForm = 8;

  [[nodiscard]] Forms used_forms() const;
  [[nodiscard]] InstructionTraits traits() const;

  static constexpr auto fields() {
    using I = ClusterInstruction;
    return std::tuple{
        field("", &I::op, 255, 252),
        field("addr", &I::addr, 251, 218).split({68, 63}).in(kFillForm | kTargetForm),
        field("n", &I::n, 217, 202).in(kFillForm | kDrainForm),
        field("sel", &I::sel, 201).in(kFillForm),
        field("fbank", &I::fbank, 112).in(kFillForm),
        field("eoff", &I::eoff, 140, 133).in(kFillForm),
        field("preq", &I::preq, 141).in(kFillForm),
        field("npeer", &I::npeer, 143, 142).in(kFillForm),
        field("peers", &I::peers, 167, 144).in(kFillForm).as(Notation::kHex),
        field("gm", &I::gm, 199, 192).in(kGemmForm),
        field("gn", &I::gn, 191, 184).in(kGemmForm),
        field("nk", &I::nk, 183, 176).in(kGemmForm),
        field("anchor", &I::anchor, 175, 168).in(kGemmForm),
        field("acc", &I::acc, 200).in(kGemmForm),
        field("abank", &I::abank, 114).in(kGemmForm),
        field("aoff", &I::aoff, 132, 125).in(kGemmForm),
        field("bbank", &I::bbank, 113).in(kGemmForm),
        field("boff", &I::boff, 124, 117).in(kGemmForm),
        field("emit", &I::emit, 116).in(kGemmForm),
        field("fuse", &I::fuse, 115).in(kDrainForm),
        field("dnode", &I::dnode, 111).in(kTargetForm),
        field("dst", &I::dst, 110, 107).split({106, 103}).in(kTargetForm),
        field("dbuf", &I::dbuf, 102, 95).in(kTargetForm),
        field("dflags", &I::dflags, 94, 87).in(kTargetForm),
        field("dack", &I::dack, 86, 79).in(kTargetForm),
        field("dmesh", &I::dmesh, 78, 77).in(kTargetForm),
        field("dfin", &I::dfin, 76, 69).in(kTargetForm),
    };
  }

  friend constexpr bool operator==(const ClusterInstruction&, const ClusterInstruction&) = default;
};

/// The mnemonic, and those fields that the opcode uses and that are not zero.
std::string to_string(const ClusterInstruction& instruction);

}  // namespace ktsim
