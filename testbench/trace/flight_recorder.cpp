// Takes the earliest of a run's troubles.
#include "testbench/trace/flight_recorder.h"

#include <algorithm>

namespace ktsim {

FlightRecorder::FlightRecorder(EventStream& events) {
  events.attach<RoundBegan, RoundEnded, InstructionEnded>(*this);
}

void FlightRecorder::on(const InstructionEnded& event) {
  if (event.result.fault) first_fault_ = std::min(first_fault_, event.cycle);
}

std::optional<Cycle> FlightRecorder::trigger(const Report& report) const {
  Cycle first = report.faults_allowed ? kNever : first_fault_;
  for (const Report& mesh : report.other_meshes) {
    for (std::size_t round = 0; round < rounds_.size(); ++round) {
      const bool faults = !report.faults_allowed && !mesh.rounds[round].faults.empty();
      if (faults || (mesh.hang && mesh.hang->round == round))
        first = std::min(first, rounds_[round].ended);
    }
  }
  if (report.hang) first = std::min(first, rounds_[report.hang->round].ended);
  if (report.firmware && report.firmware->outcome != Outcome::kOk && report.firmware->cycles)
    first = std::min(first, Cycle{*report.firmware->cycles});
  for (const ForeignReport& unit : report.foreign) first = std::min(first, unit.trouble_at);
  for (const Finding& finding : report.hazards) {
    const bool is_erratum = !finding.allowed && finding.hazard_class == HazardClass::kErratum;
    if ((!finding.fails && !is_erratum) || rounds_.empty()) continue;
    const Round& round = rounds_[finding.round];
    first = std::min(first, finding.cycle ? round.began + *finding.cycle : round.ended);
  }
  return is_known(first) ? std::optional(first) : std::nullopt;
}

}  // namespace ktsim
