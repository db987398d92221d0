// Looks hazards up.
#include "testbench/hazards/catalogue.h"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "isa/base/error.h"
#include "testbench/io/text.h"

namespace ktsim {

std::string_view to_string(HazardClass hazard_class) {
  static constexpr std::array<std::string_view, 4> kNames{"error", "erratum", "warning",
                                                          "performance"};
  return kNames[static_cast<std::size_t>(hazard_class)];
}

const HazardEntry& entry_of(Hazard hazard) {
  return hazard_catalogue()[static_cast<std::size_t>(hazard)];
}

Hazard find_hazard(std::string_view id) {
  std::vector<std::string> ids;
  for (const HazardEntry& entry : hazard_catalogue()) {
    if (same_name(entry.id, id)) return entry.hazard;
    ids.emplace_back(entry.id);
  }
  throw InputError(
      fmt::format("unknown hazard {}; the nearest is '{}'", excerpt(id), nearest_name(id, ids)));
}

std::string explanation(Hazard hazard) {
  const HazardEntry& entry = entry_of(hazard);
  return fmt::format("{}[{}]\n  When:  {}\n  Then:  {}\n  Fix:   {}\n",
                     to_string(entry.hazard_class), entry.id, entry.trigger, entry.effect,
                     entry.fix);
}

}  // namespace ktsim
