// Turns events into the record of a round, and that into its cost.
#include "testbench/profile/accountant.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "isa/machine/unit_kind.h"
#include "isa/vector/command.h"
#include "isa/vector/step.h"

namespace ktsim {
namespace {

/// A unit latches a waiting instruction in the cycle after it retires one, and begins in the next.
constexpr Cycles kTurnaround = 2;
/// Packets nearer to each other than this count as one transfer.
constexpr Cycles kPacketPause = 256;

}  // namespace

Accountant::Accountant(std::span<Context* const> meshes, Report& report)
    : report_(report), advisor_(meshes.front()->machine()) {
  meshes.front()->events().attach<RoundBegan, RoundEnded>(*this);
  for (const Context* context : meshes) meshes_.emplace_back(*this, *context);
}

Cost* Accountant::cost() const {
  return report_.rounds.empty() ? nullptr : &report_.rounds.back().cost;
}

void Accountant::on(const RoundBegan& event) {
  round_ = {event.cycle, kNever};
  last_ended_.reset();
  for (Mesh& mesh : meshes_) mesh.begin_round();
  report_.rounds.back().cost.rounds = 1;
  const bool after_transfer =
      !report_.transfers.empty() && report_.transfers.back().op + 1 == event.op;
  advisor_.begin_round(event, report_.names_of(event.op), after_transfer);
}

void Accountant::on(const RoundEnded& event) {
  if (!is_known(event.cycle)) return;
  round_.end = event.cycle;
  std::ranges::sort(round_.agent_work, {}, &RoundRecord::AgentWork::until);
  Cost& cost = report_.rounds.back().cost;
  cost.path = trace_critical_path(round_);
  std::set<std::pair<int, NodeId>> units;
  for (const Issued& each : round_.instructions) units.emplace(each.mesh, each.node);
  cost.unit_cycles = cost.cycles() * std::ssize(units);
  if (units.size() == 1) {
    const Issued& only = round_.instructions.front();
    if (report_.machine.map_of(only.mesh).units(only.kind).size() > 1)
      cost.lone_cycles = cost.cycles();
  }
  for (const Mesh& mesh : meshes_) cost.staged_flits += mesh.staged_flits();
  if (account_ != nullptr) {
    account_->round = round_;
    account_->accesses_before_end = account_->accesses.size();
  }
  advisor_.end_round(round_);
}

void Accountant::repeat(const Account& account, const RoundBegan& began, std::size_t mesh,
                        std::span<const Word> payloads,
                        const std::function<Address(const Account::Access&)>& address_of) {
  on(began);
  round_ = account.round;
  report_.rounds.back().cost = account.cost;
  for (std::size_t index = 0; Issued & issued : round_.instructions) {
    const Word& payload = payloads[index++];
    issued.bytes_read = issued.bytes_made_by_units = issued.bytes_just_drained = 0;
    if (issued.cluster) {
      issued.cluster = decode<ClusterInstruction>(payload);
    } else {
      issued.is_repeated_upload = meshes_[mesh].uploads_again(
          issued.node, decode<VectorCommand>(payload).traits(), payload);
    }
  }
  const auto follow = [&](std::size_t from, std::size_t until) {
    for (std::size_t index = from; index < until; ++index) {
      const Account::Access& access = account.accesses[index];
      Issued& issued = round_.instructions[access.instruction];
      access.write
          ? meshes_[mesh].wrote(address_of(access), issued.node, true)
          : meshes_[mesh].read(address_of(access), access.words * std::int64_t{kWordBytes}, issued);
    }
  };
  follow(0, account.accesses_before_end);
  advisor_.end_round(round_);
  follow(account.accesses_before_end, account.accesses.size());
}

Accountant::Mesh::Mesh(Accountant& owner, const Context& context)
    : owner_(owner), context_(context) {
  context.events()
      .attach<Dispatched, CreditChanged, DispatchCounters, AwaitMet, ActivityChanged, HostAccessed,
              MoverChanged>(*this);
  context.events()
      .attach_unconverted<InstructionBegan, InstructionEnded, KernelStepBegan, Collision,
                          MemoryAccessed, PacketSent>(*this);
}

void Accountant::Mesh::begin_round() {
  sent_.clear();
  staged_.reset();
  next_slot_ = -1;
  starved_ = false;
  units_.for_each([](NodeId /*node*/, Unit& unit) {
    unit.last_sent = unit.running = unit.last_ended = std::nullopt;
  });
}

Issued* Accountant::Mesh::find(const Origin& origin) const {
  const std::uint32_t index = origin.instruction - first_number_;
  return origin.instruction == 0 || index >= sent_.size()
             ? nullptr
             : &owner_.round_.instructions[sent_[index]];
}

Cycle Accountant::Mesh::in_mesh(NodeId node, Cycle cycle) const {
  return context_.events().converts() ? context_.clocks().in_mesh(context_.domain_of(node), cycle)
                                      : cycle;
}

const Spent& Accountant::Mesh::Unit::spent_by(Cycle cycle) {
  if (cycle > since)
    spent[static_cast<std::size_t>(activity)] += cycle - std::exchange(since, cycle);
  return spent;
}

void Accountant::Mesh::on(const Dispatched& event) {
  const Origin& origin = event.flit.origin;
  std::vector<Issued>& all = owner_.round_.instructions;
  if (sent_.empty()) first_number_ = origin.instruction;
  const Clocks& clocks = context_.clocks();
  const bool is_kick = event.slot != next_slot_ || all[sent_.back()].node != origin.node;
  using enum Issued::Gap;
  all.push_back({.mesh = context_.mesh(),
                 .node = origin.node,
                 .kind = context_.machine().map.kind(origin.node),
                 .dispatched = event.cycle,
                 .pace = std::lround(std::ceil(kRegistersAFlit * clocks.mhz(Domain::kMesh) /
                                               clocks.mhz(Domain::kAgent))),
                 .gap = std::exchange(starved_, false) ? kCredit
                        : is_kick                      ? kKick
                                                       : kNone,
                 .sent_after = sent_.empty() ? std::nullopt : std::optional(sent_.back()),
                 .runs_after = std::exchange(units_[origin.node].last_sent, all.size()),
                 .awaited = owner_.round_.awaited});
  sent_.push_back(all.size() - 1);
  staged_.set(static_cast<std::size_t>(event.slot) % kStagingSlots);
  next_slot_ = event.flit.header.last ? -1 : event.slot + 1;
}

void Accountant::Mesh::on(const DispatchCounters& event) {
  if (std::exchange(signals_, event.signals) != event.signals) signalled_at_ = event.cycle;
}

void Accountant::Mesh::on(const AwaitMet& event) {
  RoundRecord& round = owner_.round_;
  // A node that has run nothing has acknowledged another's burst.
  const std::optional<std::size_t> own = units_[event.node].last_ended;
  const std::optional<std::size_t> index = own ? own : owner_.last_ended_;
  if (!index) return;
  if (round.awaited &&
      round.instructions[round.awaited->instruction].ended > round.instructions[*index].ended)
    return;
  const Issued& last = round.instructions[*index];
  // The agent's latest signal is this node's, unless another unit has ended since.
  round.awaited = {*index, index == owner_.last_ended_ ? signalled_at_ : last.ended};
  if (last.mesh != context_.mesh() || units_[last.node].written_at <= last.ended) return;
  // On a free way a signal passes the FIFO of each router, and one at each end.
  const Machine& machine = context_.machine();
  const NodeId agent = machine.map.agent();
  const int fifos = std::abs(last.node.x - agent.x) + std::abs(last.node.y - agent.y) + 2;
  round.awaited->behind_writes =
      round.awaited->arrived - last.ended - Cycles{fifos} * machine.fifo_latency;
}

bool Accountant::Mesh::uploads_again(NodeId node, const InstructionTraits& traits,
                                     const Word& payload) {
  return traits.kernel_word &&
         std::exchange(units_[node].kernel[*traits.kernel_word], payload) == payload;
}

void Accountant::Mesh::on(const InstructionBegan& event) {
  Unit& unit = units_[event.node];
  const InstructionTraits& traits = event.instruction.traits();
  const bool is_repeat = uploads_again(event.node, traits, event.payload);
  if (Cost* cost = owner_.cost()) cost->macs += traits.macs;
  Issued* issued = find(event.origin);
  unit.running.reset();
  if (issued == nullptr) return;
  unit.running = sent_[event.origin.instruction - first_number_];
  issued->began = in_mesh(event.node, event.cycle);
  issued->was_waiting = unit.last_ended && unit.last_ended == issued->runs_after &&
                        event.cycle - unit.own_end <= kTurnaround;
  issued->at_end = issued->at_begin = unit.spent_by(issued->began);
  issued->is_repeated_upload = is_repeat;
  if (const auto* record = event.instruction.as<ClusterInstruction>()) issued->cluster = *record;
  if (issued->is(ClusterOp::kDrain)) ++issued->drains;
}

void Accountant::Mesh::on(const InstructionEnded& event) {
  Unit& unit = units_[event.node];
  unit.own_end = event.cycle;
  if (!unit.running) return;
  Issued& issued = owner_.round_.instructions[*unit.running];
  issued.ended = std::max(in_mesh(event.node, event.cycle), issued.began);
  issued.at_end = unit.spent_by(issued.ended);
  unit.last_ended = unit.running;
  std::optional<std::size_t>& latest = owner_.last_ended_;
  if (!latest || owner_.round_.instructions[*latest].ended <= issued.ended) latest = unit.running;
}

void Accountant::Mesh::on(const ActivityChanged& event) {
  Unit& unit = units_[event.node];
  unit.spent_by(event.cycle);
  unit.activity = event.activity;
}

void Accountant::Mesh::on(const KernelStepBegan& event) {
  const KernelStep& step = event.step;
  const OpClass op_class = step.instruction.op_class();
  if (op_class == OpClass::kAlu || op_class == OpClass::kReduce) {
    if (Cost* cost = owner_.cost())
      cost->lane_ops += std::int64_t{step.chunks} * kChunkLanes * std::max(step.chain.depth, 1);
  } else if (op_class == OpClass::kDrain) {
    if (Issued* issued = find(step.origin)) ++issued->drains;
  }
}

void Accountant::Mesh::on(const Collision& event) {
  if (event.kind == Collision::Kind::kHeldWrite) {
    if (Issued* issued = find(event.later))
      issued->held +=
          in_mesh(event.node, event.cycle - event.slack) - in_mesh(event.node, event.cycle);
  }
  if (event.kind != Collision::Kind::kMemoryPort || find(event.earlier) == nullptr) return;
  const Cycle starts = in_mesh(event.node, event.cycle - event.slack);
  const Cycle from =
      std::max(in_mesh(event.node, event.cycle), units_[event.later.node].port_left_at);
  units_[event.earlier.node].port_left_at = starts;
  if (Issued* issued = find(event.later)) issued->queued += std::max<Cycles>(starts - from, 0);
}

void Accountant::Mesh::on(const MemoryAccessed& event) {
  Cost* cost = owner_.cost();
  if (cost == nullptr) return;
  const auto bytes = static_cast<std::int64_t>(event.bytes);
  (event.write ? cost->bytes_written : cost->bytes_read) += bytes;
  const Origin& origin = event.origin;
  if (Account* account = owner_.account_) {
    account->accesses.push_back({event.address, origin.word,
                                 static_cast<std::uint16_t>(origin.instruction - first_number_),
                                 static_cast<std::uint8_t>(event.bytes / kWordBytes), event.write});
  }
  if (event.write) {
    units_[origin.node].written_at = context_.clocks().in_mesh(event.clock, event.cycle);
    wrote(event.address, origin.node, origin.instruction != 0);
  } else if (Issued* issued = find(origin)) {
    read(event.address, bytes, *issued);
  }
}

void Accountant::Mesh::wrote(Address address, NodeId node, bool is_unit) {
  writers_[address] = {static_cast<std::uint32_t>(owner_.report_.rounds.size() - 1), node, is_unit};
}

void Accountant::Mesh::read(Address address, std::int64_t bytes, Issued& issued) {
  issued.bytes_read += bytes;
  if (const LastWriters::Writer writer = writers_.of(address); writer.is_unit) {
    issued.bytes_made_by_units += bytes;
    const bool by_cluster = context_.machine().map.kind(writer.node) == NodeKind::kCluster;
    if (owner_.advisor_.reads(writer.round, writer.node == issued.node) && by_cluster)
      issued.bytes_just_drained += bytes;
  }
}

void Accountant::Mesh::on(const HostAccessed& event) {
  if (!event.write) {
    fetched_ = {event.bytes, writers_.of(event.address)};
    return;
  }
  // A host that sends back as much as it has just fetched has only changed the layout.
  const auto [bytes, writer] = std::exchange(fetched_, {});
  writers_.set(event.address, event.bytes, bytes == event.bytes ? writer : LastWriters::Writer{});
}

void Accountant::Mesh::on(const MoverChanged& event) {
  const Cycle from = std::exchange(mover_from_, event.busy ? event.cycle : kNever);
  if (is_known(from)) owner_.round_.agent_work.push_back({from, event.cycle, Cause::kMover});
}

void Accountant::Mesh::on(const PacketSent& event) {
  const Cycle from = context_.clocks().in_mesh(event.clock, event.cycle);
  const Cycle until = context_.clocks().in_mesh(event.clock, event.cycle + event.beats);
  auto& work = owner_.round_.agent_work;
  if (!work.empty() && work.back().cause == Cause::kLink &&
      from - work.back().until < kPacketPause) {
    work.back().until = std::max(work.back().until, until);
  } else {
    work.push_back({from, until, Cause::kLink});
  }
}

}  // namespace ktsim
