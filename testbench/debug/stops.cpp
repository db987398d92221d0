// Holds each event against what is awaited.
#include "testbench/debug/stops.h"

#include <fmt/format.h>

#include "isa/agent/address_map.h"
#include "isa/base/error.h"
#include "testbench/hazards/catalogue.h"
#include "testbench/io/text.h"

namespace ktsim {

Stops::Stops(const std::vector<HostedMesh>& meshes, bool timed,
             std::function<void(const Stop&)> stop)
    : meshes_(meshes), timed_(timed), stop_(std::move(stop)) {
  EventStream& first = meshes.front().context->events();
  first.subscribe<OpNamed>([this](const OpNamed& event) { named_ = event; });
  first.subscribe<RoundBegan>([this](const RoundBegan& event) { on(event); });
  first.subscribe<RoundEnded>([this](const RoundEnded& event) { passed(0, event.cycle - 1); });
  for (int mesh = 0; mesh < std::ssize(meshes); ++mesh) subscribe(mesh);
}

void Stops::subscribe(int mesh) {
  const HostedMesh& hosted = meshes_[static_cast<std::size_t>(mesh)];
  EventStream& events = hosted.context->events();
  events.demand_promptness();
  events.subscribe<Dispatched>([=, this](const Dispatched& event) {
    slots_[{mesh, event.flit.origin.instruction}] = event.slot;
  });
  events.subscribe<InstructionBegan>([=, this](const InstructionBegan& event) {
    const auto* gemm = event.instruction.as<ClusterInstruction>();
    if (gemm != nullptr && gemm->op == ClusterOp::kGemm) gemms_[{mesh, event.node}] = *gemm;
    began(mesh, event.origin, event.cycle, [&] { return event.instruction.text(); });
  });
  events.subscribe<KernelStepBegan>([=, this](const KernelStepBegan& event) {
    began(mesh, event.step.origin, event.cycle, [&] { return to_string(event.step.instruction); });
  });
  events.subscribe<MemoryAccessed>([=, this](const MemoryAccessed& event) {
    accessed(mesh, event.origin, event.cycle, event.write, event.address, event.bytes);
  });
  events.subscribe<HostAccessed>([=, this](const HostAccessed& event) {
    accessed(mesh, std::nullopt, kNever, event.write, event.address, event.bytes);
  });
  events.subscribe<HazardSeen>([=, this](const HazardSeen& event) {
    if (kind_ == Kind::kFinding && is_within(mesh, event.node) &&
        (until_.finding == "" || until_.finding == event.id))
      halt(mesh, Origin{.node = event.node}, event.cycle, std::string(event.id));
  });
  if (timed_) {
    events.subscribe<FlitMoved>([=, this](const FlitMoved& event) { passed(mesh, event.cycle); });
    events.subscribe<BankAccessed>(
        [=, this](const BankAccessed& event) { passed(mesh, event.access.from); });
    return;
  }
  traps_.emplace_back(hosted, TrapKinds{}, [=, this](const TrapReport& trap) {
    if (is_within(mesh, trap.node))
      halt(mesh, Origin{.node = trap.node}, kNever, trap.instruction + "\n" + trap.message);
  });
}

void Stops::await(const Until& until) {
  if (until.cycle && !timed_) throw InputError("a stop at a cycle needs the timed mode");
  if (until.traps.any() && timed_) throw InputError("a stop at a trap needs the fast mode");
  until_ = until;
  if (until.finding && !until.finding->empty())
    until_.finding = std::string(entry_of(find_hazard(*until.finding)).id);
  const bool names_instruction =
      until.step || until.flit || until.pc || !until.opcode.empty() || until.node || until.mesh;
  const bool names_round = until.round || !until.region.empty() || !until.kernel.empty();
  kind_ = until.traps.any()   ? Kind::kTrap
          : until.finding     ? Kind::kFinding
          : until.address     ? Kind::kAccess
          : until.cycle       ? Kind::kCycle
          : names_instruction ? Kind::kInstruction
          : names_round       ? Kind::kRound
                              : Kind::kNone;
  for (Traps& traps : traps_) traps.watch(until.traps);
}

std::optional<ClusterInstruction> Stops::last_gemm(int mesh, NodeId node) const {
  const auto found = gemms_.find({mesh, node});
  return found != gemms_.end() ? std::optional(found->second) : std::nullopt;
}

bool Stops::is_within(int mesh, std::optional<NodeId> node) const {
  const Names& names = here_.names;
  // A kernel's stages are named as in `softmax:0`.
  const bool is_kernel =
      names.kernel == until_.kernel || names.kernel.starts_with(until_.kernel + ":");
  return until_.mesh.value_or(mesh) == mesh && (!until_.node || until_.node == node) &&
         until_.round.value_or(here_.round) == here_.round &&
         (until_.kernel.empty() || is_kernel) &&
         (until_.region.empty() || std::ranges::count(names.region, until_.region) != 0);
}

void Stops::on(const RoundBegan& event) {
  // A region or a kernel is entered once, however many rounds it has.
  const bool was_within = !until_.round && is_within(0, std::nullopt);
  here_.round = event.round;
  here_.names = or_none(named_.op == event.op ? named_.names : nullptr);
  here_.names.kernel = event.name;
  round_began_ = event.cycle;
  slots_.clear();
  if (kind_ == Kind::kRound && !was_within && is_within(0, std::nullopt))
    return halt(0, std::nullopt, event.cycle, "The round begins.");
  passed(0, event.cycle);
}

std::optional<int> Stops::flit_of(int mesh, const Origin& origin) const {
  const auto found = slots_.find({mesh, origin.instruction});
  return found != slots_.end() ? std::optional(found->second) : std::nullopt;
}

void Stops::began(int mesh, const Origin& origin, Cycle cycle,
                  const std::function<std::string()>& text) {
  const auto is_awaited = [&] {
    if (kind_ != Kind::kInstruction || !is_within(mesh, origin.node)) return false;
    if (until_.flit && flit_of(mesh, origin) != until_.flit) return false;
    if (until_.pc && (origin.step == 0 || origin.pc != until_.pc)) return false;
    if (until_.opcode.empty()) return !until_.flit || until_.pc || origin.step == 0;
    const std::string all = text();
    return same_name(all.substr(0, all.find(' ')), until_.opcode);
  };
  if (!is_awaited() && !(interrupts_ && interrupts_())) return passed(mesh, cycle);
  halt(mesh, origin, cycle,
       text() + meshes_[static_cast<std::size_t>(mesh)].context->sources().note(origin));
}

void Stops::accessed(int mesh, std::optional<Origin> origin, Cycle cycle, bool write,
                     Address address, std::uint64_t bytes) {
  if (kind_ != Kind::kAccess || !until_.address || until_.write.value_or(write) != write ||
      !is_within(mesh, origin ? std::optional(origin->node) : std::nullopt))
    return;
  const Context& context = *meshes_[static_cast<std::size_t>(mesh)].context;
  if (meshes_.size() != 1 && mesh_named_by(*until_.address) != mesh) return;
  const std::uint64_t first = unaliased(context, address).value;
  const std::uint64_t wanted = unaliased(context, *until_.address).value;
  if (first >= wanted + until_.size || wanted >= first + bytes) return;
  if (origin && origin->step != 0 && !timed_) {
    // The fast mode tells of a kernel's words in runs.
    address = address + (std::max(first, wanted) - first) / kWordBytes * kWordBytes;
    bytes = kWordBytes;
  }
  halt(mesh, origin, cycle,
       fmt::format("{} {} {} at {}.",
                   !origin              ? "The host"
                   : origin->is_mover() ? "The mover"
                                        : "It",
                   write ? "writes" : "reads", many(static_cast<std::int64_t>(bytes), "byte"),
                   to_string(address)));
}

void Stops::passed(int mesh, Cycle cycle) {
  if (kind_ == Kind::kCycle && is_known(round_began_) && cycle - round_began_ >= until_.cycle &&
      is_within(mesh, until_.node))
    halt(mesh, std::nullopt, cycle, "The cycle has come.");
}

void Stops::halt(int mesh, std::optional<Origin> origin, Cycle cycle, std::string text) {
  Stop stop = here_;
  stop.mesh = mesh;
  stop.text = std::move(text);
  if (is_known(cycle) && is_known(round_began_)) stop.cycle = cycle - round_began_;
  if (origin && !origin->is_outsider()) {
    stop.node = origin->node;
    stop.flit = flit_of(mesh, *origin);
    if (origin->step != 0) stop.pc = origin->pc;
  }
  stop_(stop);
}

}  // namespace ktsim
