// The arithmetic of a cluster's accumulator.
#include "isa/numerics/accumulator.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "isa/numerics/fp16.h"
#include "isa/numerics/rounding.h"

namespace ktsim::numerics {
namespace {

constexpr int kWidth = Accumulator::kFractionBits + 1;
constexpr std::uint32_t kFractionMask = (1U << Accumulator::kFractionBits) - 1;
/// The zero bits by which the adder extends both significands.
constexpr int kGuardBits = 8;
constexpr int kFloatShift = kFp32FractionBits - Accumulator::kFractionBits;
constexpr std::uint32_t kFloatRebias = (127U - Accumulator::kBias) << kFp32FractionBits;

/// Keeps the low seven bits of the exponent.
Accumulator assemble(bool negative, int exponent, std::uint32_t significand) {
  const std::uint32_t sign = negative ? 1U << (Accumulator::kBits - 1) : 0;
  const auto field = static_cast<std::uint32_t>(exponent & Accumulator::kTopExponent);
  return {sign | field << Accumulator::kFractionBits | (significand & kFractionMask)};
}

Normalised normalise_product(BlockProduct product) {
  return normalise(static_cast<std::uint64_t>(std::abs(product.value)), kWidth);
}

}  // namespace

float to_float(Accumulator value) {
  if (value.exponent() == 0) return 0.0F;
  const std::uint32_t sign = value.negative() ? kFp32Sign : 0;
  return std::bit_cast<float>(sign | ((value.magnitude() << kFloatShift) + kFloatRebias));
}

Accumulator to_accumulator(float value) {
  if (value == 0.0F) return {};
  const std::uint32_t magnitude = (std::bit_cast<std::uint32_t>(value) & ~kFp32Sign) - kFloatRebias;
  return assemble(value < 0, static_cast<int>(magnitude >> kFp32FractionBits),
                  magnitude >> kFloatShift);
}

bool term_wraps(BlockProduct product) {
  if (product.value == 0) return false;
  const int exponent = normalise_product(product).position + product.exponent + Accumulator::kBias;
  return exponent < 1 || exponent > Accumulator::kTopExponent;
}

Accumulator round_term(BlockProduct product) {
  if (product.value == 0) return {};
  const auto [significand, position] = normalise_product(product);
  return assemble(product.value < 0, position + product.exponent + Accumulator::kBias, significand);
}

Accumulator add_accumulators(Accumulator a, Accumulator b) {
  if (a.magnitude() < b.magnitude()) std::swap(a, b);
  if (a.exponent() == 0) return {};
  if (b.exponent() == 0) return a;

  const std::uint32_t large = a.significand() << kGuardBits;
  const std::uint32_t small = b.significand() << kGuardBits;
  const int distance = std::min(a.exponent() - b.exponent(), kWidth + kGuardBits);
  const std::uint32_t aligned = small >> distance;
  const bool sticky = aligned << distance != small;
  const std::uint32_t sum = a.negative() == b.negative() ? large + aligned : large - aligned;
  if (sum == 0) return {};

  const auto [significand, position] = normalise(sum, kWidth, sticky);
  const int exponent = a.exponent() + position - (Accumulator::kFractionBits + kGuardBits);
  if (exponent <= 0) return {};
  if (exponent >= Accumulator::kTopExponent) {
    return assemble(a.negative(), Accumulator::kTopExponent, kFractionMask);
  }
  return assemble(a.negative(), exponent, significand);
}

Fp16 drain_to_fp16(Accumulator value) {
  const auto with_sign = [&](std::uint32_t magnitude) {
    return Fp16{static_cast<std::uint16_t>((value.negative() ? kFp16Sign : 0U) | magnitude)};
  };
  const auto [significand, position] = normalise(value.significand(), 11);
  const int carry = position - Accumulator::kFractionBits;
  const int exponent = value.exponent() - Accumulator::kBias + 15 + carry;
  if (exponent <= 0) return with_sign(0);
  if (exponent >= 31) return with_sign(kFp16Largest);
  return with_sign(static_cast<std::uint32_t>(exponent) << 10 | (significand & 0x3FF));
}

}  // namespace ktsim::numerics
