// Turns the units' observations into changes of signals.
#include "sc_models/signals/unit_signals.h"

#include <fmt/format.h>

#include <bit>

#include "isa/cluster/sweep.h"
#include "isa/vector/sequencer.h"
#include "sc_models/core/module_names.h"

namespace ktsim {
namespace {

using enum SignalGroup;

constexpr int kText = SignalSpec::kText;
constexpr int kElementBits = 24;

}  // namespace

UnitSignals::UnitSignals(const Context& context, const SignalFilter& filter,
                         SignalSchedule& schedule)
    : machine_(context.machine()), clocks_(context.clocks()), schedule_(schedule) {
  for (const NodeId node : machine_.map.units()) {
    declare_unit({schedule, filter, module_name({node, machine_.map.kind(node)}), filter.has(node)},
                 node);
  }
  const Declarer agent{schedule, filter, "dispatch_agent"};
  other_hazard_ = {agent(kMarkers, "hazard"), agent(kMarkers, "hazard_id", kText)};
  EventStream& events = context.events();
  events.demand_promptness();
  events.attach<ActivityChanged, InstructionBegan, InstructionEnded, KernelStepBegan, BankAccessed,
                SweepComputed, Saturated, HazardSeen>(*this);
  events.attach_unconverted<RamConflict>(*this);
  if (filter.has(kValues)) events.attach<ValueWritten>(*this);
}

void UnitSignals::declare_unit(const Declarer& module, NodeId node) {
  Unit& signals = units_[node];
  signals.state = module(kUnits, "state", kText);
  schedule_.set(signals.state, {}, std::string(to_string(Activity::kIdle)));
  signals.busy = module(kUnits, "busy");
  signals.instruction = module(kUnits, "instruction", kText);
  signals.in_flight = module(kUnits, "in_flight");
  if (unit_kind(machine_.map.kind(node)).runs_kernels) {
    signals.pc = module(kUnits, "pc", 9);
    signals.word = module(kUnits, "kernel_word", kText);
    declare_registers(module.within("registers"), signals);
  }
  signals.saturated = module(kMarkers, "saturated");
  signals.hazard = {module(kMarkers, "hazard"), module(kMarkers, "hazard_id", kText)};
  for (const BankId id : sides_of(machine_, node)) declare_side(module, id);
}

void UnitSignals::declare_side(const Declarer& module, BankId id) {
  L1Side& side = sides_[id] = {shape_of(machine_, id)};
  const auto ports = [](const Declarer& scope, int entries) {
    const int bits =
        std::max(8, static_cast<int>(std::bit_width(static_cast<unsigned>(entries - 1))));
    return Bank{{scope(kBanks, "rd_en"), scope(kBanks, "rd_addr", bits)},
                {scope(kBanks, "wr_en"), scope(kBanks, "wr_addr", bits)}};
  };
  for (; id.bank < side.shape.banks; ++id.bank)
    side.banks.push_back(ports(module.within(module_name(id)), side.shape.entries));
  for (int ram = 0; ram < side.shape.rams; ++ram) {
    const Declarer scope = module.within(fmt::format("{}_ram{}", module_name(id.side), ram));
    side.rams.push_back({ports(scope, side.shape.depth()), scope(kBanks, "conflict")});
  }
}

void UnitSignals::declare_registers(const Declarer& registers, Unit& unit) {
  for (int index = 0; index < kVectorRegisters; ++index) {
    unit.scalars[index] = registers(kValues, fmt::format("S{}", index), kElementBits);
    for (int chunk = 0; chunk < kRegisterChunks; ++chunk) {
      unit.vectors[index][chunk] =
          registers(kValues, fmt::format("V{}_{}", index, chunk), kChunkLanes * kElementBits);
      if (index >= std::ssize(unit.predicates)) continue;
      unit.predicates[index][chunk] =
          registers(kValues, fmt::format("P{}_{}", index, chunk), kChunkLanes);
    }
  }
}

void UnitSignals::on(const ActivityChanged& event) {
  const Unit& signals = unit(event.node);
  schedule_.set(signals.state, event.cycle, std::string(to_string(event.activity)));
  schedule_.set(signals.busy, event.cycle, event.activity == Activity::kBusy ? 1 : 0);
}

void UnitSignals::on(const InstructionBegan& event) {
  Unit& signals = unit(event.node);
  last_began_ = signals.last_began = event.cycle;
  schedule_.set(signals.in_flight, event.cycle, 1);
  schedule_.set(signals.instruction, event.cycle, event.instruction.text());
}

void UnitSignals::on(const InstructionEnded& event) {
  const Unit& signals = unit(event.node);
  schedule_.set(signals.in_flight, event.cycle + 1, 0);
  schedule_.set(signals.instruction, event.cycle + 1, "-");
  schedule_.set(signals.word, event.cycle + 1, "-");
}

void UnitSignals::on(const KernelStepBegan& event) {
  Unit& signals = unit(event.node);
  last_began_ = signals.last_began = event.cycle;
  schedule_.set(signals.pc, event.cycle, event.step.origin.pc);
  if (signals.word != SignalId::kNone)
    schedule_.set(signals.word, event.cycle, to_string(event.step.instruction));
}

void UnitSignals::access(const RamPort& port, Cycle cycle, int entry) {
  schedule_.pulse(port.enable, cycle);
  schedule_.set(port.address, cycle, static_cast<std::uint64_t>(entry));
}

void UnitSignals::on(const BankAccessed& event) {
  // A sweep's access spans its whole operand. `SweepComputed` tells which entry is read when.
  if (event.access.use == BankUse::kSweep) return;
  const L1Side& side = side_of(event.bank);
  const Bank& bank = side.banks[static_cast<std::size_t>(event.bank.bank)];
  access(event.write ? bank.write : bank.read, event.access.from, event.access.first_entry);
  access_ram(side, event.write, event.access.from, event.bank.bank, event.access.first_entry);
}

void UnitSignals::access_ram(const L1Side& side, bool write, Cycle cycle, int bank, int entry) {
  const int index = side.shape.index_of(bank, entry);
  const Ram& ram = side.rams[static_cast<std::size_t>(side.shape.ram_of(index))];
  access(write ? ram.write : ram.read, cycle, side.shape.row_of(index));
}

void UnitSignals::on(const RamConflict& event) {
  // A write that has waited is told of when it is served, and its own cycle may be written by then.
  const Cycles late = event.stalls ? event.wait : 0;
  const Domain clock = unit_kind(machine_.map.kind(event.bank.node)).clock;
  schedule_.pulse(side_of(event.bank).rams[static_cast<std::size_t>(event.ram)].conflict,
                  clocks_.in_mesh(clock, event.cycle + late));
}

void UnitSignals::on(const SweepComputed& event) {
  for (int issue = event.first; issue < event.end; ++issue) {
    const Cycle cycle = clocks_.in_mesh(
        Domain::kCluster, event.cycle + Cycles{issue - event.first} * event.sweep.pace());
    for (const Side side : {Side::kA, Side::kB}) {
      const L1Place place = event.sweep.operand(side, issue);
      const L1Side& l1 = side_of(bank_of(event.origin.node, place));
      access(l1.banks[static_cast<std::size_t>(place.bank)].read, cycle, place.entry);
      // A RAM that gives both blocks of a pair shows the first.
      const int second = (place.entry + 1) % l1.shape.entries;
      if (l1.shape.rams != 1 && event.sweep.is_pair(issue))
        access_ram(l1, false, cycle, place.bank, second);
      access_ram(l1, false, cycle, place.bank, place.entry);
    }
  }
}

void UnitSignals::on(const ValueWritten& event) {
  const Unit& signals = unit(event.node);
  const Cycle shown = event.cycle + 1;
  if (event.place == ValueWritten::Place::kScalar) {
    schedule_.set(signals.scalars[event.index], shown, event.as<E8M15>().bits);
  } else if (event.place == ValueWritten::Place::kPredicate) {
    schedule_.set(signals.predicates[event.index][event.part], shown, event.as<LaneMask>());
  } else if (event.place == ValueWritten::Place::kVector) {
    const auto chunk = event.as<Chunk>();
    std::string digits;
    for (std::size_t lane = kLanes; lane-- > 0;)
      append_binary(digits, chunk.lanes[lane].bits >> 8, kElementBits);
    schedule_.set(signals.vectors[event.index][event.part], shown, std::move(digits));
  }
}

void UnitSignals::on(const HazardSeen& event) {
  const auto found = units_.find(event.node);
  const bool on_unit = found != units_.end();
  const Markers& markers = on_unit ? found->second.hazard : other_hazard_;
  // One that has no cycle of its own is put at the start of the work that was running.
  const Cycle cycle = is_known(event.cycle) ? event.cycle
                      : on_unit             ? found->second.last_began
                                            : last_began_;
  schedule_.pulse(markers.flag, cycle);
  schedule_.set(markers.id, cycle, std::string(event.id));
}

}  // namespace ktsim
