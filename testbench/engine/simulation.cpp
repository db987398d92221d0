// Gives each mesh a context, and subscribes its observers in the order in which they depend on one
// another.
#include "testbench/engine/simulation.h"

#include <algorithm>

#include "isa/agent/address_map.h"
#include "isa/base/error.h"
#include "testbench/engine/checker.h"
#include "testbench/engine/devices.h"
#include "testbench/engine/foreign_units.h"
#include "testbench/engine/judge.h"
#include "testbench/engine/trace_formats.h"
#include "testbench/io/text.h"
#include "testbench/profile/accountant.h"
#include "testbench/report/hang_text.h"
#include "testbench/report/profiler.h"
#include "testbench/report/round_recorder.h"

namespace ktsim {
namespace {

/// These events come from outside SystemC's kernel, so an exception can pass through their senders.
void poll(EventStream& events, const RunOptions& options) {
  const auto check = [&options](const auto& /*event*/) {
    if (options.should_stop()) throw Stopped();
  };
  events.subscribe<HostAccessed>(check);
  events.subscribe<RoundBegan>(check);
  events.subscribe<TimeReached>(check);
  if (options.timing == Timing::kTimed) return;
  events.subscribe<InstructionBegan>(check);
  events.subscribe<KernelStepBegan>(check);
}

/// A failure ends the round in which it comes. This keeps the host from going on.
void stop_after_failure(EventStream& events, const ForeignUnits& foreign) {
  const auto check = [&foreign](const auto& /*event*/) {
    if (foreign.failed()) throw ForeignUnitFailed();
  };
  events.subscribe<HostAccessed>(check);
  events.subscribe<RoundBegan>(check);
}

}  // namespace

struct Simulation::Observed {
  Observed(const Machine& machine, int mesh, const RunOptions& options, const std::string& source,
           Observed* first)
      : context(machine, options.numerics, options.step_limit, mesh) {
    report.source = mesh == 0 ? source : source + ", mesh " + std::to_string(mesh);
    report.machine = context.machine();
    report.timing = options.timing;
    report.numerics = options.numerics;

    if (options.should_stop) poll(context.events(), options);
    if (!options.seats.empty()) {
      foreign.emplace(context, options.seats, options.silent_cycles, report);
      stop_after_failure(context.events(), *foreign);
    }
    recorder.emplace(context, report, first != nullptr ? first->report : report);
    if (options.timing == Timing::kTimed) profiler.emplace(context, report.profile.emplace());
    if (options.hazards.check && !foreign)
      checker.emplace(context, options.timing, options.hazards);
    report.checked = checker.has_value();
    report.faults_allowed = options.hazards.allows(Hazard::kUnitFault);
    scope.emplace(context, options.trace_filter, options.firmware.image && mesh == 0);
    for (std::size_t index = 0; index < options.traces.size(); ++index) {
      const std::filesystem::path& path = options.traces[index];
      if (first != nullptr && holds_card(path)) {
        first->traces[index]->add_mesh(context, *scope);
      } else {
        traces.push_back(open_trace(trace_of_mesh(mesh, path), context, *scope, options.timing));
      }
    }
    if (options.observe && mesh == 0) options.observe(context.events());
  }

  Context context;
  Report report;
  std::optional<ForeignUnits> foreign;
  std::optional<RoundRecorder> recorder;
  std::optional<Profiler> profiler;
  std::optional<Checker> checker;
  std::optional<TraceScope> scope;
  std::vector<std::unique_ptr<Trace>> traces;
  // How far `take_news` has come.
  std::size_t round_told = 0;
  std::size_t faults_told = 0;
  std::int64_t saturated_told = 0;
};

Simulation::Simulation(const Machine& machine, RunOptions options, const std::string& source,
                       bool writes_last)
    : options_(std::move(options)) {
  if (!options_.seats.empty() && options_.timing == Timing::kFast)
    throw InputError("a foreign unit needs the timed mode");
  if (options_.banks && options_.timing == Timing::kFast)
    throw InputError("a model of a bank needs the timed mode");
  if (!options_.seats.empty() && machine.meshes != 1)
    throw InputError("a foreign unit needs a machine of one mesh");
  std::vector<Context*> contexts;
  for (int mesh = 0; mesh < machine.meshes; ++mesh) {
    meshes_.push_back(std::make_unique<Observed>(machine, mesh, options_, source,
                                                 mesh == 0 ? nullptr : meshes_.front().get()));
    contexts.push_back(&meshes_.back()->context);
  }
  if (options_.timing == Timing::kTimed)
    accountant_ = std::make_unique<Accountant>(contexts, meshes_.front()->report);
  const std::optional<ForeignUnits>& foreign = meshes_.front()->foreign;
  devices_ = make_devices(options_.timing, contexts, foreign ? &*foreign : nullptr, options_.banks);
  for (std::size_t mesh = 0; mesh < meshes_.size(); ++mesh) {
    auto& checker = meshes_[mesh]->checker;
    if (!checker) continue;
    checker->follow(*devices_[mesh]);
    for (const auto& other : meshes_) {
      if (auto& far = other->checker) checker->meet(*far);
    }
  }
  if (meshes_.front()->checker && context().errata() != Errata::none())
    twin_ = std::make_unique<Twin>(machine, options_.hazards, options_.step_limit, writes_last);
}

Simulation::~Simulation() = default;

const Context& Simulation::context() const { return meshes_.front()->context; }

Cycles Simulation::cycles() const { return meshes_.front()->report.cycles(); }

std::vector<HostedMesh> Simulation::meshes() const {
  std::vector<HostedMesh> all(meshes_.size());
  for (std::size_t mesh = 0; mesh < all.size(); ++mesh)
    all[mesh] = {devices_[mesh].get(), &meshes_[mesh]->context};
  return all;
}

OpListener Simulation::listener() {
  if (!twin_) return {};
  std::vector<Checker*> checkers;
  for (const auto& mesh : meshes_) {
    if (mesh->checker) checkers.push_back(&*mesh->checker);
  }
  return [this, checkers](const Op& op) {
    twin_->follow(op);
    const auto* read = std::get_if<ReadOp>(&op);
    if (read == nullptr) return;
    const auto mesh =
        static_cast<std::size_t>(meshes_.size() == 1 ? 0 : mesh_named_by(read->address));
    judge_read(*read, *devices_[mesh], mesh, checkers, *twin_);
  };
}

void Simulation::allow(const Capture& capture) {
  for (const std::string& id : capture.allowed) {
    const Hazard hazard = within(capture.source + ": 'allow'", [&] { return find_hazard(id); });
    if (options_.hazards.allows(hazard)) continue;
    options_.hazards.allowed.push_back(hazard);
    for (const auto& mesh : meshes_) {
      if (mesh->checker) mesh->checker->findings().allow(hazard);
      mesh->report.faults_allowed = options_.hazards.allows(Hazard::kUnitFault);
    }
  }
}

News Simulation::take_news(bool again) {
  News news;
  for (const auto& mesh : meshes_) {
    const Report& report = mesh->report;
    for (; mesh->round_told < report.rounds.size(); ++mesh->round_told, mesh->faults_told = 0) {
      const std::vector<FaultReport>& faults = report.rounds[mesh->round_told].faults;
      for (; mesh->faults_told < faults.size() && !report.faults_allowed; ++mesh->faults_told)
        news.faults += fault_text(report, mesh->round_told, faults[mesh->faults_told]);
      if (mesh->round_told + 1 == report.rounds.size()) break;
    }
    if (std::exchange(mesh->saturated_told, report.saturated) != report.saturated)
      news.saturation += saturation_text(report);
    if (!mesh->checker) continue;
    for (const Finding& finding : mesh->checker->findings().take_news(again))
      (finding.fails ? news.failures : news.warnings) +=
          finding_text(meshes_.front()->report, finding);
  }
  return news;
}

Report Simulation::report(const std::optional<Hang>& hang, bool stopped) {
  std::vector<Report> reports;
  for (const auto& mesh : meshes_) {
    const bool hangs = hang && hang->mesh == mesh->context.mesh();
    mesh->report.stopped = stopped;
    if (hangs) mesh->report.hang = describe(*hang, mesh->context.machine().map);
    if (mesh->foreign) mesh->foreign->finish();
    Report& report = reports.emplace_back(mesh->report);
    if (!mesh->checker) continue;
    if (!stopped) mesh->checker->finish(hangs ? hang : std::nullopt);
    report.hazards = mesh->checker->findings().findings();
    report.margins = mesh->checker->findings().margins();
  }
  Report first = std::move(reports.front());
  first.other_meshes.assign(reports.begin() + 1, reports.end());
  for (const Report& mesh : first.other_meshes) {
    first.hazards.insert(first.hazards.end(), mesh.hazards.begin(), mesh.hazards.end());
    first.saturated += mesh.saturated;
    first.saturations.insert(first.saturations.end(), mesh.saturations.begin(),
                             mesh.saturations.end());
  }
  sort_findings(first.hazards);
  if (accountant_ && !hang && !stopped) first.advice = accountant_->advice();
  rank(first.advice, first.cycles());
  std::ranges::stable_sort(first.saturations, {}, &SaturationReport::round);
  first.saturations.resize(std::min(first.saturations.size(), Report::kListedSaturations));
  return first;
}

void Simulation::finish(Report& report) {
  for (const auto& mesh : meshes_) {
    for (const auto& trace : mesh->traces) trace->finish(report);
  }
  report.traced = !options_.traces.empty();
}

}  // namespace ktsim
