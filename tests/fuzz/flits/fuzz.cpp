// Any flits and register writes, in the fast mode with the hazard checks on.
#include "tests/fuzz/harness.h"
#include "tests/support/noise.h"

namespace ktsim::fuzz {

void try_input(std::string_view input) {
  const Report report = test::run_noise(input, Timing::kFast);
  to_json_text(report);
  findings_text(report, HazardClass::kPerformance);
}

}  // namespace ktsim::fuzz
