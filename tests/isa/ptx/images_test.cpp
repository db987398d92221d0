// Textures and surfaces.
#include <gmock/gmock.h>

#include <numeric>

#include "tests/isa/ptx/bench.h"

namespace ktsim::ptx::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// `operands` follow the targets. The texture's handle is 1.
template <class Channel>
std::vector<float> fetch(const std::string& form, const std::string& operands, const Image& image,
                         const std::vector<Channel>& texels, const Options& options = {}) {
  const std::string texel = " {%f0, %f1, %f2, %f3}";
  Bench bench(form + texel + ", " + operands + "; st.v4.f32 [%out]," + texel + ";", 1);
  bench.put(texels);
  bench.launch.textures[1] = image;
  EXPECT_TRUE(bench.run(options).findings.empty());
  return bench.out<float>(4);
}

TEST(PtxTexture, EachFormatDecodesAndMissingChannelsAreFilledIn) {
  const std::string form = "tex.2d.v4.f32.s32";
  const std::string at = "[1, {1, 0}]";
  EXPECT_THAT(fetch<float>(form, at, {Bench::kIn, 2, 1, 2, 32}, {1, 2, 3, 4}),
              ElementsAre(3, 4, 0, 1));
  EXPECT_THAT(fetch<std::uint16_t>(form, at, {Bench::kIn, 2, 1, 1, 16}, {0, 0xC100}),
              ElementsAre(-2.5, 0, 0, 1));
  EXPECT_THAT(fetch<std::uint8_t>(form, at, {Bench::kIn, 1, 1, 4, 8}, {0, 51, 255, 0}),
              ElementsAre(0, 0.2F, 1, 0));
  EXPECT_THAT(fetch<std::int8_t>(form, at, {Bench::kIn, 1, 1, 4, 9}, {-128, -127, 127, 0}),
              ElementsAre(-1, -1, 1, 0));
}

TEST(PtxTexture, OneDimensionIsTheFirstRow) {
  EXPECT_THAT(fetch<float>("tex.1d.v4.f32.f32", "[1, {0.5}]", {Bench::kIn, 2, 2, 1, 32, true},
                           {1, 2, 30, 40}),
              ElementsAre(1.5, 0, 0, 1));
}

float sample(const std::string& point, bool is_linear, std::optional<int> fraction_bits = {}) {
  return fetch<float>("tex.level.2d.v4.f32.f32", "[1, {" + point + "}], 0.0",
                      {Bench::kIn, 2, 2, 1, 32, is_linear}, {0, 16, 256, 1024},
                      {.fraction_bits = fraction_bits})
      .front();
}

TEST(PtxTexture, CoordinatesAreNormalisedAndClampedToTheEdge) {
  EXPECT_EQ(sample("0.49, 0.5", false), 256);
  EXPECT_EQ(sample("0f7F800000, -3.0", false), 16);
  EXPECT_EQ(sample("0f7FC00000, 1.0", false), 256);
  EXPECT_EQ(sample("0.9, 0fFF800000", true), 16);
}

TEST(PtxTexture, ALinearFilterBlendsFourTexelsWithTruncatedWeights) {
  EXPECT_EQ(sample("0.75, 0.25", true), 16);
  // The weights are 3/8 and 3/4.
  EXPECT_EQ(sample("0.4375, 0.625", true), 6 * 0.25 + 544 * 0.75);
  EXPECT_EQ(sample("0.4375, 0.625", true, 2), 4 * 0.25 + 448 * 0.75);
  EXPECT_EQ(sample("0.4375, 0.625", true, 0), 0);
}

/// The surface's handle is 2, and its texels are the output.
std::vector<std::uint32_t> surface_after(const std::string& body, int channels, int bits) {
  Bench bench(body, 1);
  bench.launch.surfaces[2] = {Bench::kOut, 2, 2, channels, bits};
  EXPECT_TRUE(bench.run().findings.empty());
  return bench.out(4);
}

TEST(PtxSurface, ARawAccessCountsBytesAndIsDroppedOrClampedOutside) {
  EXPECT_THAT(surface_after(R"(sust.b.2d.v2.b16.zero [2, {4, 0}], {1, 2};
      sust.b.2d.v2.b16.zero [2, {8, 0}], {3, 3}; sust.b.2d.v2.b16.zero [2, {0, -1}], {3, 3};
      suld.b.2d.v2.b16.trap {%h0, %h1}, [2, {4, 0}]; sust.b.2d.v2.b16.clamp [2, {40, 9}], {%h1, %h0};
      suld.b.2d.v2.b16.zero {%h0, %h1}, [2, {4, 2}]; sust.b.2d.v2.b16.trap [2, {0, 1}], {%h0, 9};)",
                            2, 16),
              ElementsAre(0, 0x2'0001, 0x9'0000, 0x1'0002));
}

TEST(PtxSurface, AFormattedStoreCountsTexelsAndConverts) {
  const std::string store = "sust.p.2d.v4.b32.zero [2, {1, 0}], {0.99999, -2.0, 0.5, 0f7FC00000};";
  EXPECT_THAT(surface_after(store, 2, 16), ElementsAre(0, 0xC000'3BFF, 0, 0));
  EXPECT_THAT(surface_after(store, 4, 9), ElementsAre(0, 0x0040'817F, 0, 0));
  EXPECT_THAT(surface_after(store, 4, 8), ElementsAre(0, 0x0080'00FF, 0, 0));
  EXPECT_THAT(surface_after(store, 1, 32), ElementsAre(0, 0x3F7F'FF58, 0, 0));
}

TEST(PtxSurface, ABadAccessSaysWhy) {
  const auto cause = [](const std::string& body) {
    Bench bench(body, 1);
    bench.launch.surfaces[2] = {Bench::kOut, 2, 2, 2, 16};
    return bench.run().findings.at(0).message;
  };
  EXPECT_THAT(cause("sust.b.2d.b16.trap [2, {0, 2}], {0};"),
              HasSubstr("outside a surface of 2 by 2"));
  EXPECT_THAT(cause("sust.b.2d.b16.zero [2, {2, 0}], {0};"), HasSubstr("does not start a texel"));
  EXPECT_THAT(cause("sust.b.2d.b32.zero [2, {0, 0}], {0};"), HasSubstr("channels have 2"));
  EXPECT_THAT(cause("tex.2d.v4.f16.s32 {_, _, _, _}, [2, {0, 0}];"),
              HasSubstr("texture handle 0x2 has no image"));
}

TEST(PtxSurface, AnyNumberOfThreadsGivesTheSameImage) {
  const auto image_on = [](int threads) {
    Bench bench(R"(tex.2d.v4.f16.s32 {%h0, %h1, _, _}, [1, {%tid.x, %ctaid.x}];
        mov.b32 %r0, {%h0, %h1}; shfl.sync.bfly.b32 %r1, %r0, 5, 31, -1;
        mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%f0, %f1, %f2, %f3}, {%r0, %r1}, {%r1}, {0, 0, 0, 0};
        sust.p.2d.v4.b32.trap [2, {%tid.x, %ctaid.x}], {%f0, %f1, %f2, %f3};)",
                64, 40);
    std::vector<std::uint8_t> texels(64 * 40 * 2);
    std::iota(texels.begin(), texels.end(), 1);
    bench.put(texels);
    bench.launch.textures[1] = {Bench::kIn, 63, 40, 2, 8};
    bench.launch.surfaces[2] = {Bench::kOut, 64, 40, 4, 32};
    EXPECT_EQ(bench.run({.threads = threads}).ran_in_parallel, threads > 1);
    return bench.out(64 * 40 * 4);
  };
  const std::vector<std::uint32_t> alone = image_on(1);
  EXPECT_EQ(std::ranges::count(alone, 0U), 0);
  for (const int threads : {2, 3, 16}) EXPECT_EQ(image_on(threads), alone);
}

}  // namespace
}  // namespace ktsim::ptx::test
