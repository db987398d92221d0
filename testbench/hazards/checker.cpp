// Hands each event to the checks that need it, in the order in which they depend on one another.
#include "testbench/hazards/checker.h"

#include <fmt/core.h>

#include "isa/agent/address_map.h"
#include "testbench/hazards/burst_rules.h"
#include "testbench/hazards/cluster_races.h"
#include "testbench/hazards/cluster_rules.h"
#include "testbench/hazards/dispatch_rules.h"
#include "testbench/hazards/memory_races.h"
#include "testbench/hazards/shared_fills.h"
#include "testbench/hazards/vector_races.h"
#include "testbench/hazards/vector_rules.h"

namespace ktsim {
namespace {

/// The mover, another mesh and the host's own flits have no place in this mesh's program order. So
/// what they write counts as written and clean, and they race with nothing.
bool is_from_outside(const Origin& origin) { return origin.instruction == 0; }

}  // namespace

class Checker::Checks {
 public:
  Checks(Context& context, Timing timing) : program_(context, timing == Timing::kTimed) {
    EventStream& events = context.events();
    events.attach<RoundBegan, HostAccessed, InstructionBegan, KernelStepBegan, BankAccessed,
                  TileAccessed, MemoryAccessed, Collision>(*this);
    events.attach<RoundBegan, Dispatched, AwaitMet>(program_);
    events.attach<Dispatched, InstructionBegan, InstructionEnded, AwaitMet>(dispatch_rules_);
    events.attach<RoundBegan, KernelStepBegan>(landed_fills_);
    events.attach<HostAccessed>(memory_taint_);
    events.attach<RoundBegan>(memory_races_);
    events.attach<RoundBegan, SweepComputed>(cluster_races_);
    events.attach<SweepComputed>(cluster_rules_);
    events.attach<Exp2Wrapped>(vector_rules_);
    events.attach<FlitMoved>(burst_rules_);
  }

  void follow(const Device& device) {
    program_.follow_l2_windows([&device](NodeId unit) { return device.l2_window(unit); });
  }

  void on(const RoundBegan& /*event*/) { dispatch_rules_.round_over(); }
  void on(const HostAccessed& /*event*/) { dispatch_rules_.round_over(); }

  void on(const InstructionBegan& event) {
    if (event.kind == NodeKind::kVectorCore) {
      vector_rules_.began(decode<VectorCommand>(event.payload), event.origin, event.cycle);
      return;
    }
    const auto instruction = decode<ClusterInstruction>(event.payload);
    cluster_taint_.began(instruction, event.origin,
                         cluster_rules_.began(instruction, event.origin, event.cycle));
    cluster_races_.began(instruction, event.origin);
    if (instruction.op == ClusterOp::kFill) {
      shared_fills_.began(instruction, event.origin, event.cycle);
      burst_rules_.fill_began(event.origin);
    }
    sends(outbound_of(program_.context(), instruction, event.origin), event.cycle);
  }

  void on(const KernelStepBegan& event) {
    vector_rules_.on(event);
    sends(outbound_of(program_.context(), event.step, event.state), event.cycle);
  }

  void on(const TileAccessed& event) {
    cluster_taint_.on(event);
    if (event.use != TileUse::kSum || !is_from_outside(event.origin)) cluster_races_.on(event);
  }

  void on(const MemoryAccessed& event) {
    if (!is_from_outside(event.origin)) {
      MemoryAccessed access = event;
      access.address = unaliased(program_.context(), event.address);
      memory_races_.on(access);
    } else if (event.write) {
      memory_taint_.write_clean(event.address, event.bytes);
    }
  }

  void on(const BankAccessed& event) {
    if (event.access.use == BankUse::kBurst && is_from_outside(event.access.origin)) {
      event.bank.side == BankSide::kVector ? vector_taint_.write_clean(event)
                                           : cluster_taint_.write_clean(event);
    } else if (event.bank.side == BankSide::kVector) {
      vector_races_.on(event);
    } else {
      cluster_races_.on(event);
      cluster_taint_.on(event);
      shared_fills_.on(event);
    }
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
        report_wait(Hazard::kLinkContention, "for an output of the router");
        break;
      case Collision::Kind::kMemoryPort:
        report_wait(Hazard::kMemoryPortContention, "for the memory port");
        break;
      case Collision::Kind::kEarlyWord: cluster_taint_.took_early_word(event); break;
      default: vector_rules_.on(event); break;
    }
  }

  void finish(const std::optional<Hang>& hang, const HazardOptions& options, Report& report) {
    if (hang) {
      dispatch_rules_.hung(*hang);
      for (const Blockage& blockage : hang->blockages) {
        if (blockage.reason == Blockage::Reason::kLink) burst_rules_.link_blocked(blockage.node);
      }
    } else {
      dispatch_rules_.round_over();
    }
    shared_fills_.finish();
    report.checked = true;
    report.hazards = findings_.findings(options);
    report.margins = findings_.margins();
  }

 private:
  void sends(const std::optional<Outbound>& outbound, Cycle cycle) {
    if (!outbound) return;
    burst_rules_.sends(*outbound, cycle);
    if (outbound->far_mesh) return;
    shared_fills_.sends(*outbound);
    program_.sends(*outbound);
  }

  Deliver deliver() {
    return [this](const Outbound& outbound, int index, Taint taint) {
      // A cluster's bursts are refused one by one, so the words before the first bad one land.
      Outbound so_far = outbound;
      so_far.whole.len = index;
      if (outbound.far_mesh || !so_far.is_stored(program_.machine())) return;
      outbound.receiver_kind == NodeKind::kCluster ? cluster_taint_.receive(outbound, index, taint)
                                                   : vector_taint_.receive(outbound, index, taint);
    };
  }

  Program program_;
  Findings findings_{program_};
  LandedFills landed_fills_;
  MemoryTaint memory_taint_{program_.context(), findings_};
  ClusterTaint cluster_taint_{program_, findings_, memory_taint_, deliver()};
  VectorTaint vector_taint_{program_, findings_, memory_taint_, deliver()};
  MemoryRaces memory_races_{program_, landed_fills_, findings_};
  ClusterRaces cluster_races_{program_, findings_, cluster_taint_};
  VectorRaces vector_races_{program_, landed_fills_, findings_};
  ClusterRules cluster_rules_{program_, findings_, cluster_taint_};
  VectorRules vector_rules_{program_, findings_, vector_taint_};
  SharedFills shared_fills_{program_, findings_};
  BurstRules burst_rules_{program_, findings_};
  DispatchRules dispatch_rules_{program_, findings_};
};

Checker::Checker(Context& context, Timing timing)
    : checks_(std::make_unique<Checks>(context, timing)) {}

Checker::~Checker() = default;

void Checker::follow(const Device& device) { checks_->follow(device); }

void Checker::finish(const std::optional<Hang>& hang, const HazardOptions& options,
                     Report& report) {
  checks_->finish(hang, options, report);
}

}  // namespace ktsim
