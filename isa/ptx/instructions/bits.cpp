// Logic, shifts and bit fields.
#include <algorithm>

#include "isa/ptx/instructions/scalar.h"

namespace ktsim::ptx {
namespace {

constexpr std::string_view kLogicTypes = "pred b16 b32 b64";

template <class Operator>
Action logic(Decoder& decoder, Type type) {
  return binary(decoder, type, Operator());
}

Action invert(Decoder& decoder, Type type) { return unary(decoder, type, std::bit_not<Bits>()); }

Action is_zero(Decoder& decoder, Type type) {
  return unary(decoder, type, [=](Bits a) { return (a & type.mask()) == 0; });
}

Action look_up(Decoder& decoder, Type type) {
  const Bits table = decoder.integer(4);
  if (table > 0xFF) decoder.fail("the table must fit in 8 bits");
  return ternary(decoder, type, [=](Bits a, Bits b, Bits c) {
    Bits result = 0;
    for (int row = 0; row < 8; ++row) {
      if ((table >> row & 1) != 0)
        result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
    }
    return result;
  });
}

// A count is 32 bits whatever the type, and one past the width moves everything out.
Action shift_left(Decoder& decoder, Type type) {
  return binary(decoder, type,
                [](Bits a, std::uint32_t count) { return count < 64 ? a << count : 0; });
}

Bits shifted_right(Type type, Bits a, std::uint32_t count) {
  if (type.is_signed()) return static_cast<std::int64_t>(type.extend(a)) >> std::min(count, 63U);
  return count < 64 ? (a & type.mask()) >> count : 0;
}

Action shift_right(Decoder& decoder, Type type) {
  return binary(decoder, type,
                [=](Bits a, std::uint32_t count) { return shifted_right(type, a, count); });
}

Action funnel_shift(Decoder& decoder, Type type) {
  const bool left = decoder.require_one_of({"l", "r"}) == 0;
  return ternary(decoder, type, [=, limit = count_limit(decoder)](Bits a, Bits b, Bits c) {
    return joined(a, b) >> (left ? 32 - limit(c) : limit(c));
  });
}

Action make_mask(Decoder& decoder, Type type) {
  return binary(decoder, type, [limit = count_limit(decoder)](Bits start, Bits count) {
    return low_bits(limit(count)) << limit(start);
  });
}

Action extend(Decoder& decoder, Type type) {
  return binary(decoder, type, [=, limit = count_limit(decoder)](Bits a, Bits count) {
    return limit(count) == 0 ? 0 : Type{type.kind, static_cast<int>(limit(count))}.extend(a);
  });
}

// A field's start and length are 8 bits each.
Action extract_field(Decoder& decoder, Type type) {
  return ternary(decoder, type, [=](Bits a, std::uint8_t start, std::uint8_t length) {
    return length == 0 ? 0 : Type{type.kind, length}.extend(shifted_right(type, a, start));
  });
}

Action insert_field(Decoder& decoder, Type type) {
  return lanewise(
      [](Bits a, Bits b, std::uint8_t start, std::uint8_t length) {
        return start >= 64 ? b : b ^ ((b ^ a << start) & low_bits(length) << start);
      },
      decoder.target(0), decoder.source(1, type), decoder.source(2, type), decoder.source(3, kB32),
      decoder.source(4, kB32));
}

Action count_ones(Decoder& decoder, Type type) {
  return unary(decoder, type, [=](Bits a) { return std::popcount(a & type.mask()); });
}

Action count_leading_zeros(Decoder& decoder, Type type) {
  return unary(decoder, type, [=](Bits a) { return type.bits - std::bit_width(a & type.mask()); });
}

/// The highest bit that differs from the sign, or all ones if there is none.
Action find_highest(Decoder& decoder, Type type) {
  const bool from_top = decoder.take("shiftamt");
  return unary(decoder, type, [=](Bits a) {
    const auto length =
        static_cast<int>(std::bit_width((value_of(type, a) < 0 ? ~a : a) & type.mask()));
    return from_top && length != 0 ? type.bits - length : length - 1;
  });
}

/// The nth one from a bit on, upwards or downwards as n's sign says. An n of 0 tests that bit.
Action find_nth(Decoder& decoder, Type type) {
  return ternary(decoder, type, [](Bits mask, std::uint32_t bit, std::int32_t n) -> Bits {
    if (n == 0) return bit < 32 && (mask >> bit & 1) != 0 ? bit : UINT32_MAX;
    for (const int step = n > 0 ? 1 : -1; bit < 32; bit += step) {
      if ((mask >> bit & 1) != 0) n -= step;
      if (n == 0) return bit;
    }
    return UINT32_MAX;
  });
}

Action reverse(Decoder& decoder, Type type) {
  return unary(decoder, type, [=](Bits a) {
    Bits result = 0;
    for (int bit = 0; bit < type.bits; ++bit) result = result << 1 | (a >> bit & 1);
    return result;
  });
}

Action permute(Decoder& decoder, Type type) {
  // In a named mode, two bits of `c` choose among four selectors of the default mode.
  static constexpr std::array<std::array<Bits, 4>, 6> kSelectors{
      {{0x3210, 0x4321, 0x5432, 0x6543},
       {0x5670, 0x6701, 0x7012, 0x0123},
       {0x0000, 0x1111, 0x2222, 0x3333},
       {0x3210, 0x3211, 0x3222, 0x3333},
       {0x0000, 0x1110, 0x2210, 0x3210},
       {0x1010, 0x3232, 0x1010, 0x3232}}};
  const auto mode = decoder.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  return ternary(decoder, type, [=](Bits a, Bits b, Bits c) {
    Bits selector = mode ? kSelectors[*mode][c % 4] : c;
    Bits result = 0;
    for (int low = 0; low < 32; low += 8, selector >>= 4) {
      const Bits byte = joined(a, b) >> (selector % 8 * 8) & 0xFF;
      result |= ((selector & 8) != 0 ? byte / 0x80 * 0xFF : byte) << low;
    }
    return result;
  });
}

constexpr auto kBitForms = std::to_array<Form>({
    {"and", kLogicTypes, logic<std::bit_and<Bits>>},
    {"or", kLogicTypes, logic<std::bit_or<Bits>>},
    {"xor", kLogicTypes, logic<std::bit_xor<Bits>>},
    {"not", kLogicTypes, invert},
    {"cnot", "b16 b32 b64", is_zero},
    {"lop3", "b32", look_up},
    {"shl", "b16 b32 b64", shift_left},
    {"shr", "b16 b32 b64 u16 u32 u64 s16 s32 s64", shift_right},
    {"shf", "b32", funnel_shift},
    {"bmsk", "b32", make_mask},
    {"szext", "u32 s32", extend},
    {"bfe", "u32 u64 s32 s64", extract_field},
    {"bfi", "b32 b64", insert_field},
    {"popc", "b32 b64", count_ones},
    {"clz", "b32 b64", count_leading_zeros},
    {"bfind", "u32 u64 s32 s64", find_highest},
    {"fns", "b32", find_nth},
    {"brev", "b32 b64", reverse},
    {"prmt", "b32", permute},
});

}  // namespace

Forms bit_forms() { return kBitForms; }

}  // namespace ktsim::ptx
