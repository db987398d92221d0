// Holds an address against the word, the L2 window, the staging store and DRAM.
#include "testbench/hazards/memory/address_rules.h"

#include <fmt/format.h>

#include "isa/agent/address_map.h"

namespace ktsim {

bool is_plain_address(const Program& program, NodeId unit, Address word) {
  const std::uint64_t fitted =
      std::min(static_cast<std::uint64_t>(program.machine().dram_gib) << 30, dram_base(1).value);
  return word == word.word_aligned() && !program.l2_window(unit).enabled &&
         word.value - dram_base(program.context().mesh()).value < fitted;
}

void check_address(const Program& program, Findings& findings, const Origin& origin, Cycle cycle,
                   Address first, std::uint64_t bytes, bool verbatim) {
  using enum Hazard;
  const auto from = static_cast<std::int64_t>(first.value);
  const Extent extent{from, from + static_cast<std::int64_t>(bytes) - 1};
  if (first != first.word_aligned()) {
    findings.report({kUnalignedAddress, origin, {}, cycle, extent}, [first](const Extent& /*all*/) {
      return fmt::format("Memory takes {} for {}.", to_string(first),
                         to_string(first.word_aligned()));
    });
  }
  if (const L2Window window = program.l2_window(origin.node);
      window.overlaps(first.word_aligned(), bytes)) {
    if (verbatim && window.holds(first, bytes / kWordBytes)) return;
    findings.report({kL2WindowBypass, origin, {}, cycle, extent});
  }
  const int gib = program.machine().dram_gib;
  const int mesh = program.context().mesh();
  const std::uint64_t end = first.word_aligned().value + bytes;
  // An address whose mesh bits are zero is served by the unit's own mesh too.
  const Address base = mesh_named_by(first) == mesh ? dram_base(mesh) : Address{};
  if (is_staged(program.context(), first)) {
    if (end <= staging_base(mesh).value + kStagingStoreBytes) return;
    findings.report({kAddressOutsideMemory, origin, {}, cycle, extent}, [](const Extent& all) {
      return fmt::format("It reaches {}, and the staging store has {} MiB.", all.address_range(),
                         kStagingStoreBytes >> 20);
    });
  } else if (program.machine().agent_l2 && first.value >= staging_base(0).value) {
    findings.report({kUnservedAperture, origin, {}, cycle, extent}, [](const Extent& all) {
      return fmt::format("It reaches {}. The card drops that, though the model serves it.",
                         all.address_range());
    });
  } else if (end - base.value > static_cast<std::uint64_t>(gib) << 30) {
    findings.report({kAddressOutsideMemory, origin, {}, cycle, extent}, [gib](const Extent& all) {
      return fmt::format("It reaches {}, and the mesh has {} GiB.", all.address_range(), gib);
    });
  }
}

}  // namespace ktsim
