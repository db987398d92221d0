// What the instructions that work within one lane share.
#pragma once

#include <algorithm>

#include "isa/ptx/instruction_table.h"

namespace ktsim::ptx {

/// An instruction on some types. One opcode may have several, as `add` has.
struct Form {
  std::string_view opcode;
  std::string_view types;  ///< What its first type may be, with spaces between.
  Action (*definition)(Decoder&, Type);
};
using Forms = std::span<const Form>;

Forms integer_forms();
Forms bit_forms();
Forms comparison_forms();
Forms float_forms();
Forms atomic_forms();
Action convert(Decoder& decoder);

inline constexpr std::string_view kIntegerTypes = "u16 u32 u64 s16 s32 s64";

/// Whether a list like those holds the type.
bool is_among(Type type, std::string_view types);
/// Takes the next type, which must be in the list.
Type type_among(Decoder& decoder, std::string_view types);

// `d = compute(a, ...)`, where the sources have one type.
template <class Compute>
Action unary(Decoder& decoder, Type type, Compute compute) {
  return lanewise(compute, decoder.target(0), decoder.source(1, type));
}
template <class Compute>
Action binary(Decoder& decoder, Type type, Compute compute) {
  return lanewise(compute, decoder.target(0), decoder.source(1, type), decoder.source(2, type));
}
template <class Compute>
Action ternary(Decoder& decoder, Type type, Compute compute) {
  return lanewise(compute, decoder.target(0), decoder.source(1, type), decoder.source(2, type),
                  decoder.source(3, type));
}

/// One lane's part of a register.
using Bits = std::uint64_t;

/// What an atomic operation makes of one element. The second is true for `.cas`, whose element is
/// the operand if all are as expected.
using Combination = std::function<Bits(Bits old, Bits operand, bool is_shared)>;
std::pair<Combination, bool> take_combination(Decoder& decoder, Type type, bool is_vector);

constexpr Bits low_bits(Bits count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

/// Takes `.clamp` or `.wrap`, and gives what that does to a count of bits.
inline auto count_limit(Decoder& decoder) {
  return [wraps = decoder.require_one_of({"clamp", "wrap"}) == 1](std::uint32_t count) {
    return wraps ? count % 32 : std::min(count, 32U);
  };
}

constexpr Bits joined(Bits low, Bits high) { return high << 32 | (low & UINT32_MAX); }

/// An integer's value, in a type that holds them all.
constexpr __int128_t value_of(Type type, Bits bits) {
  const Bits extended = type.extend(bits);
  return type.is_signed() ? __int128_t{static_cast<std::int64_t>(extended)} : __int128_t{extended};
}
/// Integers are in the order of these keys.
constexpr Bits order_of(Type type, Bits bits) {
  return (bits & type.mask()) ^ (type.is_signed() ? type.mask() / 2 + 1 : 0);
}
/// The nearest value that the type has, extended to 64 bits.
constexpr Bits saturate(Type type, __int128_t value) {
  const __int128_t most = type.is_signed() ? type.mask() / 2 : type.mask();
  const __int128_t least = type.is_signed() ? -most - 1 : 0;
  return static_cast<Bits>(value < least ? least : value > most ? most : value);
}

}  // namespace ktsim::ptx
