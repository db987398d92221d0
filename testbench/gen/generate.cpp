// Puts a program together, and tries it.
#include "testbench/gen/generate.h"

#include "isa/base/error.h"
#include "testbench/gen/core_job.h"
#include "testbench/gen/episodes.h"
#include "testbench/gen/faults.h"
#include "testbench/io/text.h"
#include "testbench/run.h"

namespace ktsim::gen {

Generated generate(const Options& options) {
  validate(options);
  Draft draft(options);
  write_registers(draft);
  const int faults = options.faults ? add_faults(draft) : 0;
  for (int round = 0; round < options.rounds; ++round) add_round_of_work(draft);
  Generated generated{draft.program.capture(), faults};
  generated.capture.about = "ktsim gen " + flags_text(options);
  std::vector<std::string>& allowed = generated.capture.allowed;
  for (const HazardEntry& entry : hazard_catalogue()) {
    const bool is_provoked =
        entry.hazard == Hazard::kUnitFault || entry.hazard == Hazard::kBurstOutOfRange
            ? faults > 0
            : entry.hazard == Hazard::kNonFiniteOperand ||
                  (entry.hazard_class == HazardClass::kErratum && !entry.is_race);
    if (is_provoked) allowed.emplace_back(entry.id);
  }
  return generated;
}

void confirm_legal(const Generated& generated, std::int64_t step_limit) {
  RunOptions options{.step_limit = step_limit};
  options.hazards.fatal = {Hazard::kUnwrittenRead, Hazard::kSweepReadsUnfilledEntry,
                           Hazard::kStaleSubTile};
  for (const Timing timing : {Timing::kFast, Timing::kTimed}) {
    options.timing = timing;
    const Report report = run_capture(generated.capture, options);
    std::size_t faults = 0;
    for (const RoundReport& round : report.rounds) faults += round.faults.size();
    const std::string errors = findings_text(report, HazardClass::kError);
    if (errors.empty() && !report.hang && std::cmp_equal(faults, generated.faults)) continue;
    throw InputError(
        "the program is not legal on this machine; try deeper queues, --plain, a higher "
        "--step-limit or another seed\n" +
        std::string(trim(errors + problems_text(report))));
  }
}

}  // namespace ktsim::gen
