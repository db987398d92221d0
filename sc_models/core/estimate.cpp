// Adds up the latencies of the mechanisms that set a unit's pace.
#include "sc_models/core/estimate.h"

#include <algorithm>
#include <cmath>

#include "isa/cluster/cluster_access.h"
#include "sc_models/core/cluster_pipeline.h"
#include "sc_models/core/dram_port.h"
#include "sc_models/core/mover_timing.h"

namespace ktsim {
namespace {

/// A unit takes an instruction, finishes it and registers its completion.
constexpr double kLeastInstruction = 4;
/// The quantiser's pipeline, and the four flits of the last entry.
constexpr double kLastEntry = 15;
/// A cluster's burst is a descriptor and its words, and a cycle to hand the buffer over.
constexpr double kBurstOverhead = 2;
/// A word for another mesh is a packet of its own, which passes four registers before the next.
constexpr double kRemoteWord = 4;

Cycle rounded_up(double time) { return {static_cast<Cycles>(std::ceil(time))}; }

}  // namespace

std::shared_ptr<Estimate> Estimate::attach(const Context& context, const Cycle& now) {
  auto estimate = std::make_shared<Estimate>(context, now);
  const auto subscribe = [&]<class Event>(std::type_identity<Event>) {
    context.events().subscribe_unconverted<Event>([estimate](const Event& event) {
      if (!estimate->is_detached_) estimate->on(event);
    });
  };
  subscribe(std::type_identity<InstructionBegan>());
  subscribe(std::type_identity<InstructionEnded>());
  subscribe(std::type_identity<KernelStepBegan>());
  subscribe(std::type_identity<MemoryAccessed>());
  subscribe(std::type_identity<WordMoved>());
  return estimate;
}

Estimate::Estimate(const Context& context, const Cycle& now)
    : context_(context),
      now_(&now),
      read_trip_(DramPort::read_trip(
          context.machine(), context.machine().dram_read_latency * cycle_of(Domain::kDram))),
      write_trip_(DramPort::write_trip(
          context.machine(), context.machine().dram_write_latency * cycle_of(Domain::kDram))) {}

void Estimate::reset() {
  units_ = {};
  ports_.clear();
  move_reads_ = move_writes_ = moved_words_ = 0;
}

double Estimate::Timeline::take(double from, double length, double now) {
  busy_.erase(busy_.begin(), busy_.lower_bound(now));
  double first = from;
  for (auto next = busy_.lower_bound(from); next != busy_.end() && next->second <= from + length;
       next = busy_.erase(next)) {
    first = std::min(first, next->second);
    length -= std::max(next->second - from, 0.0);
    from = next->first;
  }
  busy_[from + length] = first;
  return from + length;
}

double Estimate::cycle_of(Domain domain) const {
  return context_.clocks().mhz(Domain::kAgent) / context_.clocks().mhz(domain);
}

double Estimate::read_trip(Address address, int words) const {
  if (is_staged(context_, address)) return StagingTiming::read_trip(words);
  const int reads = context_.machine().outstanding_reads;
  return reads == 1 ? read_trip_ + words : std::max<double>((read_trip_ + words) / reads, words);
}

double Estimate::write_trip(Address address, int words) const {
  return is_staged(context_, address) ? StagingTiming::write_trip(words) : write_trip_ + words;
}

Estimate::Unit& Estimate::unit_at(NodeId node) {
  std::unique_ptr<Unit>& unit = units_[node.packed()];
  if (unit) return *unit;
  const Machine& machine = context_.machine();
  const NodeId port = machine.map.memory_port_of(node);
  // Each router and the receiver have a FIFO behind a register, as has each crossing.
  const int hops = std::abs(node.x - port.x) + std::abs(node.y - port.y) + 1;
  const int crossings = int{machine.unit_crossings} + int{machine.agent_crossings};
  unit = std::make_unique<Unit>();
  unit->port = &ports_[port];
  unit->travel = (hops * (machine.fifo_latency + 1) + crossings * machine.async_fifo_latency) *
                 cycle_of(Domain::kMesh);
  unit->own_cycle = cycle_of(context_.domain_of(node));
  return *unit;
}

Cycle Estimate::arrival_from(NodeId node) {
  if (is_detached_ || !is_unit(context_.machine().map.kind(node))) return *now_;
  const Unit& unit = unit_at(node);
  return rounded_up(std::max({unit.time, unit.link_clear, now() + unit.travel}) + unit.travel);
}

void Estimate::on(const InstructionBegan& event) {
  Unit& unit = unit_at(event.node);
  unit.time = std::max(unit.time, now() + context_.machine().fifo_latency + unit.travel);
  const auto* instruction = event.instruction.as<ClusterInstruction>();
  unit.running = instruction != nullptr ? std::optional(*instruction) : std::nullopt;
}

void Estimate::on(const InstructionEnded& event) {
  Unit& unit = unit_at(event.node);
  unit.time = std::max(unit.time, now());
  if (unit.running) {
    end_in_cluster(event.node, unit, *unit.running);
  } else {
    settle_step(unit);
    unit.time = std::max(unit.time, unit.filled);
  }
  unit.time += kLeastInstruction * unit.own_cycle;
}

void Estimate::end_in_cluster(NodeId node, Unit& unit, const ClusterInstruction& instruction) {
  const ClusterPipeline pipeline(context_.machine());
  const double flush =
      static_cast<double>(pipeline.idle_after(Cycle{pipeline.issue_to_command}).count) *
      unit.own_cycle;
  const double bursts = DrainAccess::of(context_, instruction).bursts();
  const double sending = bursts * (kBurstWords + kBurstOverhead) * unit.own_cycle;
  if (instruction.op == ClusterOp::kFill) {
    const FillAccess fill(instruction, node);
    if (fill.fetches()) {
      // An L2 adapter serves what memory has not been asked for, at a word a cycle.
      const double least = unit.time + static_cast<double>(fill.entries() * kEntryWords);
      unit.time = std::max(least, settle_reads(unit, unit.port->entries, unit.time) + kLastEntry);
      for (const NodeId sharer : fill.sharers(context_.machine().map)) {
        if (is_unit(context_.machine().map.kind(sharer)))
          unit_at(sharer).shared_fills.push_back(unit.time);
      }
    } else if (!unit.shared_fills.empty()) {
      unit.time = std::max(unit.time, unit.shared_fills.front());
      unit.shared_fills.pop_front();
    }
  } else if (instruction.op == ClusterOp::kGemm) {
    const Sweep sweep(context_, instruction);
    const double issue = sweep.pace() * unit.own_cycle;
    unit.time = std::max({unit.time, unit.array_free, instruction.emit ? unit.drained : 0});
    unit.array_free = unit.time + sweep.issues() * issue;
    if (!instruction.emit) return;
    const double first = unit.time + sweep.last_pass() * issue + flush;
    settle_writes(unit, first);
    unit.drained = std::max(first + sending, unit.array_free + flush);
  } else if (instruction.op == ClusterOp::kDrain) {
    if (!instruction.fuse) {
      unit.time = std::max(unit.time, unit.array_free + flush);
      settle_writes(unit, unit.time);
      unit.drained = unit.time + sending + flush;
    }
    unit.time = std::max(unit.time, unit.drained);
  }
}

void Estimate::on(const KernelStepBegan& event) {
  Unit& unit = unit_at(event.node);
  settle_step(unit);
  const OpClass op_class = event.step.instruction.op_class();
  if (op_class == OpClass::kFill || op_class == OpClass::kBarrier)
    unit.time = std::max(unit.time, unit.filled);
  if (!unit.lanes) unit.lanes.emplace(context_.errata(), [](const Collision&) {});
  unit.step_began = unit.time;
  unit.time += static_cast<double>(unit.lanes->play(event.step)) * unit.own_cycle;
}

void Estimate::settle_step(Unit& unit) {
  if (unit.reads != 0) unit.filled = settle_reads(unit, unit.port->words, unit.step_began);
  if (unit.writes != 0) settle_writes(unit, unit.step_began);
}

double Estimate::settle_reads(Unit& unit, Timeline& timeline, double from) {
  const double asked = std::max(from, unit.link_clear) + unit.travel;
  return timeline.take(asked, std::exchange(unit.reads, 0), now()) + unit.travel;
}

void Estimate::settle_writes(Unit& unit, double from) {
  if (unit.writes == 0) return;
  const Machine& machine = context_.machine();
  const double length = std::exchange(unit.writes, 0);
  const double end = unit.port->words.take(from + unit.travel, length, now());
  // The last of them wait in the port's queue and slots, where they are in nothing's way.
  const double flits = std::exchange(unit.written_flits, 0);
  const double bursts = std::exchange(unit.written_bursts, 0);
  const double held = machine.memory_queue_depth / flits + machine.write_slots / bursts;
  unit.link_clear = std::max(unit.link_clear, end - held * length - unit.travel);
}

void Estimate::on(const MemoryAccessed& event) {
  Unit* unit = units_[event.origin.node.packed()].get();
  if (unit == nullptr) return;
  const auto words = static_cast<int>(event.bytes / kWordBytes);
  if (event.origin.step != 0 && words > 1) {
    // A kernel moves each word on its own.
    for (std::size_t done = 0; done < event.bytes; done += kWordBytes)
      on(MemoryAccessed{event.cycle, event.origin, event.write, event.address + done, kWordBytes});
  } else if (event.write) {
    unit->writes += write_trip(event.address, words);
    unit->written_flits += 1 + words;
    ++unit->written_bursts;
  } else if (unit->running) {
    // A burst is an entry.
    constexpr int kMostWords = kFp16EntryBytes / kWordBytes;
    unit->reads +=
        std::max(words / kMostWords, 1) * read_trip(event.address, std::min(words, kMostWords));
  } else {
    // The port goes back to its idle state between two plain reads.
    unit->reads += read_trip(event.address, words) + 1;
  }
}

void Estimate::on(const WordMoved& event) {
  if (event.from) {
    const bool joins =
        *event.from == next_read_ && next_read_.value % SparseMemory::kPageBytes != 0;
    move_reads_ += read_trip(*event.from, 1) - (joins ? read_trip(*event.from, 0) : 0);
    next_read_ = *event.from + kWordBytes;
  }
  ++moved_words_;
  move_writes_ += event.mesh != context_.mesh() ? kRemoteWord : 1;
}

Cycle Estimate::end_of_move(const MoverControl& control) {
  if (is_detached_) return *now_;
  // A burst is written only once all of it has been read.
  const double reads = std::exchange(move_reads_, 0);
  const double writes = std::max(
      std::exchange(move_writes_, 0),
      std::exchange(moved_words_, 0) * MoverTiming::word_pace(context_.machine(), control));
  const double page = static_cast<double>(SparseMemory::kPageBytes) / kWordBytes;
  return rounded_up(now() + std::max(reads, writes) + std::min({reads, writes, page}) +
                    write_trip({}, 1));
}

}  // namespace ktsim
