// Gives each mesh a context, and subscribes its observers in the order in which they depend on one
// another.
#include "testbench/engine/simulation.h"

#include <algorithm>

#include "isa/agent/address_map.h"
#include "isa/base/error.h"
#include "testbench/engine/analysis.h"
#include "testbench/engine/check_relay.h"
#include "testbench/engine/devices.h"
#include "testbench/engine/judge.h"
#include "testbench/engine/observed_mesh.h"
#include "testbench/engine/round_reuse.h"
#include "testbench/engine/timed_device.h"
#include "testbench/engine/timed_machine.h"
#include "testbench/engine/trace_formats.h"
#include "testbench/io/text.h"
#include "testbench/profile/accountant.h"
#include "testbench/report/hang_text.h"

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
  // In the fast mode, where they have no cycle, so do these.
  const auto check_if_fast = [check](const auto& event) {
    if (!is_known(event.cycle)) check(event);
  };
  events.subscribe<InstructionBegan>(check_if_fast);
  events.subscribe<KernelStepBegan>(check_if_fast);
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

Simulation::Observed::Observed(const Machine& machine, int mesh, const RunOptions& options,
                               const std::string& source, Observed* first, CheckRelay* relay)
    : context(machine, options.numerics, options.step_limit, mesh) {
  context.set_models(options.models);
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
  if (options.hazards.check && (!foreign || foreign->are_in_lockstep()))
    checker.emplace(relay != nullptr
                        ? echo.emplace(machine, options.numerics, options.step_limit, mesh)
                        : context,
                    options.timing, options.hazards);
  if (echo) relay->connect(context, *echo);
  report.checked = checker.has_value();
  report.faults_allowed = options.hazards.allows(Hazard::kUnitFault);
  context.events().rest_from(EventStream::Rest::kValues);
  scope.emplace(context, options.trace_filter, options.firmware.image && mesh == 0);
  for (std::size_t index = 0; index < options.traces.size(); ++index) {
    const std::filesystem::path& path = options.traces[index];
    if (first != nullptr && holds_card(path)) {
      first->traces[index]->add_mesh(context, *scope);
    } else {
      traces.push_back(open_trace(trace_of_mesh(mesh, path), context, *scope, options.timing));
    }
  }
  context.events().rest_from(EventStream::Rest::kNotAtAll);
  if (!options.observe || mesh != 0) return;
  const auto watchers = [&events = context.events()] {
    return events.subscribers_but<RoundBegan, RoundEnded, TimeReached, HostAccessed, OpNamed,
                                  KernelStepBegan>();
  };
  const std::size_t own = watchers();
  options.observe(context.events());
  is_watched = watchers() != own;
}

Simulation::Simulation(const Machine& machine, RunOptions options, const std::string& source,
                       const Capture* replayed)
    : options_(std::move(options)),
      timing_(options_.timed_rounds ? Timing::kTimed : options_.timing) {
  options_.timing = timing_;
  if (!options_.seats.empty() && options_.timing == Timing::kFast)
    throw InputError("a foreign unit needs the timed mode");
  if (options_.banks && options_.timing == Timing::kFast)
    throw InputError("a model of a bank needs the timed mode");
  if (!options_.seats.empty() && machine.meshes != 1)
    throw InputError("a foreign unit needs a machine of one mesh");
  if (replayed != nullptr && CheckRelay::suits(*replayed, options_))
    relay_ = std::make_unique<CheckRelay>();
  for (int mesh = 0; mesh < machine.meshes; ++mesh) {
    meshes_.push_back(std::make_unique<Observed>(machine, mesh, options_, source,
                                                 mesh == 0 ? nullptr : meshes_.front().get(),
                                                 relay_.get()));
  }
  take_up(timing_);
  for (const auto& mesh : meshes_) {
    for (const auto& other : meshes_) {
      if (mesh->checker && other->checker) mesh->checker->meet(*other->checker);
    }
  }
  if (meshes_.front()->checker && context().errata() != Errata::none())
    twin_ = std::make_unique<Twin>(machine, options_.hazards, options_.step_limit, replayed);
  if (options_.traps.any() || options_.shadow)
    analysis_ = std::make_unique<Analysis>(machine, options_, *this, meshes_.front()->report);
}

std::vector<Context*> Simulation::contexts() const {
  std::vector<Context*> all(meshes_.size());
  std::ranges::transform(meshes_, all.begin(), [](const auto& mesh) { return &mesh->context; });
  return all;
}

void Simulation::build(Timing timing) {
  auto& built = devices_[static_cast<std::size_t>(timing)];
  if (!built.empty()) return;
  if (timing == Timing::kTimed) {
    for (const auto& mesh : meshes_) {
      mesh->context.events().rest(EventStream::Rest::kNone);
      mesh->context.events().rest_from(EventStream::Rest::kAll);
      mesh->report.timing = timing;
      mesh->profiler.emplace(mesh->context, mesh->report.profile.emplace());
    }
    accountant_ = std::make_unique<Accountant>(contexts(), meshes_.front()->report);
    for (const auto& mesh : meshes_) mesh->context.events().rest_from(EventStream::Rest::kNotAtAll);
  }
  const std::optional<ForeignUnits>& foreign = meshes_.front()->foreign;
  const ForeignUnits* units = foreign ? &*foreign : nullptr;
  if (options_.firmware.image) {
    with_core_ = std::make_shared<TimedMachine>(
        contexts(), TimedMachine::Options{units, options_.banks, true, timing});
  }
  if (timing == Timing::kFast || !may_reuse_rounds()) {
    built = with_core_ ? devices_of(with_core_, contexts())
                       : make_devices(timing, contexts(), units, options_.banks);
    return;
  }
  const auto machine = std::make_shared<TimedMachine>(contexts(), TimedMachine::Options{});
  std::vector<RoundReuse::Mesh> parts;
  for (const auto& mesh : meshes_) {
    if (mesh->checker) parts.push_back({mesh->context, mesh->report, *mesh->checker});
  }
  reuse_ = std::make_unique<RoundReuse>(std::move(parts), machine, *accountant_);
  reuse_->wrap(built = devices_of(machine, contexts()));
}

bool Simulation::may_reuse_rounds() const {
  // Only the checks can tell that a round has no race.
  return options_.reuse_rounds && options_.hazards.check && options_.traces.empty() &&
         options_.seats.empty() && !options_.banks && !options_.firmware.image &&
         !options_.traps.any() && !options_.shadow && !meshes_.front()->is_watched &&
         RoundReuse::suits(meshes_.front()->report.machine);
}

void Simulation::take_up(Timing timing) {
  build(timing_ = timing);
  for (std::size_t mesh = 0; mesh < meshes_.size(); ++mesh) {
    if (auto& checker = meshes_[mesh]->checker) checker->follow(*devices()[mesh], timing);
  }
}

Simulation::~Simulation() = default;

const Context& Simulation::context() const { return meshes_.front()->context; }

bool Simulation::is_trapped() const { return meshes_.front()->report.trap.has_value(); }

bool Simulation::has_mismatch() const {
  const std::optional<ForeignUnits>& foreign = meshes_.front()->foreign;
  return foreign && foreign->failed();
}

Cycles Simulation::cycles() const { return meshes_.front()->report.cycles(); }

std::vector<HostedMesh> Simulation::meshes() const {
  std::vector<HostedMesh> all(meshes_.size());
  for (std::size_t mesh = 0; mesh < all.size(); ++mesh)
    all[mesh] = {devices()[mesh].get(), &meshes_[mesh]->context};
  return all;
}

OpListener Simulation::listener() {
  if (!twin_ && !analysis_) return {};
  std::vector<Checker*> checkers;
  for (const auto& mesh : meshes_) {
    if (mesh->checker) checkers.push_back(&*mesh->checker);
  }
  return [this, checkers](const Op& op) {
    if (analysis_) analysis_->follow(op);
    if (!twin_) return;
    if (const auto* read = std::get_if<ReadOp>(&op)) return judge(*read, checkers);
    // A relay keeps in step through a register's write, the only operation that is no capture's
    // own.
    relay_ ? relay_->then([this, &op] { twin_->follow(op); }) : twin_->follow(op);
  };
}

void Simulation::judge(const ReadOp& read, const std::vector<Checker*>& checkers) {
  constexpr std::uint64_t kMostRelayedBytes = 1 << 20;
  const auto mesh = static_cast<std::size_t>(meshes_.size() == 1 ? 0 : mesh_named_by(read.address));
  Device& device = *devices()[mesh];
  if (!relay_ || read.size > kMostRelayedBytes) {
    if (relay_) relay_->catch_up();
    return judge_read(read, std::bind_front(&Device::read_memory, &device), mesh, checkers, *twin_);
  }
  // It is judged in whole elements.
  const Address first{read.address.value & ~1ULL};
  std::vector<std::byte> bytes(read.size + 2);
  device.read_memory(first, bytes);
  auto task = [=, this, held = std::move(bytes)] {
    const auto from_held = [&](Address from, std::span<std::byte> out) {
      std::copy_n(&held[from.value - first.value], out.size(), out.begin());
    };
    judge_read(read, from_held, mesh, checkers, *twin_);
  };
  relay_->then(std::move(task), read.size);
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
  if (is_trapped() && !std::exchange(has_told_trap_, true))
    news.failures = trap_text(meshes_.front()->report);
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
  if (relay_) relay_->catch_up();
  std::vector<Report> reports;
  for (const auto& mesh : meshes_) {
    const bool hangs = hang && hang->mesh == mesh->context.mesh();
    mesh->report.stopped = stopped;
    if (hangs) mesh->report.hang = describe(*hang, mesh->context.machine().map);
    Report& report = reports.emplace_back(mesh->report);
    if (mesh->foreign) mesh->foreign->add_to(report);
    if (!mesh->checker) continue;
    if (!stopped && report.outcome() != Outcome::kMismatch)
      mesh->checker->finish(hangs ? hang : std::nullopt);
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
  if (analysis_) first.shadow = analysis_->shadow_report();
  sort_findings(first.hazards);
  if (accountant_ && !hang && !stopped && first.foreign.empty())
    first.advice = accountant_->advice();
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
