// Works each result out exactly, and sees where it lies between its two neighbours in the format.
#include "testbench/gen/rounding_coverage.h"

#include <array>
#include <bit>
#include <cmath>

namespace ktsim {
namespace {

enum Corner : std::uint8_t {
  kExact,
  kDown,
  kUp,
  kTieAtEven,
  kTieAtOdd,
  kCarry,
  kTooLarge,
  kTooSmall,
  kCancels,
  kCancelsAll,
};

constexpr std::array<std::string_view, 10> kCornerNames{
    "exact", "down",      "up",        "tie at even",  "tie at odd",
    "carry", "too large", "too small", "cancellation", "cancellation to zero"};

struct Format {
  int fraction_bits;
  int least_exponent;
  int most_exponent;
};
constexpr Format kLaneFormat{15, -126, 127};
constexpr Format kHalfFormat{10, -14, 15};

/// The value is `near + rest`, and the second is within the first's last place.
unsigned corners_of(double near, double rest, Format format) {
  if (!std::isfinite(near) || near == 0) return 0;
  const int exponent = std::ilogb(near);
  if (exponent > format.most_exponent) return 1U << kTooLarge;
  if (exponent < format.least_exponent) return 1U << kTooSmall;
  double kept = 0;
  const double dropped =
      std::modf(std::ldexp(std::abs(near), format.fraction_bits - exponent), &kept);
  const bool is_odd = std::fmod(kept, 2) != 0;
  const bool is_beyond = rest != 0 && std::signbit(rest) == std::signbit(near);
  Corner corner = dropped > 0.5 || (dropped == 0.5 && is_beyond) ? kUp : kDown;
  if (dropped == 0) corner = rest == 0 ? kExact : is_beyond ? kDown : kUp;
  if (dropped == 0.5 && rest == 0) corner = is_odd ? kTieAtOdd : kTieAtEven;
  const bool carries =
      dropped >= 0.5 && corner != kDown && kept + 1 == std::ldexp(2.0, format.fraction_bits);
  return 1U << corner | (carries ? 1U << kCarry : 0);
}

/// Two significands of 16 bits have an exact product in a double.
unsigned corners_of_sum(double product, double term) {
  constexpr double kCancelled = 1.0 / 256;
  const double sum = product + term;
  const double taken = sum - product;
  const unsigned corners = corners_of(sum, (product - (sum - taken)) + (term - taken), kLaneFormat);
  if (term == 0 || !(std::abs(sum) < kCancelled * std::abs(term))) return corners;
  return corners | 1U << (sum == 0 ? kCancelsAll : kCancels);
}

}  // namespace

void RoundingSampler::declare() {
  hit("sum", (1U << kCornerNames.size()) - 1);
  hit("fused sum", (1U << kCornerNames.size()) - 1);
  for (const char* point : {"product", "store as fp16", "drain as fp16"})
    hit(point, (1U << kCancels) - 1);
}

void RoundingSampler::hit(const std::string& point, unsigned corners) {
  for (; corners != 0; corners &= corners - 1) {
    bins_.hit(coverage_.rounding, point,
              kCornerNames[static_cast<std::size_t>(std::countr_zero(corners))]);
  }
}

void RoundingSampler::on(const KernelStepBegan& event) {
  using enum VectorOp;
  const KernelStep& step = event.step;
  const VectorOp op = step.instruction.op;
  const bool stores = op == kSt && step.instruction.dt == DataType::kFp16;
  const bool is_fused = op == kFma || op == kFnma;
  if (step.fault != VectorFault::kNone || step.chain.discarded ||
      !(stores || is_fused || op == kAdd || op == kSub || op == kMul))
    return;
  unsigned corners = 0;
  for (int at = 0; at < event.state.length; ++at) {
    const auto element = [&](int index) {
      return event.state.vectors[index][at / kChunkLanes]
          .lanes[static_cast<std::size_t>(at) % kLanes];
    };
    const auto operand = [&](std::size_t which) -> double {
      const Stage& stage = step.chain.stages[0];
      return std::bit_cast<float>(stage.sources[which] == Source::kVector
                                      ? element(step.chain.operands[which])
                                      : stage.constants[which]);
    };
    if (stores) {
      corners |= corners_of(std::bit_cast<float>(element(step.instruction.vd)), 0, kHalfFormat);
    } else {
      const double product = operand(0) * (is_fused || op == kMul ? operand(1) : 1);
      corners |= corners_of_sum(op == kFnma ? -product : product, op == kMul   ? 0
                                                                  : op == kSub ? -operand(2)
                                                                               : operand(2));
    }
  }
  hit(stores ? "store as fp16" : is_fused ? "fused sum" : op == kMul ? "product" : "sum", corners);
}

void RoundingSampler::on(const ValueWritten& event) {
  const std::pair place(event.node, event.index);
  if (event.place == ValueWritten::Place::kSubTile) tiles_[place] = event.as<SubTile>();
  if (event.place != ValueWritten::Place::kDrained) return;
  unsigned corners = 0;
  for (const float value : tiles_[place].values) corners |= corners_of(value, 0, kHalfFormat);
  hit("drain as fp16", corners);
}

}  // namespace ktsim
