// The C functions of the datapaths, each over the plain definition in isa/numerics.
#include <cstring>

#include "isa/numerics/accumulator.h"
#include "isa/numerics/e8m15.h"
#include "isa/numerics/fp16.h"
#include "isa/numerics/transcendentals.h"
#include "testbench/capi/boundary.h"

using namespace ktsim;
using namespace ktsim::numerics;
using capi::e8m15;

namespace {

Accumulator accumulator_of(std::uint32_t bits) { return {bits % (1U << Accumulator::kBits)}; }

/// An entry whose first block is the given one.
Entry entry_of(const std::int8_t* integers, std::uint8_t scale) {
  Entry entry;
  entry.scales[0] = scale;
  // Bit 6 is the sign, whatever bit 7 holds.
  for (std::size_t k = 0; k < kBlockLength; ++k)
    entry.values[Entry::index(0, k)] =
        static_cast<std::int16_t>((integers[k] & 63) - (integers[k] & 64));
  return entry;
}

}  // namespace

uint8_t ktsim_quantise(const uint16_t fp16[32], int8_t integers[32]) {
  std::array<std::byte, kFp16EntryBytes> bytes{};
  std::memcpy(bytes.data(), fp16, kBlockLength * sizeof(Fp16));
  const Entry entry = quantise_entry(bytes);
  for (std::size_t k = 0; k < kBlockLength; ++k)
    integers[k] = static_cast<std::int8_t>(entry.values[Entry::index(0, k)]);
  return entry.scales[0];
}

uint32_t ktsim_accumulate(uint32_t accumulator, const int8_t a[32], uint8_t a_scale,
                          const int8_t b[32], uint8_t b_scale, uint8_t anchor) {
  const BlockProduct product =
      multiply_entries(entry_of(a, a_scale), entry_of(b, b_scale), anchor)[0];
  return add_accumulators(accumulator_of(accumulator), round_term(product)).bits;
}

uint32_t ktsim_add_accumulators(uint32_t a, uint32_t b) {
  return add_accumulators(accumulator_of(a), accumulator_of(b)).bits;
}

uint16_t ktsim_drain(uint32_t accumulator) {
  return drain_to_fp16(accumulator_of(accumulator)).bits;
}

uint32_t ktsim_fma(uint32_t a, uint32_t b, uint32_t c) {
  return fused_multiply_add(e8m15(a), e8m15(b), e8m15(c), {}).bits;
}

uint32_t ktsim_exp2(uint32_t x) { return lane_exp2(e8m15(x), {}).bits; }
uint32_t ktsim_log2(uint32_t x) { return lane_log2(e8m15(x)).bits; }
uint32_t ktsim_inv(uint32_t x) { return lane_inv(e8m15(x)).bits; }
uint32_t ktsim_rsqrt(uint32_t x) { return lane_rsqrt(e8m15(x)).bits; }

uint32_t ktsim_from_fp16(uint16_t fp16) { return widen_fp16(Fp16{fp16}).bits >> 8; }
uint16_t ktsim_to_fp16(uint32_t x) { return narrow_to_fp16(widen(e8m15(x))).value.bits; }
uint32_t ktsim_from_fp32(uint32_t fp32) { return round_fp32(fp32).bits; }
uint32_t ktsim_to_fp32(uint32_t x) { return to_fp32(e8m15(x)); }
