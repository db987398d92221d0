// Stages flits in the order of their lines, and counts the signals that each node owes.
#include "testbench/assembly/round_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/agent/registers.h"
#include "isa/machine/instruction_text.h"
#include "isa/machine/unit_kind.h"
#include "isa/mesh/topology.h"
#include "isa/vector/command.h"
#include "isa/vector/state.h"
#include "testbench/io/text.h"

namespace ktsim::assembly {
namespace {

/// As KohakuTPU's runtime seeds it.
constexpr int kUsualCredit = 512;

std::uint64_t dimension_bits(const Value& pair) {
  Word word;
  for (std::size_t index = 0; const FieldLayout& field : layout_of<Dimension>())
    field.set(word, raw_of(field, pair.pair()[index++]));
  return word.limbs[0];
}

Await checked_await(NodeId node, int count) {
  if (count > UINT16_MAX) {
    throw InputError(fmt::format("an await counts at most {} signals, and that of {} has {}",
                                 UINT16_MAX, to_string(node), count));
  }
  return {node, count};
}

}  // namespace

RoundBuilder::RoundBuilder(Reader& line, const Machine& machine, DescriptorFields& descriptors)
    : machine_(machine), descriptors_(descriptors) {
  round_.name = line.quoted().value_or("");
  exact_ = line.take_word("exact");
  line.arguments("round", {{"mesh", [&] { round_.mesh = line.integer(0, kMostMeshes - 1); }}});
}

void RoundBuilder::read(Reader& line) {
  const std::size_t at = line.column();
  if (line.take_word("kick")) return aim(line, true);
  if (line.take_word("stage")) return aim(line, false);
  if (line.take_word("await")) return await(line);
  if (line.take_word("describe")) return describe(line);
  if (line.take_word("upload")) return upload(line);
  if (line.take_word("seed")) {
    add_step(Seed{static_cast<int>(line.integer(0, UINT16_MAX))});
  } else if (line.take_word("barrier")) {
    add_step(Barrier{});
  } else {
    flit(line, at);
  }
  line.expect_end();
}

void RoundBuilder::aim(Reader& line, bool kicks) {
  Target target{line.with_value([&](const Value& value) { return nodes_of(value); }), 0, kicks};
  std::optional<int> base;
  std::optional<int> count;
  std::vector<Reader::Argument> arguments{
      {"header", [&] { target.header = line.integer(0, UINT32_MAX); }}};
  if (kicks) {
    arguments.push_back({"base", [&] { base = line.integer(0, kStagingSlots); }});
    arguments.push_back({"count", [&] { count = line.integer(0, kStagingSlots); }});
  }
  const std::size_t at = line.column();
  line.arguments(kicks ? "kick" : "stage", arguments);
  if (base || count) {
    if (!base || !count) line.fail(at, "a kick of staged flits needs both base and count");
    if (*base + *count > std::min<std::ptrdiff_t>(std::ssize(round_.slots), kStagingSlots))
      line.fail(at, "this runs past the slots that are staged so far");
    // Those flits may set descriptors.
    descriptors_.clear();
    for (const NodeId node : target.nodes) {
      owed(node) += *count;
      add_step(Kick{node, *base, *count});
    }
    return;
  }
  drop_target();
  if (kicks) {
    for (const NodeId node : target.nodes)
      add_step(Kick{node, static_cast<int>(round_.slots.size()), 0});
  }
  target_ = target;
}

void RoundBuilder::await(Reader& line) {
  const NodeId node = line.with_value(&Value::node);
  int count = owed(node);
  line.arguments("await", {{"acks", [&] { count += line.integer(0, UINT16_MAX); }},
                           {"count", [&] { count = line.integer(0, UINT16_MAX); }}});
  owed(node) = std::max(owed(node) - count, 0);
  add_step(checked_await(node, count));
}

void RoundBuilder::describe(Reader& line) {
  require_core(line);
  const auto ad = static_cast<int>(line.integer(0, std::ssize(VectorState{}.descriptors) - 1));
  line.expect(",");
  std::array<std::uint64_t, 1 + Descriptor{}.dimensions.size()> values{};
  values[0] = line.integer(0, kAddressSpace - 1);
  for (std::size_t field = 1; field < values.size() && line.take(","); ++field)
    values[field] = line.with_value(dimension_bits);
  line.expect_end();
  for (int field = 0; const std::uint64_t value : values) {
    const auto holds_it = [&](NodeId node) {
      const auto known = descriptors_.find({round_.mesh, node, ad, field});
      return known != descriptors_.end() && known->second == value;
    };
    if (!target_->kicks || !std::ranges::all_of(target_->nodes, holds_it)) {
      add({encode(VectorCommand{.op = CommandOp::kDesc, .ad = ad, .fld = field, .value = value}),
           target_->header},
          line, line.line());
    }
    ++field;
  }
}

void RoundBuilder::upload(Reader& line) {
  require_core(line);
  const std::size_t at = line.column();
  const auto kernel = line.value().shared<Kernel>();
  if (!kernel) line.fail(at, "this is no kernel");
  // A kernel that is longer than a round goes up in parts.
  std::int64_t first = 0;
  std::int64_t count = std::ssize(kernel->words);
  const std::int64_t words = count;
  line.arguments("upload", {{"first", [&] { first = line.integer(0, words); }},
                            {"count", [&] { count = line.integer(0, kKernelWords); }}});
  for (std::int64_t index = first; index < std::min(first + count, words); ++index) {
    const auto [word, source] = kernel->words[index];
    add({encode(VectorCommand{.op = CommandOp::kImem,
                              .addr = kernel->start + static_cast<int>(index),
                              .word = word}),
         target_->header},
        line, source);
  }
}

void RoundBuilder::flit(Reader& line, std::size_t column) {
  const std::string_view word = line.expect_name("a statement");
  const auto opcode_in = [&](const InstructionSet& set) -> const InstructionSet::Opcode* {
    const auto found = std::ranges::find_if(
        set.opcodes, [&](const auto& opcode) { return same_name(opcode.mnemonic, word); });
    return found == set.opcodes.end() ? nullptr : &*found;
  };
  if (std::ranges::none_of(unit_kinds(), opcode_in, &UnitKind::instructions)) {
    std::vector<std::string> known{"kick",   "stage", "await",  "describe",
                                   "upload", "seed",  "barrier"};
    for (const UnitKind& unit : unit_kinds()) {
      for (const auto& opcode : unit.instructions.opcodes) known.push_back(opcode.mnemonic);
    }
    line.fail_unknown(column, "statement of a round", word, known);
  }
  if (!target_) line.fail(column, "a `kick` must say which node this is for");
  const InstructionSet& set = instruction_set(kind());
  if (opcode_in(set) == nullptr)
    line.fail(column, fmt::format("{} cannot take this",
                                  node_text(machine_.map_of(round_.mesh), target_->nodes.front())));
  add(read_flit(line, set, *opcode_in(set), target_->header), line, line.line());
}

void RoundBuilder::add(Artifact::Slot slot, const Reader& line, int source) {
  slot.line = source;
  round_.slots.push_back(slot);
  if (!target_->kicks) return;
  if (std::ssize(round_.slots) > kStagingSlots)
    line.fail(0, fmt::format("a round has {} staging slots, and they are full: start another",
                             kStagingSlots));
  const auto command = decode<VectorCommand>(slot.payload);
  for (Step& step : std::span(round_.steps).last(target_->nodes.size())) {
    Kick& kick = std::get<Kick>(step);
    ++kick.count;
    ++owed(kick.node);
    if (command.op == CommandOp::kDesc)
      descriptors_[{round_.mesh, kick.node, command.ad, command.fld}] = command.value;
  }
}

void RoundBuilder::drop_target() {
  if (target_ && target_->kicks && std::get<Kick>(round_.steps.back()).count == 0)
    round_.steps.resize(round_.steps.size() - target_->nodes.size());
  target_.reset();
}

void RoundBuilder::add_step(const Step& step) {
  drop_target();
  round_.steps.push_back(step);
}

int& RoundBuilder::owed(NodeId node) {
  const auto found = std::ranges::find(owed_, node, &std::pair<NodeId, int>::first);
  return (found != owed_.end() ? *found : owed_.emplace_back(node, 0)).second;
}

std::vector<NodeId> RoundBuilder::nodes_of(const Value& value) const {
  if (value.shared<Tuple>() && value.tuple().empty()) throw InputError("this list has no node");
  if (!value.shared<Tuple>() || !value.tuple().front().shared<Tuple>()) return {value.node()};
  std::vector<NodeId> nodes;
  for (const Value& item : value.tuple()) {
    const NodeId node = item.node();
    if (std::ranges::count(nodes, node) != 0) throw InputError("this list has a node twice");
    nodes.push_back(node);
    if (kind_at(node) != kind_at(nodes.front()))
      throw InputError("these nodes are not all of one kind");
  }
  return nodes;
}

NodeKind RoundBuilder::kind_at(NodeId node) const {
  const MeshMap& map = machine_.map_of(round_.mesh);
  return map.kind(exit_node(map, node));
}

void RoundBuilder::require_core(const Reader& line) const {
  if (!target_ || !is_unit(kind()) || !unit_kind(kind()).runs_kernels)
    line.fail(0, "this must follow the `kick` of a vector core");
}

Artifact RoundBuilder::finish() && {
  std::vector<Step>& steps = round_.steps;
  drop_target();
  if (exact_) return std::move(round_);
  if (steps.empty() || !std::holds_alternative<Seed>(steps.front()))
    steps.insert(steps.begin(), Seed{kUsualCredit});
  for (const auto& [node, count] : owed_) {
    if (count != 0) steps.emplace_back(checked_await(node, count));
  }
  return std::move(round_);
}

}  // namespace ktsim::assembly
