// Floating-point arithmetic and functions.
#include <cmath>

#include "isa/numerics/real_arithmetic.h"
#include "isa/ptx/instructions/float_rules.h"

namespace ktsim::ptx {
namespace {

using numerics::Real;
using numerics::Rounding;

constexpr Bits kQuietBit = numerics::kBinary64.least_normal() / 2;

/// Of `add`, `sub`, `mul` and `fma`. The 16-bit types round only to nearest.
FloatRules arithmetic_rules(Decoder& decoder, Type type, bool is_fused) {
  FloatRules rules{format_of(type), take_flush(decoder, type)};
  if (type.bits > 16) {
    rules.rounding = is_fused ? require_rounding(decoder) : take_rounding(decoder);
  } else if (is_fused) {
    decoder.require_one_of({"rn"});
    rules.rectifies = decoder.take("relu");
  } else {
    decoder.take("rn");
  }
  rules.clamps = is_among(type, "f16 f16x2 f32") && !rules.rectifies && decoder.take("sat");
  return rules;
}

/// Whether the host's own arithmetic gives the same bits, NaNs aside.
bool suits_host(const FloatRules& rules) {
  return rules.format == numerics::kBinary32 && rules.rounding == Rounding::kNearestEven &&
         !rules.flushes && !rules.clamps;
}

template <class Compute>
auto on_host(Compute compute) {
  return [=](auto... sources) {
    const float result = compute(std::bit_cast<float>(static_cast<std::uint32_t>(sources))...);
    return std::isnan(result) ? std::uint32_t{numerics::kBinary32.nan()}
                              : std::bit_cast<std::uint32_t>(result);
  };
}

/// Reads each element of the sources, and rounds what `compute` makes of them. Only f64 keeps
/// the payload of a NaN, and here it is that of the first.
template <class Compute>
auto rounded(Type type, const FloatRules& rules, Compute compute) {
  return elementwise(type, [=](auto... sources) {
    for (const Bits source : {sources...}) {
      if (type == kF64 && rules.format.is_nan(source)) return source | kQuietBit;
    }
    return rules.write(compute(rules.read(sources)...));
  });
}

template <bool Subtracts>
Action float_add(Decoder& decoder, Type type) {
  const FloatRules rules = arithmetic_rules(decoder, type, false);
  if (suits_host(rules))
    return binary(decoder, type,
                  on_host([](float a, float b) { return Subtracts ? a - b : a + b; }));
  return binary(decoder, type, rounded(type, rules, [mode = rules.rounding](const Real& a, Real b) {
                  b.negative = b.negative != Subtracts;
                  return sum(a, b, mode);
                }));
}

Action float_product(Decoder& decoder, Type type) {
  const FloatRules rules = arithmetic_rules(decoder, type, false);
  if (suits_host(rules)) return binary(decoder, type, on_host(std::multiplies<float>()));
  return binary(decoder, type, rounded(type, rules, numerics::product));
}

Action multiply_add(Decoder& decoder, Type type) {
  const FloatRules rules = arithmetic_rules(decoder, type, true);
  if (suits_host(rules))
    return ternary(decoder, type,
                   on_host([](float a, float b, float c) { return std::fma(a, b, c); }));
  return ternary(
      decoder, type,
      rounded(type, rules, [mode = rules.rounding](const Real& a, const Real& b, const Real& c) {
        return sum(product(a, b), c, mode);
      }));
}

/// Of `div`, `rcp` and `sqrt`. The ISA only bounds the error of `.approx` and `.full`, and here
/// they round to nearest.
FloatRules root_rules(Decoder& decoder, Type type, bool is_approximate) {
  FloatRules rules{format_of(type), take_flush(decoder, type)};
  if (type != kF32 || !is_approximate) rules.rounding = require_rounding(decoder);
  return rules;
}

/// `rcp` and `rsqrt` with `.approx.ftz.f64` read only the high word, and write only that.
Action on_high_word(Decoder& decoder, double (*function)(double)) {
  static constexpr numerics::FloatFormat kHighWord{11, 20};
  return unary(decoder, kF64, [function, rules = FloatRules{kHighWord, true}](Bits a) {
    return rules.write(numerics::to_real(function(to_double(rules.read(a >> 32))))) << 32;
  });
}

Action float_divide(Decoder& decoder, Type type) {
  const bool is_reciprocal = decoder.opcode() == "rcp";
  const bool is_approximate = (type == kF32 || is_reciprocal) && decoder.take("approx");
  if (is_approximate && type == kF64) {
    decoder.require_one_of({"ftz"});
    return on_high_word(decoder, [](double a) { return 1 / a; });
  }
  const FloatRules rules =
      root_rules(decoder, type, is_approximate || (!is_reciprocal && decoder.take("full")));
  const auto divide = rounded(type, rules, numerics::quotient);
  if (is_reciprocal)
    return unary(decoder, type, [=](Bits a) { return divide(Bits{rules.format.one()}, a); });
  return binary(decoder, type, [=, format = rules.format](Bits a, Bits b) {
    // `.approx` multiplies by the reciprocal, which past 2^126 is flushed, as an infinity's is
    // zero.
    constexpr Bits kLargestDivisor = 0x7E80'0000;
    const bool vanishes =
        is_approximate && format.magnitude(b) > kLargestDivisor && !format.is_nan(b);
    return divide(a, vanishes ? (b & format.sign()) | format.infinity() : b);
  });
}

Action root(Decoder& decoder, Type type) {
  return unary(decoder, type,
               rounded(type, root_rules(decoder, type, type == kF32 && decoder.take("approx")),
                       numerics::square_root));
}

/// Computes in f64, and rounds to nearest.
Action approximate(Decoder& decoder, Type type, bool flushes, double (*function)(double)) {
  decoder.require_one_of({"approx"});
  return unary(decoder, type, rounded(type, {format_of(type), flushes}, [=](const Real& a) {
                 return numerics::to_real(function(to_double(a)));
               }));
}

Action exp2(Decoder& decoder, Type type) {
  const bool is_bfloat = type.kind == Type::Kind::kBfloat;
  if (is_bfloat) decoder.require_one_of({"ftz"});
  return approximate(decoder, type, is_bfloat || (type == kF32 && decoder.take("ftz")),
                     [](double a) { return std::exp2(a); });
}
Action log2(Decoder& decoder, Type type) {
  return approximate(decoder, type, decoder.take("ftz"), [](double a) { return std::log2(a); });
}
Action sine(Decoder& decoder, Type type) {
  return approximate(decoder, type, decoder.take("ftz"), [](double a) { return std::sin(a); });
}
Action cosine(Decoder& decoder, Type type) {
  return approximate(decoder, type, decoder.take("ftz"), [](double a) { return std::cos(a); });
}
Action tanh(Decoder& decoder, Type type) {
  return approximate(decoder, type, false, [](double a) { return std::tanh(a); });
}
Action inverse_root(Decoder& decoder, Type type) {
  constexpr auto kFunction = [](double a) { return 1 / std::sqrt(a); };
  const bool flushes = decoder.take("ftz");
  if (type != kF64 || !flushes) return approximate(decoder, type, flushes, kFunction);
  decoder.require_one_of({"approx"});
  return on_high_word(decoder, kFunction);
}

/// `neg` and `abs`. A NaN keeps its payload, and under `abs.f64` its sign too.
Action change_sign(Decoder& decoder, Type type) {
  const FloatRules rules{format_of(type), take_flush(decoder, type)};
  return unary(decoder, type, elementwise(type, [=, negates = decoder.opcode() == "neg"](Bits a) {
                 a = rules.element(a);
                 if (type == kF64 && !negates && rules.format.is_nan(a)) return a;
                 return negates ? a ^ rules.format.sign() : rules.format.magnitude(a);
               }));
}

Action copy_sign(Decoder& decoder, Type type) {
  return binary(decoder, type, [sign = format_of(type).sign()](Bits a, Bits b) {
    return (a & sign) | (b & ~sign);
  });
}

/// With `.NaN`, a NaN wins over a number.
Action float_extreme(Decoder& decoder, Type type) {
  const FloatRules rules{format_of(type), take_flush(decoder, type)};
  const bool wants_least = decoder.opcode() == "min";
  const bool spreads_nan = type != kF64 && decoder.take("NaN");
  const bool of_magnitudes = type != kF64 && decoder.take("xorsign");
  if (of_magnitudes) decoder.require_one_of({"abs"});
  return binary(decoder, type, elementwise(type, [=, format = rules.format](Bits a, Bits b) {
                  const int nans = int{format.is_nan(a)} + int{format.is_nan(b)};
                  if (nans > (spreads_nan ? 0 : 1)) return format.nan();
                  if (!of_magnitudes) return extreme_of(rules, wants_least, a, b);
                  return ((a ^ b) & format.sign()) |
                         extreme_of(rules, wants_least, format.magnitude(a), format.magnitude(b));
                }));
}

constexpr std::string_view kAll = "f16 f16x2 bf16 bf16x2 f32 f64";
constexpr std::string_view kAllButF64 = "f16 f16x2 bf16 bf16x2 f32";
constexpr auto kFloatForms = std::to_array<Form>({
    {"add", kAll, float_add<false>},
    {"sub", kAll, float_add<true>},
    {"mul", kAll, float_product},
    {"fma", kAll, multiply_add},
    {"mad", "f32 f64", multiply_add},
    {"div", "f32 f64", float_divide},
    {"rcp", "f32 f64", float_divide},
    {"sqrt", "f32 f64", root},
    {"rsqrt", "f32 f64", inverse_root},
    {"ex2", kAllButF64, exp2},
    {"tanh", kAllButF64, tanh},
    {"lg2", "f32", log2},
    {"sin", "f32", sine},
    {"cos", "f32", cosine},
    {"neg", kAll, change_sign},
    {"abs", kAll, change_sign},
    {"copysign", "f32 f64", copy_sign},
    {"min", kAll, float_extreme},
    {"max", kAll, float_extreme},
});

}  // namespace

Forms float_forms() { return kFloatForms; }

}  // namespace ktsim::ptx
