// Works out the places of each transfer.
#include "testbench/debug/dataflow.h"

#include "isa/agent/address_map.h"
#include "isa/cluster/receiver.h"
#include "isa/cluster/transfers.h"
#include "testbench/hazards/cluster/cluster_taint.h"
#include "testbench/hazards/vector/vector_taint.h"

namespace ktsim {

Dataflow::Dataflow(const std::vector<HostedMesh>& meshes) : meshes_(meshes) {
  for (int mesh = 0; mesh < std::ssize(meshes); ++mesh) subscribe(mesh);
}

Dataflow::Dataflow(const Context& context, NodeId unit) : meshes_{{nullptr, &context}} {
  const auto own = [this, unit](const auto& event) {
    if (event.node == unit) on_own(event);
  };
  EventStream& events = context.events();
  events.subscribe_unconverted<InstructionBegan>(own);
  events.subscribe_unconverted<KernelStepBegan>(own);
  events.subscribe_unconverted<BankAccessed>([this, unit](const BankAccessed& event) {
    if (event.bank.node == unit && event.access.use == BankUse::kBurst) on_own(event);
  });
  events.subscribe_unconverted<TileAccessed>([this, unit](const TileAccessed& event) {
    if (event.node != unit || event.use != TileUse::kSum) return;
    begin({0, event.origin});
    copy(sub_tile_at(0, unit, event.first), sub_tile_at(0, unit, event.first));
  });
}

/// The timed mode computes a sweep late and in pieces, so its place in program order is here.
void Dataflow::on_own(const InstructionBegan& event) {
  const auto* instruction = event.instruction.as<ClusterInstruction>();
  if (instruction == nullptr) return;
  begin({0, event.origin, *instruction});
  if (instruction->op == ClusterOp::kGemm)
    sweep(0, {event.cycle, event.origin, Sweep(*hosted(0).context, *instruction)});
  if (instruction->op != ClusterOp::kFill) return;
  const FillAccess access(*instruction, event.node);
  for (int entry = 0; access.ends() && entry < access.entries(); ++entry)
    fill(entry_at(0, event.node, access.place(machine(), entry)), std::nullopt, false);
}

void Dataflow::on_own(const KernelStepBegan& event) {
  const OpClass op_class = event.step.instruction.op_class();
  if (event.step.fault != VectorFault::kNone || event.step.wedged || op_class == OpClass::kDrain)
    return;
  begin({0, event.step.origin});
  if (op_class != OpClass::kFill) return step(0, event);
  WordMoves(event.step, event.state).for_each([&](const WordMove& move) {
    copy({WordPlace::Space::kL1, 0, event.node, static_cast<std::uint64_t>(move.l1)}, std::nullopt);
  });
}

void Dataflow::on_own(const BankAccessed& event) {
  const NodeId unit = event.bank.node;
  const int entry = event.access.first_entry;
  begin({0, event.access.origin});
  if (event.bank.side != BankSide::kVector)
    return fill(entry_at(0, unit, place_of(event.bank, entry)), std::nullopt, false);
  copy({WordPlace::Space::kL1, 0, unit, static_cast<std::uint64_t>(entry)}, std::nullopt);
}

void Dataflow::subscribe(int mesh) {
  EventStream& events = hosted(mesh).context->events();
  events.subscribe_unconverted<InstructionBegan>([=, this](const auto& event) { on(mesh, event); });
  events.subscribe_unconverted<KernelStepBegan>([=, this](const auto& event) { on(mesh, event); });
  events.subscribe_unconverted<SweepComputed>([=, this](const SweepComputed& event) {
    const Maker& maker = clusters_[{mesh, event.origin.node}].running;
    begin(maker);
    sweep(mesh, event);
    send_sub_tiles(maker);
  });
  events.subscribe_unconverted<TileAccessed>([=, this](const TileAccessed& event) {
    if (event.use == TileUse::kDrain) send_sub_tiles(clusters_[{mesh, event.node}].running);
  });
  events.subscribe_unconverted<WordMoved>([=, this](const WordMoved& event) {
    if (event.mesh >= std::ssize(meshes_)) return;
    begin({mesh, Origin::of_mover(mesh)});
    copy(memory_at(event.mesh, event.to),
         event.from ? std::optional(memory_at(mesh, *event.from)) : std::nullopt);
  });
}

WordPlace Dataflow::memory_at(int mesh, Address address) const {
  return {WordPlace::Space::kMemory,
          mesh,
          {},
          unaliased(*hosted(mesh).context, address).value / kWordBytes};
}

WordPlace Dataflow::memory_at(Address address) const {
  return memory_at(mesh_named_by(address) % machine().meshes, address);
}

WordPlace Dataflow::memory_of(int mesh, NodeId unit, Address address) const {
  if (!machine().unit_l2 || !hosted(mesh).device->l2_window(unit).holds(address, 1))
    return memory_at(mesh, address);
  return {WordPlace::Space::kL2, mesh, unit, address.value % kL2Bytes / kWordBytes};
}

WordPlace Dataflow::entry_at(int mesh, NodeId cluster, L1Place place) const {
  return {WordPlace::Space::kEntries, mesh, cluster, place.index(machine()) * WordPlace::kAnEntry};
}

WordPlace Dataflow::sub_tile_at(int mesh, NodeId cluster, int index) const {
  return {WordPlace::Space::kTile, mesh, cluster,
          static_cast<std::uint64_t>(index % machine().tile_capacity)};
}

std::optional<WordPlace> Dataflow::landing(int mesh, const Outbound& outbound, int index) const {
  const int there = outbound.far_mesh.value_or(mesh);
  Outbound so_far = outbound;
  so_far.whole.len = index;
  if (there >= std::ssize(meshes_) || !so_far.is_stored(machine())) return std::nullopt;
  const int word = outbound.whole.offset + index;
  if (outbound.receiver_kind != NodeKind::kCluster)
    return WordPlace{WordPlace::Space::kL1, there, outbound.receiver,
                     static_cast<std::uint64_t>(word)};
  if (outbound.whole.buffer == kBufferTile) return sub_tile_at(there, outbound.receiver, word / 2);
  return entry_at(there, outbound.receiver, burst_place(machine(), outbound.whole.buffer, word));
}

void Dataflow::on(int mesh, const InstructionBegan& event) {
  const auto* instruction = event.instruction.as<ClusterInstruction>();
  if (instruction == nullptr) return;
  Cluster& cluster = clusters_[{mesh, event.node}];
  cluster.running = {mesh, event.origin, *instruction};
  if (instruction->op != ClusterOp::kFill) return;
  const FillAccess access(*instruction, event.node);
  if (!access.fetches()) {
    cluster.awaits_fetch = cluster.fetches.empty();
    if (cluster.awaits_fetch) return;
    fill_from(cluster.running, cluster.fetches.front());
    return cluster.fetches.pop_front();
  }
  fill_from(cluster.running, instruction->addr);
  for (const NodeId node : access.sharers(hosted(mesh).context->machine().map)) {
    Cluster& sharer = clusters_[{mesh, node}];
    std::exchange(sharer.awaits_fetch, false) ? fill_from(sharer.running, instruction->addr)
                                              : sharer.fetches.push_back(instruction->addr);
  }
}

void Dataflow::fill_from(const Maker& maker, Address address) {
  const ClusterInstruction instruction = maker.cluster.value_or(ClusterInstruction{});
  const NodeId node = maker.origin.node;
  const FillAccess access(instruction, node);
  begin(maker);
  for (int entry = 0; access.ends() && entry < access.entries(); ++entry) {
    fill(entry_at(maker.mesh, node, access.place(machine(), entry)),
         access.is_verbatim() ? memory_of(maker.mesh, node, address)
                              : memory_at(maker.mesh, address),
         !instruction.preq);
    address = address + access.entry_words() * kWordBytes;
  }
}

void Dataflow::send_sub_tiles(const Maker& maker) {
  const ClusterInstruction instruction = maker.cluster.value_or(ClusterInstruction{});
  const Context& context = *hosted(maker.mesh).context;
  const DrainAccess access = DrainAccess::of(context, instruction);
  if (access.sub_tiles == 0) return;
  const NodeId node = maker.origin.node;
  const DrainTarget target(instruction, maker.origin, {});
  const std::optional<Outbound> outbound = outbound_of(context, instruction, maker.origin);
  const bool is_far = writes_far_memory(machine(), instruction);
  begin(maker);
  for (int index = 0; index < access.sub_tiles; ++index) {
    std::optional<WordPlace> to;
    if (const auto address = target.address(index)) {
      to = is_far ? memory_at(instruction.dmesh % machine().meshes, *address)
                  : memory_of(maker.mesh, node, *address);
    } else if (outbound) {
      to = landing(maker.mesh, *outbound, index * access.words_a_sub_tile());
    }
    if (!to) continue;
    to->space == WordPlace::Space::kEntries ? fill(*to, std::nullopt, false)
                                            : drain(*to, sub_tile_at(maker.mesh, node, index));
  }
}

void Dataflow::on(int mesh, const KernelStepBegan& event) {
  if (event.step.fault != VectorFault::kNone || event.step.wedged) return;
  begin({mesh, event.step.origin});
  const OpClass op_class = event.step.instruction.op_class();
  if (op_class != OpClass::kFill && op_class != OpClass::kDrain) return step(mesh, event);
  const std::optional<Outbound> outbound =
      outbound_of(hosted(mesh).context->machine(), event.step, event.state);
  WordMoves(event.step, event.state).for_each([&](const WordMove& move) {
    const WordPlace own{WordPlace::Space::kL1, mesh, event.node,
                        static_cast<std::uint64_t>(move.l1)};
    if (op_class == OpClass::kFill) return copy(own, memory_of(mesh, event.node, move.address));
    if (!outbound) return copy(memory_of(mesh, event.node, move.address), own);
    // A cluster takes the words for packed operands or accumulators, whose elements lie elsewhere.
    const std::optional<WordPlace> to = landing(mesh, *outbound, move.index);
    if (to && to->space == WordPlace::Space::kL1) copy(*to, own);
    if (to && to->space == WordPlace::Space::kEntries) fill(*to, std::nullopt, false);
  });
}

}  // namespace ktsim
