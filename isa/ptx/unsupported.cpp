// One table of opcodes and modifiers.
#include "isa/ptx/unsupported.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ktsim::ptx {
namespace {

struct LeftOut {
  std::string_view opcode;  ///< Empty for any.
  std::string_view prefix;  ///< Of a modifier. Empty for the whole opcode.
  std::string_view what;
};

constexpr std::string_view kClusters = "clusters of blocks";
constexpr std::string_view kTensorMaps = "tensor maps";
constexpr std::string_view kNewFormats = "the number formats from sm_100 on";
constexpr std::string_view kLayers = "images of three dimensions, layers or faces";

constexpr auto kLeftOut = std::to_array<LeftOut>({
    {"wgmma", "", "the matrix instructions of warp groups"},
    {"tcgen05", "", "the tensor cores from sm_100 on"},
    {"multimem", "", "addresses in several devices"},
    {"barrier", "cluster", kClusters},
    {"mapa", "", kClusters},
    {"getctarank", "", kClusters},
    {"clusterlaunchcontrol", "", kClusters},
    {"cp", "multicast", kClusters},
    {"st", "async", kClusters},
    {"red", "async", kClusters},
    {"cp", "tensor", kTensorMaps},
    {"tensormap", "", kTensorMaps},
    {"", "tensormap", kTensorMaps},
    {"", "kind::", kNewFormats},
    {"", "block_scale", kNewFormats},
    {"", "e2m", kNewFormats},
    {"", "e3m2", kNewFormats},
    {"", "ue8m0", kNewFormats},
    {"", "f32x2", kNewFormats},
    {"", "e4m3x4", kNewFormats},
    {"", "e5m2x4", kNewFormats},
    {"", "3d", kLayers},
    {"", "a1d", kLayers},
    {"", "a2d", kLayers},
    {"", "cube", kLayers},
    {"", "acube", kLayers},
    {"", "2dms", "images of several samples"},
    {"tex", "grad", "levels of detail"},
    {"wmma", "m8n8k", "fragments of f64, or of less than a byte"},
    {"ldmatrix", "m16n16", "matrices of bytes"},
    {"ldmatrix", "m8n16", "matrices of bytes"},
    {"stmatrix", "m16n8", "matrices of bytes"},
});

}  // namespace

std::optional<std::string> why_unsupported(std::string_view opcode,
                                           std::span<const std::string> modifiers) {
  for (const auto& [own, prefix, what] : kLeftOut) {
    if (!own.empty() && own != opcode) continue;
    if (prefix.empty()) return fmt::format("{} is not supported: {} are left out", opcode, what);
    for (const std::string& modifier : modifiers) {
      if (modifier.starts_with(prefix))
        return fmt::format("{}.{} is not supported: {} are left out", opcode, modifier, what);
    }
  }
  return std::nullopt;
}

}  // namespace ktsim::ptx
