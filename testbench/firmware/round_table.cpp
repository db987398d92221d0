// Lays a round out in words.
#include "testbench/firmware/round_table.h"

#include <algorithm>

#include "isa/agent/registers.h"

namespace ktsim {
namespace {

enum StepKind : std::uint8_t { kSeed, kKick, kAwait };
constexpr std::size_t kStepCountWord = 3;

}  // namespace

std::vector<std::uint32_t> round_table(const Artifact* round) {
  if (round == nullptr) return {0, 0, 0, 0};
  std::vector<std::uint32_t> table;
  const auto add = [&](auto... words) {
    (table.push_back(static_cast<std::uint32_t>(words)), ...);
  };
  const std::size_t slots = std::min<std::size_t>(round->slots.size(), kStagingSlots);
  add(1, round->mesh, slots, 0);
  for (std::size_t index = 0; index < kStagingSlots; ++index) {
    const Artifact::Slot slot = index < slots ? round->slots[index] : Artifact::Slot{};
    for (const std::uint64_t limb : slot.payload.limbs) add(limb, limb >> 32);
    add(slot.header, 0);
  }
  for (const Step& step : round->steps) {
    if (const auto* seed = std::get_if<Seed>(&step)) add(kSeed, 0, 0, seed->credit);
    if (const auto* kick = std::get_if<Kick>(&step))
      add(kKick, kick->node.packed(), kick->base, kick->count);
    if (const auto* await = std::get_if<Await>(&step))
      add(kAwait, await->node.packed(), 0, await->count);
    if (!std::holds_alternative<Barrier>(step)) ++table[kStepCountWord];
  }
  return table;
}

}  // namespace ktsim
