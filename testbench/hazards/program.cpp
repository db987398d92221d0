// Keeps the instructions, and turns awaits into guarantees.
#include "testbench/hazards/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "isa/cluster/instruction.h"
#include "isa/machine/instruction_text.h"
#include "isa/machine/unit_kind.h"
#include "isa/mesh/topology.h"
#include "isa/vector/command.h"
#include "isa/vector/instruction.h"

namespace ktsim {

namespace {

constexpr std::uint32_t mixed_in(std::uint32_t hash, std::uint32_t value) {
  return (std::rotl(hash, 5) ^ value) * 0x9E37'79B1;
}

}  // namespace

void Program::on(const RoundBegan& event) {
  first_of_round_ = next_number();
  op_ = event.op;
  rounds_.push_back({event.cycle, first_of_round_,
                     std::accumulate(event.name.begin(), event.name.end(), 0U, mixed_in)});
  nodes_.for_each([](NodeId /*node*/, Node& state) { state = {}; });
}

void Program::on(const Dispatched& event) {
  const Origin& origin = event.flit.origin;
  instructions_.push_back({event.flit.payload, origin.node, event.slot, round()});
  nodes_[origin.node].signals.instructions.push_back(origin.instruction);
  order_.dispatched(origin, event.flit.payload);
  const NodeKind kind = machine().map.kind(origin.node);
  if (!is_unit(kind) || !unit_kind(kind).runs_kernels) return;
  const auto command = decode<VectorCommand>(event.flit.payload);
  auto& words = kernels_[origin.node];
  if (command.op == CommandOp::kImem) words[command.addr] = command.word;
  if (command.op != CommandOp::kRun) return;
  std::uint32_t& image = instructions_.back().image = static_cast<std::uint32_t>(command.addr) + 1;
  for (int pc = command.addr;
       pc < kKernelWords && VectorInstruction::unpack(words[pc]).op != VectorOp::kHalt; ++pc)
    image = mixed_in(image, words[pc]);
}

std::uint32_t Program::kernel_of(const Origin& origin) const {
  const Instruction* instruction = find(origin);
  if (instruction == nullptr || !has_begun()) return 0;
  const Round& round = rounds_[instruction->round];
  if (instruction->image != 0) return mixed_in(round.name, instruction->image);
  const int line = context_.sources().line({.instruction = round.first});
  if (round.name != 0 || line != 0) return mixed_in(round.name, static_cast<std::uint32_t>(line));
  const NodeKind kind = machine().map.kind(instruction->node);
  if (!is_unit(kind) || unit_kind(kind).runs_kernels) return 0;
  const auto sizes = decode<ClusterInstruction>(instruction->payload);
  return static_cast<std::uint32_t>(
      sizes.op == ClusterOp::kGemm ? sizes.gm << 16 | sizes.gn << 8 | sizes.nk : sizes.n);
}

void Program::sends(const Outbound& outbound) {
  const MeshMap& map = machine().map;
  const NodeId target = exit_node(map, outbound.whole.ack_target(outbound.origin.node));
  if (!outbound.whole.asks_for_ack() || !outbound.is_answered(machine()) ||
      map.kind(target) != NodeKind::kMemoryPort)
    return;
  Node& receiver = nodes_[outbound.receiver];
  receiver.signals.acks += outbound.bursts;
  receiver.last_acked[outbound.origin.node] = outbound.origin;
}

void Program::on(const AwaitMet& event) {
  Node& node = nodes_[event.node];
  Signals& signals = node.signals;
  signals.awaited = event.signals;
  const auto proven =
      std::min<std::size_t>(signals.proven_completions(), signals.instructions.size());
  if (proven != 0) {
    const Origin through{
        .instruction = signals.instructions[proven - 1], .step = ~0U, .node = event.node};
    node.retired.push_back({through, next_number()});
  }
  if (signals.awaited < signals.total()) return;
  // One sender's flits stay in order, so its bursts that ask for nothing have arrived as well.
  for (const auto& [sender, origin] : node.last_acked)
    node.delivered.push_back({origin, next_number()});
  node.last_acked.clear();
}

const Program::Instruction* Program::find(const Origin& origin) const {
  return origin.instruction == 0 ? nullptr : &instructions_[origin.instruction - 1];
}

std::string Program::text(const Origin& origin, NodeId here, std::size_t round) const {
  const Instruction* instruction = find(origin);
  if (origin.is_outsider()) {
    const std::string who =
        origin.is_mover() ? "the mover" : "a drain from " + to_string(origin.node);
    return origin.mesh() == context_.mesh() ? who
                                            : fmt::format("{} of mesh {}", who, origin.mesh());
  }
  if (instruction == nullptr) return "a flit from the host";
  const NodeKind kind = machine().map.kind(instruction->node);
  std::string text = fmt::format("flit {}", instruction->slot);
  if (instruction->round != round) text += fmt::format(" of round {}", instruction->round);
  if (instruction->node != here) text += " on " + node_text(machine().map, instruction->node);
  if (origin.step != 0) {
    return fmt::format("{}, pc {}  {}", text, origin.pc,
                       to_string(VectorInstruction::unpack(origin.word)));
  }
  return is_unit(kind) ? fmt::format("{}  {}", text, instruction_text(kind, instruction->payload))
                       : text;
}

const Program::Signals& Program::signals(NodeId node) const {
  static const Signals kNone;
  const Node* state = nodes_.find(node);
  return state != nullptr ? state->signals : kNone;
}

std::uint32_t Program::last_awaited(NodeId node) const {
  const Node* state = nodes_.find(node);
  return state == nullptr || state->retired.empty() ? 0 : state->retired.back().through.instruction;
}

bool Program::retired_before(const Origin& earlier, const Origin& later) const {
  if (earlier.node == later.node) return earlier.instruction < later.instruction;
  return awaited_before(earlier, later);
}

bool Program::awaited_before(const Origin& earlier, const Origin& later) const {
  const Node* node = nodes_.find(earlier.node);
  return !in_this_round(earlier) || (node != nullptr && holds(node->retired, earlier, later));
}

bool Program::delivered_before(const Origin& earlier, NodeId receiver, const Origin& later) const {
  const Node* node = nodes_.find(receiver);
  return !in_this_round(earlier) ||
         (node != nullptr && holds(node->delivered, order_.maker(earlier), later));
}

bool Program::holds(const std::vector<Guarantee>& guarantees, const Origin& earlier,
                    const Origin& later) {
  return std::ranges::any_of(guarantees, [&](const Guarantee& guarantee) {
    return guarantee.through.node == earlier.node && earlier <= guarantee.through &&
           guarantee.before <= later.instruction;
  });
}

}  // namespace ktsim
