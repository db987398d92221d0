// A simulation between rounds: it changes its mode, and is saved and restored.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "isa/vector/state.h"
#include "testbench/engine/analysis.h"
#include "testbench/engine/check_relay.h"
#include "testbench/engine/devices.h"
#include "testbench/engine/observed_mesh.h"
#include "testbench/engine/round_reuse.h"
#include "testbench/engine/twin.h"
#include "testbench/input/machine_file.h"
#include "testbench/profile/accountant.h"
#include "testbench/report/hang_text.h"

namespace ktsim {
namespace {

/// Tells traces that have rested what the registers hold now.
void show_registers(const Context& context, Device& device) {
  if (!context.observed<ValueWritten>() || !is_known(device.now())) return;
  for (const NodeId node : context.machine().map.units()) {
    const VectorState* state = device.view(node).registers;
    if (state == nullptr) continue;
    const Cycle now =
        context.clocks().not_before(Domain::kMesh, device.now(), context.domain_of(node));
    using enum ValueWritten::Place;
    context.emit_value(now, node, {}, kConstant, 3, 0, state->constants[3]);
    for (int index = 0; index < kVectorRegisters; ++index) {
      context.emit_value(now, node, {}, kScalar, index, 0, state->scalars[index]);
      for (int chunk = 0; chunk < kRegisterChunks; ++chunk) {
        context.emit_value(now, node, {}, kVector, index, chunk, state->vectors[index][chunk]);
        if (index < std::ssize(state->predicates))
          context.emit_value(now, node, {}, kPredicate, index, chunk,
                             state->predicates[index][chunk]);
      }
    }
  }
}

void check_match(const Checkpoint& checkpoint, const Machine& machine, const RunOptions& options) {
  if (checkpoint.numerics != options.numerics) {
    throw InputError(fmt::format("its numerics are {}",
                                 kNumericsNames.at(static_cast<std::size_t>(checkpoint.numerics))));
  }
  std::vector<std::string> keys = changed_keys(checkpoint.machine, machine);
  if (checkpoint.machine.map != machine.map) keys.insert(keys.begin(), "another map");
  if (!keys.empty())
    throw InputError(fmt::format("it is of another machine, with {}", fmt::join(keys, ", ")));
  if (checkpoint.checked != options.hazards.check) {
    throw InputError(fmt::format("it was made with the hazard checks {0}, so they must be {0} now",
                                 checkpoint.checked ? "on" : "off"));
  }
}

}  // namespace

void Simulation::prepare(Driver& driver, const Op& op) {
  if (relay_) relay_->expect(op);
  driver.end_round_before(op);
  const auto* set = std::get_if<SetOp>(&op);
  if (driver.is_between_rounds() && (set != nullptr || std::holds_alternative<Artifact>(op))) {
    const std::size_t round = driver.host().rounds();
    const std::optional<Span>& timed = options_.timed_rounds;
    change_mode(!timed                                         ? options_.timing
                : timed->has(static_cast<std::int64_t>(round)) ? Timing::kTimed
                                                               : Timing::kFast,
                driver);
    rest_observers(round);
  }
  if (reuse_) reuse_->expect(timing_ == Timing::kTimed ? std::get_if<Artifact>(&op) : nullptr);
  if (set != nullptr && timing_ == Timing::kFast &&
      static_cast<Register>(set->offset) == Register::kClockDividers)
    dividers_ = set->value;
}

void Simulation::change_mode(Timing timing, Driver& driver) {
  if (timing != timing_) {
    check_can_persist();
    if (!accountant_ && !options_.traces.empty()) {
      throw InputError(
          "a fast machine's traces have no cycles: to trace timed rounds, make a timed machine and "
          "run the others fast");
    }
    if (const std::string cause = why_not_idle(); cause.empty()) {
      build(timing);
      for (std::size_t mesh = 0; mesh < meshes_.size(); ++mesh)
        hand_over(*devices()[mesh], *devices_[static_cast<std::size_t>(timing)][mesh]);
      take_up(timing);
      driver.host().change_to(meshes());
      rest_observers(driver.host().rounds());
      if (timing == Timing::kTimed && dividers_)
        devices().front()->write(Register::kClockDividers, *std::exchange(dividers_, std::nullopt));
    } else if (timing == Timing::kTimed) {
      throw InputError(fmt::format("round {} cannot be the first that is timed: {}",
                                   driver.host().rounds(), cause));
    }
  }
  options_.timing = timing;
}

void Simulation::rest_observers(std::size_t round) {
  using Rest = EventStream::Rest;
  const Rest before = context().events().resting();
  const Span traced = options_.trace_filter.rounds;
  const auto number = static_cast<std::int64_t>(round);
  Rest rest = Rest::kNone;
  if (accountant_ && timing_ == Timing::kFast) {
    rest = Rest::kAll;
  } else if (!traced.has(number)) {
    // Traces count what enters and leaves each queue, so they only rest while all are empty.
    const bool may_rest = number > traced.last || can_start_again_;
    rest = may_rest && (before >= Rest::kTraces || why_not_idle().empty()) ? Rest::kTraces
                                                                           : Rest::kValues;
  } else if (before == Rest::kTraces && !why_not_idle().empty()) {
    throw TracesWokeLate();
  }
  for (std::size_t mesh = 0; mesh < meshes_.size(); ++mesh) {
    const Context& context = meshes_[mesh]->context;
    if (context.events().resting() == rest) continue;
    context.events().rest(rest);
    if (rest == Rest::kNone) show_registers(context, *devices()[mesh]);
  }
}

std::string Simulation::why_not_idle() {
  for (std::size_t mesh = 0; mesh < meshes_.size(); ++mesh) {
    Device& device = *devices()[mesh];
    if (device.is_idle()) continue;
    const HangReport stuck = describe(Hang{.step = Barrier{}, .blockages = device.blockages()},
                                      meshes_[mesh]->context.machine().map);
    return stuck.waits.empty() ? "the round before has left work unfinished"
                               : stuck.waits.front().message;
  }
  return {};
}

void Simulation::check_can_persist() const {
  if (!options_.seats.empty() || options_.banks)
    throw InputError(
        "the state of a foreign unit or bank cannot be saved, or given to another mode");
  const MeshMap& map = context().machine().map;
  for (const NodeId node : map.units()) {
    if (const UnitKind& kind = unit_kind(map.kind(node)); kind.is_token) refuse_to_persist(kind);
  }
}

Checkpoint Simulation::save(Archive& archive, Driver& driver) {
  check_can_persist();
  persist(archive, driver);
  const Report& report = meshes_.front()->report;
  return {{}, report.machine, timing_, options_.numerics, options_.hazards.check, {}, {}};
}

void Simulation::restore(const Checkpoint& checkpoint, Archive& archive, Driver& driver) {
  check_can_persist();
  check_match(checkpoint, meshes_.front()->report.machine, options_);
  persist(archive, driver);
  driver.host().change_to(meshes());
  using Rest = EventStream::Rest;
  for (const auto& mesh : meshes_) {
    mesh->context.events().rest(accountant_ && timing_ == Timing::kFast ? Rest::kAll
                                                                        : Rest::kValues);
    if (mesh->scope) mesh->scope->begin_at(driver.host().rounds());
  }
  if (analysis_) analysis_->start_from(devices());
}

void Simulation::persist(Archive& archive, Driver& driver) {
  const bool was_timed = archive.pass(accountant_ != nullptr);
  if (was_timed) {
    if (!accountant_ && !options_.traces.empty())
      throw InputError("it has timed rounds, so its traces need the timed mode");
    build(Timing::kTimed);
  }
  take_up(archive.pass(timing_) == Timing::kFast ? Timing::kFast : Timing::kTimed);
  persist_contents(archive, devices());
  archive(driver, dividers_);
  bool differs_from_twin = false;
  for (const auto& mesh : meshes_) {
    mesh->context.sources().persist(archive, mesh->context.events());
    archive(mesh->report, mesh->round_told, mesh->faults_told, mesh->saturated_told);
    if (!mesh->checker) continue;
    archive(*mesh->checker);
    const Findings& findings = mesh->checker->findings();
    differs_from_twin = differs_from_twin || findings.has_suspect() || findings.has_other_race();
  }
  if (twin_ && archive.pass(differs_from_twin)) {
    archive(*twin_);
  } else if (twin_ && archive.loads()) {
    twin_->start_from(contents_of(devices()));
  }
  if (!was_timed) return;
  for (const auto& device : devices_[static_cast<std::size_t>(Timing::kTimed)])
    device->persist_timing(archive);
  for (const auto& mesh : meshes_) {
    if (mesh->profiler) archive(*mesh->profiler);
  }
  archive(*accountant_);
}

}  // namespace ktsim
