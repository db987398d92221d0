// Tells the design's failures from the program's.
#include "testbench/regress/trial.h"

namespace ktsim {

std::optional<std::string> design_failure(const Report& report, const Capture& capture,
                                          RunOptions options) {
  if (report.outcome() == Outcome::kMismatch) return problems_text(report);
  if (!report.hang) return std::nullopt;
  const Report alone = run_capture(capture, {.step_limit = options.step_limit,
                                             .hazards = {.check = false},
                                             .models = std::move(options.models)});
  if (alone.hang && alone.hang->round <= report.hang->round) return std::nullopt;
  return problems_text(report) + "  The model alone does not hang there.\n";
}

std::string failure_kind(const Report& report) {
  const auto tally = report.lockstep();
  if (tally && tally->mismatch && tally->mismatch->guilty) {
    const std::string& instruction = tally->mismatch->guilty->instruction;
    return instruction.substr(0, instruction.find(' '));
  }
  if (report.hang) return "hang";
  const std::string cause = cause_text(report);
  return cause.substr(0, cause.find(" cycle"));
}

}  // namespace ktsim
