// How an instruction reads a floating-point operand and writes a result, as its modifiers say.
#pragma once

#include "isa/numerics/minifloat.h"
#include "isa/ptx/instructions/scalar.h"

namespace ktsim::ptx {

/// Of one element of a floating type.
constexpr numerics::FloatFormat format_of(Type type) {
  switch (type.kind) {
    case Type::Kind::kBfloat: return numerics::kBfloat16;
    case Type::Kind::kTf32: return numerics::kTensorFloat;
    case Type::Kind::kE4m3: return numerics::kFloatE4m3;
    case Type::Kind::kE5m2: return numerics::kFloatE5m2;
    default:
      return type.bits == 16   ? numerics::kBinary16
             : type.bits == 32 ? numerics::kBinary32
                               : numerics::kBinary64;
  }
}

/// Takes `.ftz`, if the type is one of those that usually have it.
inline bool take_flush(Decoder& decoder, Type type) {
  return type.kind == Type::Kind::kFloat && type != kF64 && decoder.take("ftz");
}

/// Takes `.rn`, `.rz`, `.rm` or `.rp`, which must be there.
inline numerics::Rounding require_rounding(Decoder& decoder) {
  return static_cast<numerics::Rounding>(decoder.require_one_of({"rn", "rz", "rm", "rp"}));
}
/// The same, but `.rn` is the default.
inline numerics::Rounding take_rounding(Decoder& decoder) {
  return static_cast<numerics::Rounding>(decoder.take_one_of({"rn", "rz", "rm", "rp"}).value_or(0));
}

struct FloatRules {
  numerics::FloatFormat format;
  bool flushes = false;  ///< `.ftz`
  numerics::Rounding rounding{};
  bool clamps = false;        ///< `.sat`: to 0 and 1.
  bool rectifies = false;     ///< `.relu`
  bool stays_finite = false;  ///< `.satfinite`

  /// The low element, with nothing above it.
  [[nodiscard]] Bits element(Bits bits) const {
    bits &= format.sign() | format.nan();
    return flushes ? format.flush(bits) : bits;
  }
  [[nodiscard]] numerics::Real read(Bits bits) const { return decode(format, element(bits)); }
  [[nodiscard]] Bits write(const numerics::Real& value) const {
    if (value.is_nan()) return clamps ? 0 : format.nan();
    if (value.negative && (clamps || rectifies)) return 0;
    const Bits bits = element(round_to(format, value, rounding, stays_finite));
    return clamps ? std::min(bits, format.one()) : bits;
  }
  /// Numbers are in the order of these keys, in which both zeros are 0.
  [[nodiscard]] std::int64_t order(Bits bits) const {
    const auto magnitude = static_cast<std::int64_t>(format.magnitude(element(bits)));
    return (bits & format.sign()) != 0 ? -magnitude : magnitude;
  }
};

/// The lesser or the greater of two low elements. A number wins over a NaN, and -0 is below +0.
inline Bits extreme_of(const FloatRules& rules, bool wants_least, Bits a, Bits b) {
  const numerics::FloatFormat format = rules.format;
  a = rules.element(a);
  b = rules.element(b);
  if (format.is_nan(a)) return format.is_nan(b) ? format.nan() : b;
  if (format.is_nan(b)) return a;
  const bool is_less = ((a | b) & format.sign()) != 0 ? a > b : a < b;
  return is_less == wants_least ? a : b;
}

/// Applies `compute` to each element of a type such as `f16x2`, or to the only one.
template <class Compute>
auto elementwise(Type type, Compute compute) {
  return [=](auto... sources) {
    Bits result = 0;
    for (int low = 0; low < type.width(); low += type.bits)
      result |= Bits{compute(sources >> low...)} << low;
    return result;
  };
}

}  // namespace ktsim::ptx
