// The number formats, and the groups in which the datapaths move them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ktsim {

/// IEEE binary16.
struct Fp16 {
  std::uint16_t bits = 0;
  friend constexpr bool operator==(Fp16, Fp16) = default;
};

/// The top 24 bits of an fp32, held in bits 23:0. Scalar registers also use it for raw integers.
struct E8M15 {
  std::uint32_t bits = 0;
  friend constexpr bool operator==(E8M15, E8M15) = default;
};

/// One element of a vector register, as fp32 bits. The `rtl` profile keeps the low byte zero.
struct Lane {
  std::uint32_t bits = 0;
  friend constexpr bool operator==(Lane, Lane) = default;
};

constexpr Lane widen(E8M15 value) { return {value.bits << 8}; }

inline constexpr std::size_t kLanes = 16;

/// A bit for each of the sixteen elements of a chunk or a sub-tile.
using LaneMask = std::uint16_t;

/// The sixteen elements that a vector core's lanes take in one beat.
struct alignas(64) Chunk {
  std::array<Lane, kLanes> lanes{};
  friend constexpr bool operator==(const Chunk&, const Chunk&) = default;
};

inline constexpr std::size_t kEntryLanes = 4;
inline constexpr std::size_t kBlockLength = 32;
/// The fp16 operands behind one entry: lane `l`, element `k` is at byte `64l + 2k`.
inline constexpr std::size_t kFp16EntryBytes = kEntryLanes * kBlockLength * sizeof(Fp16);

/// One L1 entry of a cluster: four MXFP7 blocks. All zero bytes are an entry of zeros.
struct alignas(16) Entry {
  /// The 7-bit integers, in the order that a 16-bit pair dot product wants. See `index`.
  std::array<std::int16_t, kEntryLanes * kBlockLength> values{};
  /// Each lane's `{E[4:0], M[2:0]}`.
  std::array<std::uint8_t, kEntryLanes> scales{};

  static constexpr std::size_t index(std::size_t lane, std::size_t k) {
    return k / 2 * 2 * kEntryLanes + lane * 2 + k % 2;
  }
  friend constexpr bool operator==(const Entry&, const Entry&) = default;
};

/// Four by four accumulators, row `i`, column `j` at `4i + j`. An fp32 holds either profile's
/// accumulator exactly, so each is kept as the fp32 of the same value.
struct alignas(64) SubTile {
  std::array<float, kLanes> values{};
};

}  // namespace ktsim
