// Hands each event to the checks that need it, in the order in which they depend on one another.
#include "testbench/engine/checker.h"

#include <fmt/format.h>

#include <map>

#include "isa/agent/address_map.h"
#include "isa/base/archive.h"
#include "testbench/hazards/cluster/cluster_checks.h"
#include "testbench/hazards/memory/memory_races.h"
#include "testbench/hazards/memory/opaque_checks.h"
#include "testbench/hazards/memory/write_bursts.h"
#include "testbench/hazards/mesh/burst_rules.h"
#include "testbench/hazards/mesh/dispatch_rules.h"
#include "testbench/hazards/mesh/far_bursts.h"
#include "testbench/hazards/vector/vector_checks.h"

namespace ktsim {
namespace {

std::unique_ptr<UnitChecks> make_unit_checks(const UnitKind& kind, CheckHub& hub) {
  static const std::map<NodeKind, UnitKind::MakeChecks> kBuiltIn{
      {NodeKind::kCluster, construct<ClusterChecks>},
      {NodeKind::kVectorCore, construct<VectorChecks>}};
  if (kind.checks) return kind.checks(hub);
  return kBuiltIn.contains(kind.id) ? kBuiltIn.at(kind.id)(hub)
                                    : std::make_unique<OpaqueChecks>(hub);
}

}  // namespace

class Checker::Checks final : public CheckHub {
 public:
  Checks(Context& context, Timing timing, const HazardOptions& options)
      : program_(context, timing == Timing::kTimed), findings_(program_, options) {
    EventStream& events = context.events();
    events.attach_unconverted<RoundBegan, HostAccessed, InstructionBegan, BankAccessed,
                              MemoryAccessed, Collision, WordMoved>(*this);
    events.attach_unconverted<RoundBegan, HostAccessed, Dispatched, AwaitMet>(program_);
    events.attach_unconverted<Dispatched, InstructionBegan, InstructionEnded, AwaitMet, Mishap>(
        dispatch_rules_);
    events.attach_unconverted<RoundBegan, HostStepped, AwaitMet>(host_order_);
    events.attach_unconverted<WriteFlitTaken>(write_bursts_);
    events.attach_unconverted<RoundBegan, KernelStepBegan>(landed_fills_);
    events.attach_unconverted<HostAccessed>(memory_taint_);
    events.attach_unconverted<RoundBegan>(memory_races_);
    events.attach_unconverted<RoundBegan>(findings_);
    events.attach_unconverted<RunMoved>(burst_rules_);
    if (context.machine().meshes != 1)
      events.attach_unconverted<RoundBegan, BankAccessed, TileAccessed>(far_bursts_);
    const MeshMap& map = context.machine().map;
    for (const NodeId node : map.units()) {
      std::unique_ptr<UnitChecks>& checks = kinds_[map.kind(node)];
      if (!checks) checks = make_unit_checks(unit_kind(map.kind(node)), *this);
      units_[node.packed()] = checks.get();
    }
  }

  const Program& program() override { return program_; }
  Findings& findings() override { return findings_; }
  MemoryTaint& memory() override { return memory_taint_; }
  const LandedFills& landed_fills() override { return landed_fills_; }
  UnitChecks& checks_at(NodeId unit) override { return *units_[unit.packed()]; }

  void sends(const Outbound& outbound, Cycle cycle) override {
    burst_rules_.sends(outbound, cycle);
    if (outbound.far_mesh) return;
    if (is_unit(outbound.receiver_kind)) checks_at(outbound.receiver).expect(outbound);
    program_.sends(outbound);
  }

  void deliver(const Outbound& outbound, int index, Taint taint) override {
    // A cluster's bursts are refused one by one, so the words before the first bad one land.
    Outbound so_far = outbound;
    so_far.whole.len = index;
    if (!outbound.far_mesh && so_far.is_stored(program_.machine()))
      checks_at(outbound.receiver).receive(outbound, index, taint);
  }

  void persist(Archive& archive) {
    std::vector<Findings*> all;
    for (Checks* mesh : meshes_) {
      if (mesh != nullptr) all.push_back(&mesh->findings_);
    }
    findings_.persist(archive, all);
    archive(program_, memory_taint_, write_bursts_, burst_rules_, dispatch_rules_);
    for (const auto& [kind, checks] : kinds_) archive(*checks);
  }

  void follow(const Device& device, bool timed) {
    if (timed != program_.timed()) {
      dispatch_rules_.round_over();
      program_.set_timed(timed);
      for (const auto& [kind, checks] : kinds_) checks->mode_changed();
    }
    program_.follow_l2_windows([&device](NodeId unit) { return device.l2_window(unit); });
  }

  void set_reusing(bool is_reusing) { program_.set_reusing(is_reusing); }

  void on(const RoundBegan& /*event*/) { dispatch_rules_.round_over(); }
  void on(const HostAccessed& /*event*/) { dispatch_rules_.round_over(); }
  void on(const InstructionBegan& event) { checks_at(event.node).on(event); }

  void on(const MemoryAccessed& event) {
    MemoryAccessed access = event;
    access.address = unaliased(program_.context(), event.address);
    if (event.origin.is_outsider()) {
      access.origin = host_order_.stamped(event.origin);
      memory_races_.on(access);
    }
    if (!is_from_outside(event.origin)) {
      memory_races_.on(access);
      // An instruction may have been kicked at a node that is no unit.
      if (UnitChecks* checks = units_[event.origin.node.packed()]) checks->on(access);
    } else if (event.write && !event.origin.is_mover()) {
      memory_taint_.write_clean(event.address, event.bytes);
    }
  }

  void on(const WordMoved& event) {
    const Origin mover =
        Origin::of_mover(program_.context().mesh(), program_.machine().map.agent());
    Taint taint = event.from ? memory_taint_.read(*event.from, &mover) : Taint{};
    if (event.mesh == program_.context().mesh()) return memory_taint_.write(event.to, taint);
    Checks* far = meshes_[static_cast<std::size_t>(event.mesh)];
    if (far == nullptr) return;
    taint.labels = far->findings_.adopt(findings_, taint.labels);
    far->memory_taint_.write(event.to, taint);
  }
  void meet(Checks& other) {
    meshes_[static_cast<std::size_t>(other.program_.context().mesh())] = &other;
  }

  void on(const BankAccessed& event) {
    const Origin& origin = event.access.origin;
    const auto is_followed = [&] {
      const UnitChecks* sender = units_[origin.node.packed()];
      return !is_from_outside(origin) && sender != nullptr && sender->follows_bursts();
    };
    UnitChecks& checks = checks_at(event.bank.node);
    event.access.use == BankUse::kBurst && !is_followed() ? checks.write_clean(event)
                                                          : checks.on(event);
  }

  void on(const Collision& event) {
    Sighting sighting{{},   event.later, event.earlier, event.cycle, {0, 0, -event.slack},
                      true, event.node};
    const auto report_wait = [&](Hazard hazard, const char* what) {
      sighting.hazard = hazard;
      findings_.report(sighting, [what](const Extent& extent) {
        return fmt::format("It waits {} cycles {}.", extent.spoilt, what);
      });
    };
    switch (event.kind) {
      case Collision::Kind::kEmitTarget:
        sighting.hazard = Hazard::kEmitTargetOverwritten;
        findings_.report(sighting);
        break;
      case Collision::Kind::kEmitStall:
        report_wait(Hazard::kEmitBackpressure, "for room in the drain queue");
        break;
      case Collision::Kind::kRouterOutput:
        sighting.clock = Domain::kMesh;
        report_wait(Hazard::kLinkContention, "for an output of the router");
        break;
      case Collision::Kind::kMemoryPort:
        // Behind a write, it names whichever read the port has served last.
        if (program_.in_this_round(event.earlier))
          report_wait(Hazard::kMemoryPortContention, "for the memory port");
        break;
      case Collision::Kind::kHeldWrite: report_wait(Hazard::kL1WriteWaits, "to write L1"); break;
      default: checks_at(event.node).on(event); break;
    }
  }

  void finish(const std::optional<Hang>& hang) {
    hang ? dispatch_rules_.hung(*hang) : dispatch_rules_.round_over();
    if (!hang) write_bursts_.finish();
    for (const auto& [kind, checks] : kinds_) checks->finish(hang);
  }

 private:
  Program program_;
  Findings findings_;
  HostOrder host_order_{program_};
  LandedFills landed_fills_;
  MemoryTaint memory_taint_{program_, findings_};
  WriteBursts write_bursts_{findings_};
  MemoryRaces memory_races_{program_, host_order_, landed_fills_, findings_};
  FarBursts far_bursts_{program_, host_order_, findings_};
  BurstRules burst_rules_{*this};
  DispatchRules dispatch_rules_{program_, findings_};
  std::map<NodeKind, std::unique_ptr<UnitChecks>> kinds_;
  std::array<UnitChecks*, 256> units_{};
  std::array<Checks*, kMostMeshes> meshes_{};
};

Checker::Checker(Context& context, Timing timing, const HazardOptions& options)
    : checks_(std::make_unique<Checks>(context, timing, options)) {}

Checker::~Checker() = default;

void Checker::follow(const Device& device, Timing timing) {
  checks_->follow(device, timing == Timing::kTimed);
}

void Checker::persist(Archive& archive) { checks_->persist(archive); }

void Checker::meet(Checker& other) { checks_->meet(*other.checks_); }

void Checker::finish(const std::optional<Hang>& hang) { checks_->finish(hang); }

void Checker::set_reusing(bool is_reusing) { checks_->set_reusing(is_reusing); }

const Program& Checker::program() const { return checks_->program(); }

Findings& Checker::findings() { return checks_->findings(); }

Taint Checker::taint_at(Address word) { return checks_->memory().read(word, nullptr); }

}  // namespace ktsim
