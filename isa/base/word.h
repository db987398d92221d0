// The 256-bit word of memory, L1 and flit payloads, and the bit ranges within it.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace ktsim {

static_assert(std::endian::native == std::endian::little,
              "words are copied to and from device memory without swapping");

inline constexpr std::size_t kWordBytes = 32;

/// Bits `high` down to `low`, at most 64 of them. The default is the empty range.
struct Bits {
  int high = -1;
  int low = 0;

  [[nodiscard]] constexpr int width() const { return high - low + 1; }
  [[nodiscard]] constexpr std::uint64_t mask() const {
    return width() >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << width()) - 1;
  }
};

struct Word {
  std::array<std::uint64_t, 4> limbs{};  ///< Least significant first.

  [[nodiscard]] constexpr std::uint64_t get(Bits bits) const {
    const auto limb = static_cast<std::size_t>(bits.low / 64);
    const int shift = bits.low % 64;
    std::uint64_t value = limbs[limb] >> shift;
    if (shift != 0 && shift + bits.width() > 64) value |= limbs[limb + 1] << (64 - shift);
    return value & bits.mask();
  }

  /// Stores the low bits of `value` that fit.
  constexpr void set(Bits bits, std::uint64_t value) {
    const auto limb = static_cast<std::size_t>(bits.low / 64);
    const int shift = bits.low % 64;
    value &= bits.mask();
    limbs[limb] = (limbs[limb] & ~(bits.mask() << shift)) | (value << shift);
    if (shift != 0 && shift + bits.width() > 64) {
      const int done = 64 - shift;
      limbs[limb + 1] = (limbs[limb + 1] & ~(bits.mask() >> done)) | (value >> done);
    }
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return std::as_bytes(std::span(limbs)); }
  [[nodiscard]] std::span<std::byte> bytes() { return std::as_writable_bytes(std::span(limbs)); }

  friend constexpr bool operator==(const Word&, const Word&) = default;
};

}  // namespace ktsim
