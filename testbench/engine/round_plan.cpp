// Goes through a round's steps, instructions and kernels without their data.
#include "testbench/engine/round_plan.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "isa/agent/address_map.h"
#include "isa/base/error.h"
#include "isa/cluster/cluster_access.h"
#include "isa/vector/sequencer.h"

namespace ktsim {
namespace {

/// A longer round would crowd all others out of the cache.
constexpr std::size_t kMostInstructions = 1024;
constexpr std::size_t kLongestKey = 1 << 18;

template <class Value>
constexpr std::uint64_t bits_of(Value value) {
  return static_cast<std::uint64_t>(value);
}

std::pair<std::uint32_t, int> place_in_plan(const RoundPlan::Use& use) {
  return {use.instruction, use.descriptor};
}

/// Each of its functions returns false where there can be no plan.
class Planner {
 public:
  Planner(const Artifact& round, const Context& context, Device& device, int credit)
      : round_(round), context_(context), device_(device), credit_(credit) {}

  std::optional<RoundPlan> plan() && {
    const bool is_seeded = !round_.steps.empty() && std::holds_alternative<Seed>(round_.steps[0]);
    add(round_.mesh, is_seeded ? 0 : credit_);
    for (const Domain domain : kDomains) add(context_.clocks().khz(domain));
    for (const Step& step : round_.steps) {
      add(step.index());
      if (!std::visit(*this, step)) return std::nullopt;
    }
    for (const auto& [node, unit] : units_) {
      if (unit.unawaited != 0) return std::nullopt;
      plan_.units.push_back(node);
    }
    if (units_.empty() || !add_uses()) return std::nullopt;
    return std::move(plan_);
  }

  bool operator()(const Barrier& /*barrier*/) { return true; }
  bool operator()(const Seed& seed) {
    add(credit_ = static_cast<std::uint16_t>(seed.credit));
    return true;
  }
  bool operator()(const Await& await) {
    add(await.node.packed(), await.count);
    return await.count > 0 && (units_[await.node].unawaited -= await.count) >= 0;
  }
  bool operator()(const Kick& kick) {
    add(kick.node.packed(), kick.base, kick.count);
    // The fast engine has each flit's credit back at once, but for that of a kick's last.
    if (kick.count == 0 || credit_-- == 0 || device_.l2_window(kick.node).enabled) return false;
    const NodeKind kind = context_.machine().map.kind(kick.node);
    Unit& unit = units_[kick.node];
    unit.unawaited += kick.count;
    for (int slot = kick.base; slot < kick.base + kick.count; ++slot) {
      const Artifact::Slot& flit = round_.slots.at(static_cast<std::size_t>(slot));
      // A slot that two kicks share keeps the first one's header.
      const bool ends_kick = slot + 1 == kick.base + kick.count;
      const Header header =
          Header::unpack(flit.header | Header{.type = FlitType::kInstruction}.packed());
      if (header.type != FlitType::kInstruction || header.rsvd != 0 ||
          (header.last && !ends_kick) ||
          ends_kicks_.try_emplace(slot, ends_kick).first->second != ends_kick)
        return false;
      const bool fits = kind == NodeKind::kCluster
                            ? add_product(unit, decode<ClusterInstruction>(flit.payload))
                            : kind == NodeKind::kVectorCore &&
                                  add_command(unit, kick.node, decode<VectorCommand>(flit.payload));
      plan_.payloads.push_back(flit.payload);
      if (!fits || plan_.payloads.size() > kMostInstructions) return false;
    }
    return true;
  }

 private:
  struct Unit {
    int unawaited = 0;
    int emitted = 0;  ///< By the last emitting GEMM, until a DRAIN reads the tile.
    std::unique_ptr<VectorState> state;
    unsigned computed = 0;  ///< A bit for each scalar register that holds a result of this round.
  };

  template <class... Values>
  void add(Values... values) {
    (plan_.key.push_back(bits_of(values)), ...);
  }

  void use(int descriptor, Address base, std::int64_t from, std::int64_t until, bool writes) {
    const auto instruction = static_cast<std::uint32_t>(plan_.payloads.size());
    const auto place =
        std::ranges::lower_bound(plan_.uses, std::pair(instruction, descriptor), {}, place_in_plan);
    if (place != plan_.uses.end() && place->descriptor == descriptor) {
      place->writes = place->writes || writes;
    } else {
      plan_.uses.insert(place, {instruction, descriptor, base, from, until, writes});
    }
  }

  bool add_product(Unit& unit, ClusterInstruction instruction) {
    if (instruction.npeer != 0 || instruction.dnode || instruction.dfin != NodeId{}) return false;
    std::size_t words = 0;
    if (instruction.op == ClusterOp::kFill) {
      words = FillAccess(instruction, {}).words();
    } else if (instruction.op == ClusterOp::kDrain) {
      // Words that are still queued follow a fused DRAIN's address.
      if (instruction.fuse && unit.emitted == 0) return false;
      words = static_cast<std::size_t>(std::max(instruction.count(), unit.emitted));
      if (!instruction.fuse) unit.emitted = 0;
    } else if (instruction.op == ClusterOp::kGemm && instruction.emit) {
      words = static_cast<std::size_t>(unit.emitted = instruction.sub_tiles());
    }
    if (words != 0) {
      use(0, instruction.addr, 0, static_cast<std::int64_t>(words * kWordBytes),
          instruction.op != ClusterOp::kFill);
    }
    instruction.addr = {};
    for (const std::uint64_t limb : encode(instruction).limbs) add(limb);
    return true;
  }

  bool add_command(Unit& unit, NodeId node, const VectorCommand& command) {
    if (!unit.state) unit.state = std::make_unique<VectorState>(*device_.view(node).registers);
    VectorState& state = *unit.state;
    add(command.op);
    apply_command(state, command, {});
    if (command.op != CommandOp::kRun) return true;
    add(state.pc, state.length, state.mode);
    while (plan_.key.size() < kLongestKey && state.steps < context_.step_limit()) {
      const KernelStep step = next_step(state, context_.errata());
      if (step.fault != VectorFault::kNone || step.wedged || state.cannot_halt() ||
          !add_step(unit, step))
        return false;
      if (step.instruction.op_class() == OpClass::kHalt) return true;
    }
    return false;
  }

  bool add_step(Unit& unit, const KernelStep& step) {
    const VectorState& state = *unit.state;
    const VectorInstruction& word = step.instruction;
    add(step.origin.word | bits_of(step.origin.pc) << 32 | bits_of(state.length) << 41 |
        bits_of(step.result.predicates) << 49 | bits_of(step.erratum) << 53);
    const Descriptor& descriptor = state.descriptors[word.ad];
    switch (word.op_class()) {
      case OpClass::kSetLength:
      case OpClass::kLoop:
        if ((step.result.scalars & unit.computed) != 0) return false;
        break;
      case OpClass::kAlu:
        if (!add_later_stages(unit, step)) return false;
        break;
      case OpClass::kLoad:
      case OpClass::kStore:
        add(descriptor.base.value);
        add_shape(descriptor);
        break;
      case OpClass::kFill:
      case OpClass::kDrain: return add_transfer(word, descriptor);
      default: break;
    }
    if (step.result.file == Flow::File::kScalar) {
      unit.computed |= 1U << step.result.target;
      if (word.op_class() == OpClass::kSetImmediate) unit.computed ^= 1U << step.result.target;
    }
    return true;
  }

  /// Beats that are under way are spoilt if a stage changes, if only in a constant.
  bool add_later_stages(const Unit& unit, const KernelStep& step) {
    for (int stage = 1; stage < step.chain.depth; ++stage) {
      const std::uint32_t bits = unit.state->kernel[(step.origin.pc + stage) % kKernelWords];
      const VectorInstruction word = VectorInstruction::unpack(bits);
      for (const auto& [source, index] :
           {std::pair(word.sa, word.va), {word.sb, word.vb}, {word.sc, word.vc}}) {
        if (source == Source::kScalar && (unit.computed >> index & 1) != 0) return false;
      }
      const auto& [a, b, c] = step.chain.stages[stage].constants;
      add(bits | bits_of(a.bits) << 32, b.bits | bits_of(c.bits) << 32);
    }
    return true;
  }

  void add_shape(const Descriptor& descriptor) {
    for (const Dimension& dimension : descriptor.dimensions) {
      if (dimension.steps() != 1) add(bits_of(dimension.stride) << 16 | bits_of(dimension.bound));
    }
    add(0);
  }

  bool add_transfer(const VectorInstruction& word, const Descriptor& descriptor) {
    const Machine& machine = context_.machine();
    const bool drains = word.op_class() == OpClass::kDrain;
    // Beside an L2 adapter, a burst also ends by its line within the window's size.
    if ((drains && word.node) || (machine.unit_l2 && machine.vector_burst_words != 1)) return false;
    add_shape(descriptor);
    const auto [below, above] = descriptor.reach();
    use(word.ad, descriptor.base, below, above + std::int64_t{kWordBytes}, drains);
    return true;
  }

  /// An address matters by the memory that it selects, by where it cuts beats and bursts, and by
  /// which accesses meet where one of them writes.
  bool add_uses() {
    const Machine& machine = context_.machine();
    const std::uint64_t grain =
        std::max({2 * kWordBytes, static_cast<std::size_t>(machine.dram_bytes_per_cycle),
                  static_cast<std::size_t>(machine.vector_burst_words) * kWordBytes});
    struct Extent {
      std::uint64_t from;
      std::uint64_t until;
      std::size_t use;
    };
    std::vector<Extent> extents;
    for (const RoundPlan::Use& each : plan_.uses) {
      const Address first = (each.base + bits_of(each.from)).word_aligned();
      const Address last = each.base + bits_of(each.until - 1);
      const Address served = unaliased(context_, first);
      if (last < first || is_staged(context_, first) != is_staged(context_, last) ||
          unaliased(context_, last).value - served.value != last.value - first.value)
        return false;
      add(each.base.value % grain, is_staged(context_, first), first.value - served.value);
      extents.push_back(
          {served.value, served.value + (last.value - first.value) + 1, extents.size()});
    }
    std::ranges::stable_sort(extents, {}, &Extent::from);
    std::vector<std::pair<std::size_t, std::uint64_t>> places(extents.size());
    for (auto group = extents.begin(); group != extents.end();) {
      auto end = group;
      bool writes = false;
      for (std::uint64_t until = group->until; end != extents.end() && end->from < until; ++end) {
        until = std::max(until, end->until);
        writes = writes || plan_.uses[end->use].writes;
      }
      for (const Extent leader = *group; group != end; ++group)
        places[group->use] = writes ? std::pair(leader.use, group->from - leader.from)
                                    : std::pair(group->use, std::uint64_t{0});
    }
    for (const auto& [leader, offset] : places) add(leader, offset);
    return true;
  }

  const Artifact& round_;
  const Context& context_;
  Device& device_;
  int credit_;
  RoundPlan plan_;
  std::map<NodeId, Unit> units_;
  std::map<int, bool> ends_kicks_;
};

}  // namespace

std::size_t RoundPlan::use_of(std::uint32_t instruction, std::uint32_t word) const {
  const std::pair wanted(instruction, VectorInstruction::unpack(word).ad);
  const auto found = std::ranges::lower_bound(uses, wanted, {}, place_in_plan);
  if (found == uses.end() || place_in_plan(*found) != wanted)
    throw InternalError("a round has accessed memory that its plan does not list");
  return static_cast<std::size_t>(found - uses.begin());
}

std::optional<RoundPlan> plan_round(const Artifact& round, const Context& context, Device& device,
                                    int credit) {
  return Planner(round, context, device, credit).plan();
}

}  // namespace ktsim
