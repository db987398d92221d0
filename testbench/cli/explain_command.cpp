// `ktsim explain`.
#include <fmt/format.h>

#include "testbench/cli/commands.h"

namespace ktsim::cli {

ExitStatus explain(const std::string& id) {
  if (!id.empty()) {
    print(explanation(find_hazard(id)));
    return kClean;
  }
  std::string text;
  for (const HazardEntry& entry : hazard_catalogue()) {
    text += fmt::format("{:<12} {}\n", to_string(entry.hazard_class), entry.id);
  }
  print(text);
  return kClean;
}

}  // namespace ktsim::cli
