// The family's table, and what all its matrix instructions ask of a warp.
#include "isa/ptx/instructions/warp.h"

namespace ktsim::ptx {
namespace {

Action wmma(Decoder& decoder) {
  const int form = decoder.require_one_of({"mma", "load", "store"});
  if (form == 0) return wmma_multiply(decoder);
  return wmma_transfer(decoder, form == 1 ? Access::Kind::kLoad : Access::Kind::kStore);
}

/// A matrix is spread over all 32 lanes, so the ISA defines no result for fewer.
template <Definition kDefinition>
Action aligned(Decoder& decoder) {
  decoder.require_one_of({"sync"});
  decoder.require_one_of({"aligned"});
  decoder.needs_whole_warp();
  return [action = kDefinition(decoder)](Warp& warp) {
    if (warp.active() != kWholeWarp) {
      warp.fail(Finding::Kind::kTrap, std::countr_zero(warp.active()),
                "all 32 lanes of a warp must run this, and only " +
                    std::to_string(std::popcount(warp.active())) + " do");
    }
    action(warp);
  };
}

constexpr auto kWarpInstructions = std::to_array<Instruction>({
    {"shfl", shuffle},
    {"vote", vote},
    {"match", match},
    {"redux", reduce_lanes},
    {"elect", elect},
    {"activemask", active_mask},
    {"movmatrix", aligned<move_matrix>},
    {"ldmatrix", aligned<load_matrix>},
    {"stmatrix", aligned<store_matrix>},
    {"mma", aligned<mma>},
    {"wmma", aligned<wmma>},
    {"tex", fetch_texture},
    {"suld", load_surface},
    {"sust", store_surface},
});

}  // namespace

Family warp_instructions() { return kWarpInstructions; }

}  // namespace ktsim::ptx
