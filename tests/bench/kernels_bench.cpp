// The datapath kernels on their own, in every form, beside the processor's peak dot-product rate.
#include "isa/numerics/simd/highway_config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/bench/kernels_bench.cpp"
#include <benchmark/benchmark.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <bit>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "isa/machine/errata.h"
#include "isa/numerics/arithmetic.h"
#include "isa/numerics/entry_words.h"
#include "isa/numerics/fp16.h"
#include "isa/numerics/mxfp7.h"
#include "isa/numerics/simd/vectors-inl.h"
#include "isa/numerics/tuned.h"
#include "tests/isa/numerics/simd_targets.h"

HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {

#if KTSIM_REAL_SIMD
/// Runs the sweep's dot-product step on registers alone, and returns the multiply-adds done.
std::int64_t dot_products_flat_out(int rounds) {
  // Enough independent sums to hide the latency. Each is its own operand, so nothing is invariant.
  constexpr int kSums = 12;
  Ints sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = hn::Iota(IntTag(), rounds + i);
  const Ints factor = hn::Iota(IntTag(), rounds);
  const Ints other = factor + factor;
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (Ints& sum : sums) sum = add_quad_products(sum, sum, factor, sum, other);
  }
  Ints all = splat(0);
#pragma GCC unroll 12
  for (const Ints sum : sums) all = all ^ sum;
  benchmark::DoNotOptimize(hn::GetLane(hn::SumOfLanes(IntTag(), all)));
  return static_cast<std::int64_t>(kSums * 8 * kWidth) * rounds;
}
#else
std::int64_t dot_products_flat_out(int /*rounds*/) { return 0; }
#endif

}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ktsim::numerics {
namespace {

// A benchmark's argument is a target of Highway's, or one of these.
constexpr std::int64_t kPlainForm = -1;
constexpr std::int64_t kReferenceForm = -2;

constexpr auto kTunedForms = [](auto* bench) {
  bench->ArgName("form");
  for (const std::int64_t target : simd_targets()) bench->Arg(target);
};

constexpr auto kAllTheForms = [](auto* bench) {
  kTunedForms(bench);
  bench->Arg(kPlainForm)->Arg(kReferenceForm);
};

template <class Tuned, class ByProfile>
auto make_form(benchmark::State& state, Tuned tuned, ByProfile by_profile) {
  if (state.range(0) == kPlainForm) {
    state.SetLabel("plain");
    return by_profile(Numerics::kRtl, Errata{}, Tuning::kPlain);
  }
  if (state.range(0) == kReferenceForm) {
    state.SetLabel("reference");
    return by_profile(Numerics::kReference, Errata::none(), Tuning::kTuned);
  }
  state.SetLabel(hwy::TargetName(state.range(0)));
  return on_target(state.range(0), [&] { return tuned(Errata{}); });
}

auto matrix_form(benchmark::State& state) {
  return make_form(state, make_tuned_matrix, make_matrix_arithmetic);
}
auto lane_form(benchmark::State& state) {
  return make_form(state, make_tuned_lanes, make_lane_arithmetic);
}

void report_time_per(benchmark::State& state, const std::string& item, std::size_t an_iteration) {
  state.counters[item] = {
      static_cast<double>(an_iteration),
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

void report_macs(benchmark::State& state, std::size_t an_iteration) {
  state.counters["MAC"] = {static_cast<double>(an_iteration),
                           benchmark::Counter::kIsIterationInvariantRate};
}

std::vector<std::uint16_t> normal_fp16(std::size_t count) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<std::uint16_t> values(count);
  for (std::uint16_t& value : values) {
    value = narrow_to_fp16(Lane{std::bit_cast<std::uint32_t>(normal(random))}).value.bits;
  }
  return values;
}

std::vector<Entry> normal_entries(std::size_t count) {
  const auto fp16 = normal_fp16(count * kEntryLanes * kBlockLength);
  std::vector<Entry> entries(count);
  make_matrix_arithmetic(Numerics::kRtl, {})->quantise(std::as_bytes(std::span(fp16)), entries);
  return entries;
}

std::vector<Chunk> normal_chunks(std::size_t count) {
  const auto fp16 = normal_fp16(count * kLanes);
  std::vector<Chunk> chunks(count);
  for (std::size_t i = 0; i < fp16.size(); ++i) {
    chunks[i / kLanes].lanes[i % kLanes] = widen_fp16(Fp16{fp16[i]});
  }
  return chunks;
}

HWY_EXPORT(dot_products_flat_out);

void peak_dot_products(benchmark::State& state) {
  state.SetLabel(hwy::TargetName(state.range(0)));
  const std::int64_t macs = on_target(state.range(0), [&] {
    std::int64_t done = 0;
    for ([[maybe_unused]] auto _ : state)
      done = HWY_DYNAMIC_DISPATCH(dot_products_flat_out)(10'000);
    return done;
  });
  report_macs(state, static_cast<std::size_t>(macs));
}
BENCHMARK(peak_dot_products)->Apply(kTunedForms);

/// A GEMM of 32 by 32 sub-tiles over 8 K blocks, which fills a bank on each side.
void sweep(benchmark::State& state, std::size_t blocks_an_issue) {
  constexpr std::size_t kSide = 32;
  constexpr std::size_t kBlocks = 8;
  const auto matrix = matrix_form(state);
  const auto entries = normal_entries(2 * kSide * kBlocks);
  std::vector<SubTile> tile(kSide * kSide);
  for ([[maybe_unused]] auto _ : state) {
    for (std::size_t kb = 0; kb < kBlocks; kb += blocks_an_issue) {
      const BlockRow row{.a = &entries[kb],
                         .b = &entries[kSide * kBlocks + kb],
                         .b_stride = kBlocks,
                         .out = tile.data(),
                         .count = kSide,
                         .anchor = kUnitAnchor,
                         .overwrite = kb == 0};
      const PairedBlock next{row.a + 1, row.b + 1};
      matrix->accumulate_rows(row, blocks_an_issue == 2 ? std::optional(next) : std::nullopt,
                              kSide);
    }
  }
  report_time_per(state, "issue", tile.size() * kBlocks / blocks_an_issue);
  report_macs(state, tile.size() * kBlocks * kLanes * kBlockLength);
}
BENCHMARK_CAPTURE(sweep, single, 1)->Apply(kAllTheForms);
BENCHMARK_CAPTURE(sweep, pumped, 2)->Apply(kAllTheForms);

void quantise(benchmark::State& state) {
  const auto matrix = matrix_form(state);
  std::vector<Entry> entries(64);
  const auto fp16 = normal_fp16(entries.size() * kEntryLanes * kBlockLength);
  for ([[maybe_unused]] auto _ : state) matrix->quantise(std::as_bytes(std::span(fp16)), entries);
  report_time_per(state, "entry", entries.size());
}
BENCHMARK(quantise)->Apply(kAllTheForms);

void drain(benchmark::State& state) {
  const auto matrix = matrix_form(state);
  const auto entries = normal_entries(64);
  std::vector<SubTile> tile(entries.size());
  matrix->accumulate({entries.data(), entries.data(), 1, tile.data(), tile.size(), kUnitAnchor});
  Word word;
  for ([[maybe_unused]] auto _ : state) {
    for (const SubTile& sub_tile : tile) matrix->to_fp16(sub_tile, word);
  }
  report_time_per(state, "sub_tile", tile.size());
}
BENCHMARK(drain)->Apply(kAllTheForms);

void pack(benchmark::State& state, Side side) {
  const auto entries = normal_entries(64);
  for ([[maybe_unused]] auto _ : state) {
    for (const Entry& entry : entries) benchmark::DoNotOptimize(pack_entry(entry, side));
  }
  report_time_per(state, "entry", entries.size());
}
BENCHMARK_CAPTURE(pack, a, Side::kA);
BENCHMARK_CAPTURE(pack, b, Side::kB);

void assemble(benchmark::State& state, Side side) {
  const auto words = pack_entry(normal_entries(1).front(), side);
  EntryAssembler assembler;
  for ([[maybe_unused]] auto _ : state) {
    for (std::size_t w = 0; w < kEntryWords; ++w) assembler.put(w, words[w], side);
    benchmark::DoNotOptimize(assembler.entry(side));
  }
  report_time_per(state, "entry", 1);
}
BENCHMARK_CAPTURE(assemble, a, Side::kA);
BENCHMARK_CAPTURE(assemble, b, Side::kB);

/// One chunk a call, as the timed model mostly makes them.
void lanes(benchmark::State& state, LaneOp op) {
  constexpr std::size_t kChunks = 64;
  const auto arithmetic = lane_form(state);
  const auto in = normal_chunks(kChunks + 2);
  std::vector<Chunk> out(kChunks);
  for ([[maybe_unused]] auto _ : state) {
    for (std::size_t n = 0; n < kChunks; ++n) {
      arithmetic->evaluate(op, {&in[n]}, {&in[n + 1]}, {&in[n + 2]}, {&out[n], 1});
    }
  }
  report_time_per(state, "chunk", kChunks);
}
BENCHMARK_CAPTURE(lanes, add, LaneOp::kAdd)->Apply(kAllTheForms);
BENCHMARK_CAPTURE(lanes, fma, LaneOp::kFma)->Apply(kAllTheForms);
BENCHMARK_CAPTURE(lanes, max, LaneOp::kMax)->Apply(kAllTheForms);
BENCHMARK_CAPTURE(lanes, exp2, LaneOp::kExp2)->Apply(kAllTheForms);
BENCHMARK_CAPTURE(lanes, rsqrt, LaneOp::kRsqrt)->Apply(kAllTheForms);

void fp16_round_trip(benchmark::State& state) {
  const auto arithmetic = lane_form(state);
  auto chunks = normal_chunks(64);
  Word word;
  for ([[maybe_unused]] auto _ : state) {
    for (Chunk& chunk : chunks) {
      arithmetic->to_fp16(chunk, word);
      arithmetic->from_fp16(word, chunk);
    }
  }
  report_time_per(state, "chunk", chunks.size());
}
BENCHMARK(fp16_round_trip)->Apply(kAllTheForms);

}  // namespace
}  // namespace ktsim::numerics
#endif
