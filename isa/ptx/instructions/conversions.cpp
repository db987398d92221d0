// `cvt`, between any two types.
#include "isa/ptx/instructions/float_rules.h"

namespace ktsim::ptx {
namespace {

using numerics::Real;
using numerics::Rounding;

constexpr std::string_view kScalarTypes = "u8 u16 u32 u64 s8 s16 s32 s64 f16 bf16 f32 f64";

/// A target's register may be wider than its type, so each integer result is extended.
Action integer_to_integer(Decoder& decoder, Type to, Type from) {
  const bool always_fits =
      to.kind == from.kind ? to.bits >= from.bits : to.is_signed() && to.bits > from.bits;
  if (!always_fits && decoder.take("sat"))
    return unary(decoder, from, [=](Bits a) { return saturate(to, value_of(from, a)); });
  return unary(decoder, from, [=](Bits a) { return to.extend(from.extend(a)); });
}

/// `.sat` has no bfloat form.
bool take_clamp(Decoder& decoder, Type to, Type from) {
  return to.kind != Type::Kind::kBfloat && from.kind != Type::Kind::kBfloat && decoder.take("sat");
}

Action integer_to_float(Decoder& decoder, Type to, Type from) {
  const FloatRules rules{format_of(to), to == kF32 && decoder.take("ftz"),
                         require_rounding(decoder), take_clamp(decoder, to, from)};
  return unary(decoder, from, [=](Bits a) {
    const __int128_t value = value_of(from, a);
    return rules.write({value < 0, static_cast<__uint128_t>(value < 0 ? -value : value)});
  });
}

Real whole(const Real& value, Rounding mode) {
  return value.exponent >= 0 ? value : Real{value.negative, round_to_units(value, 0, mode)};
}

Action float_to_integer(Decoder& decoder, Type to, Type from) {
  const auto mode = static_cast<Rounding>(decoder.require_one_of({"rni", "rzi", "rmi", "rpi"}));
  const FloatRules rules{format_of(from), from == kF32 && decoder.take("ftz")};
  decoder.take("sat");  // It saturates in any case.
  const Bits for_nan = to.bits == 64 || from.bits == 64 ? to.extend(to.mask() / 2 + 1) : 0;
  return unary(decoder, from, [=](Bits a) {
    const Real value = rules.read(a);
    if (value.is_nan()) return for_nan;
    const auto magnitude = static_cast<__int128_t>(value.is_infinite() || value.exponent > 64
                                                       ? __uint128_t{1} << 64
                                                       : round_to_units(value, 0, mode));
    return saturate(to, value.negative ? -magnitude : magnitude);
  });
}

/// The rules of the forms that have `.relu` and `.satfinite`.
FloatRules narrowing_rules(Decoder& decoder, Type to) {
  FloatRules rules{format_of(to)};
  if (to.bits == 8) {
    decoder.require_one_of({"rn"});
    decoder.require_one_of({"satfinite"});
  } else if (to.kind == Type::Kind::kTf32 && decoder.take("rna")) {
    rules.rounding = Rounding::kNearestAway;
  } else {
    rules.rounding = static_cast<Rounding>(decoder.require_one_of({"rn", "rz"}));
  }
  rules.rectifies = rules.rounding != Rounding::kNearestAway && decoder.take("relu");
  rules.stays_finite = to.bits == 8 || decoder.take("satfinite");
  return rules;
}

Action float_to_float(Decoder& decoder, Type to, Type from) {
  FloatRules in{format_of(from)};
  FloatRules out{format_of(to)};
  std::optional<int> to_whole;
  if (from == kF32 && to.bits == 16) {
    out.rectifies = decoder.take("relu");
    out.stays_finite = decoder.take("satfinite");
  }
  if (out.rectifies || out.stays_finite) {
    out.rounding = static_cast<Rounding>(decoder.require_one_of({"rn", "rz"}));
  } else {
    // `.ftz` touches only what is f32.
    const bool flushes = (from == kF32 || to == kF32) && decoder.take("ftz");
    in.flushes = flushes && from == kF32;
    out.flushes = flushes && to == kF32;
    out.clamps = take_clamp(decoder, to, from);
    if (to == from) {
      to_whole = decoder.take_one_of({"rni", "rzi", "rmi", "rpi"});
    } else if (to.bits < from.bits) {
      out.rounding = require_rounding(decoder);
    } else if (to.bits == from.bits) {
      out.rounding = take_rounding(decoder);
    }
  }
  return unary(decoder, from, [=](Bits a) {
    return out.write(to_whole ? whole(in.read(a), static_cast<Rounding>(*to_whole)) : in.read(a));
  });
}

Action to_tensor_float(Decoder& decoder, Type to) {
  return unary(decoder, kF32, [rules = narrowing_rules(decoder, to)](Bits a) {
    return rules.write(decode(numerics::kBinary32, a)) << numerics::kTensorFloatPadding;
  });
}

/// The first source goes to the high element.
Action floats_to_pair(Decoder& decoder, Type to) {
  return binary(decoder, kF32, [=, rules = narrowing_rules(decoder, to)](Bits a, Bits b) {
    return rules.write(decode(numerics::kBinary32, a)) << to.bits |
           rules.write(decode(numerics::kBinary32, b));
  });
}

Action pair_to_pair(Decoder& decoder, Type to, Type from) {
  FloatRules rules{format_of(to)};
  if (to.bits < from.bits) {
    rules = narrowing_rules(decoder, to);
  } else {
    decoder.require_one_of({"rn"});
    rules.rectifies = decoder.take("relu");
  }
  return unary(decoder, from, [=, format = format_of(from)](Bits a) {
    return rules.write(decode(format, a >> from.bits)) << to.bits | rules.write(decode(format, a));
  });
}

/// Saturates two integers into the lowest fields. `c` fills what is left above them.
Action pack(Decoder& decoder) {
  decoder.require_one_of({"sat"});
  const int index = decoder.require_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  const Type to{index % 2 == 0 ? Type::Kind::kUnsigned : Type::Kind::kSigned, 2 << index / 2};
  const Type from = type_among(decoder, "s32");
  const Row rest =
      to.bits < 16 ? decoder.source(3, type_among(decoder, "b32")) : decoder.constant(0);
  return lanewise(
      [=](Bits a, Bits b, Bits c) {
        for (const Bits each : {a, b})
          c = c << to.bits | (saturate(to, value_of(from, each)) & to.mask());
        return c;
      },
      decoder.target(0), decoder.source(1, from), decoder.source(2, from), rest);
}

}  // namespace

Action convert(Decoder& decoder) {
  if (decoder.take("pack")) return pack(decoder);
  const Type to = decoder.type();
  const Type from = decoder.type();
  if (is_among(to, kScalarTypes) && is_among(from, kScalarTypes)) {
    if (from.is_float())
      return (to.is_float() ? float_to_float : float_to_integer)(decoder, to, from);
    return (to.is_float() ? integer_to_float : integer_to_integer)(decoder, to, from);
  }
  if (from == kF32 && to.kind == Type::Kind::kTf32) return to_tensor_float(decoder, to);
  if (from == kF32 && to.is_float() && to.count == 2) return floats_to_pair(decoder, to);
  if ((is_among(to, "e4m3x2 e5m2x2") && is_among(from, "f16x2")) ||
      (is_among(from, "e4m3x2 e5m2x2") && is_among(to, "f16x2")))
    return pair_to_pair(decoder, to, from);
  decoder.fail("there is no conversion between these types");
}

}  // namespace ktsim::ptx
