// The names and the lists that observers share.
#include "isa/events/events.h"

#include <array>

namespace ktsim {

std::string_view to_string(Activity activity) {
  static constexpr std::array<std::string_view, 6> kNames{"idle", "busy", "memory",
                                                          "link", "bank", "dependency"};
  return kNames[static_cast<std::size_t>(activity)];
}

std::vector<BankId> banks_of(const Machine& machine, NodeId unit) {
  if (machine.map.kind(unit) == NodeKind::kVectorCore) return {{unit, BankSide::kVector}};
  std::vector<BankId> banks;
  for (const BankSide side : {BankSide::kA, BankSide::kB}) {
    for (int bank = 0; bank < machine.l1_banks; ++bank) banks.push_back({unit, side, bank});
  }
  return banks;
}

}  // namespace ktsim
