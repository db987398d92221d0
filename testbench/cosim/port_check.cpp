// Watches the handshake, numbers the instructions, and words what `UnitCheck` finds.
#include "testbench/cosim/port_check.h"

#include <fmt/format.h>

#include <utility>

#include "isa/base/error.h"
#include "isa/machine/instruction_text.h"
#include "isa/machine/unit_kind.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::string_view kDesign = "design";

NodeId checked_unit(const MeshMap& map, NodeId node) {
  if (std::ranges::find(map.units(), node) != map.units().end()) return node;
  std::string units;
  for (const NodeId unit : map.units()) units += (units.empty() ? "" : ", ") + node_text(map, unit);
  throw InputError(fmt::format("the mesh has no unit at {}. It has: {}", to_string(node), units));
}

}  // namespace

NodeId lone_node(const Machine& machine, NodeId node) {
  if (machine.unit_crossings) {
    throw InputError(
        "a lone unit has no `unit_crossings`: turn the key off, and watch the port behind them");
  }
  return checked_unit(machine.map, node);
}

PortCheck::PortCheck(const Context& context, NodeId node)
    : context_(context), node_(checked_unit(context.machine().map, node)) {
  if (unit_kind(context.machine().map.kind(node)).is_token) {
    effects_.emplace(context, node);
  } else {
    unit_.emplace(context, node);
  }
}

PortCheck::Failure PortCheck::clock(const PortPins& pins, Cycle cycle) {
  const LinkPins& out = pins.out;
  const std::optional<Flit> held = std::exchange(held_, std::nullopt);
  if (out.valid && out.busy) held_ = out.flit;
  if (Failure failure = advance(cycle)) return failure;
  if (pins.in.moves()) received(pins.in.flit, cycle);
  if (held && !(out.valid && out.flit == *held)) return withdrew(*held, out, cycle);
  return out.moves() ? sent(out.flit, cycle) : std::nullopt;
}

PortCheck::Failure PortCheck::withdrew(const Flit& flit, const LinkPins& instead, Cycle cycle) {
  const Origin origin = origin_of(flit, cycle);
  return fail(
      fmt::format("breaks the handshake at cycle {}", cycle.count), cycle,
      {origin,
       fmt::format("a flit must stay until a cycle without busy\nbefore   {}\nnow      {}",
                   to_string(flit), instead.valid ? to_string(instead.flit) : "valid is low"),
       origin});
}

void PortCheck::received(Flit flit, Cycle cycle) {
  if (flit.header.type == FlitType::kInstruction) {
    // Outside a mesh nothing has numbered it.
    const std::uint32_t last = instructions_.empty() ? 0 : instructions_.rbegin()->first;
    if (flit.origin.instruction == 0) flit.origin = {.instruction = last + 1, .node = node_};
    instructions_.try_emplace(flit.origin.instruction,
                              Instruction{instructions_.size(), flit.payload});
  }
  if (unit_) unit_->received(flit, cycle);
  if (effects_) effects_->received(flit, cycle);
}

Origin PortCheck::origin_of(const Flit& flit, Cycle cycle) {
  if (unit_) return unit_->origin_of(flit, cycle);
  return effects_ ? effects_->origin_of(flit) : Origin{};
}

PortCheck::Failure PortCheck::sent(const Flit& flit, Cycle cycle) {
  std::optional<Difference> difference;
  if (unit_) {
    auto verdict = unit_->sent({flit, true, kDesign}, cycle);
    if (auto* found = std::get_if<Difference>(&verdict)) difference = std::move(*found);
  }
  if (effects_) difference = effects_->sent({flit, true, kDesign}, cycle);
  if (unit_ || EffectCheck::compares(flit)) ++tally_.flits;
  return fail_if(difference, "sends a wrong flit", cycle);
}

PortCheck::Failure PortCheck::retired(const RetiredWrite& write, Cycle cycle) {
  if (!unit_) return std::nullopt;
  unit_->writes().retired(write, cycle);
  return advance(cycle);
}

PortCheck::Failure PortCheck::advance(Cycle cycle) {
  return unit_ ? fail_if(unit_->advance(cycle), {}, cycle) : std::nullopt;
}

PortCheck::Failure PortCheck::overdue(Cycle cycle) {
  const std::optional<Flit> owed = unit_      ? unit_->owed(cycle)
                                   : effects_ ? effects_->owed()
                                              : std::nullopt;
  if (!owed) return std::nullopt;
  const Origin origin = owed->origin.instruction == 0 && unit_ ? unit_->running() : owed->origin;
  return fail(is_known(cycle)
                  ? fmt::format("has not sent a flit that was due by cycle {}", cycle.count)
                  : "has never sent a flit",
              cycle, {origin, "model    " + to_string(*owed), origin});
}

PortCheck::Failure PortCheck::finish() {
  if (Failure failure = overdue(kNever); failure || !unit_) return failure;
  if (Failure failure = fail_if(unit_->wrong_write(kNever), {}, kNever)) return failure;
  const std::optional<Difference> missing = unit_->writes().missing();
  return missing ? fail("has never made a write", kNever, *missing) : std::nullopt;
}

void PortCheck::run_out() {
  if (unit_) unit_->run_out();
}

PortCheck::Failure PortCheck::fail_if(const std::optional<Difference>& difference,
                                      std::string_view what, Cycle cycle) {
  if (unit_) tally_.writes = unit_->writes().compared();
  if (!difference) return std::nullopt;
  if (is_known(difference->written)) {
    what = "makes a wrong write";
    cycle = difference->written;
  }
  return fail(fmt::format("{} at cycle {}", what, cycle.count), cycle, *difference);
}

std::string PortCheck::text_of(const Origin& origin) const {
  const auto found = instructions_.find(origin.instruction);
  if (found == instructions_.end()) return {};
  return fmt::format(
      "its instruction {}: {}{}\n", found->second.number,
      culprit_text(context_.machine().map.kind(node_), found->second.payload, origin),
      context_.sources().note(origin));
}

PortCheck::Failure PortCheck::fail(const std::string& what, Cycle cycle,
                                   const Difference& difference) {
  const MeshMap& map = context_.machine().map;
  const Origin origin = difference.guilty.value_or(difference.origin);
  Mismatch mismatch{fmt::format("{} {}\n  {}", node_text(map, node_), what,
                                trim(indented(text_of(origin) + difference.text))),
                    cycle, std::nullopt, difference.makers};
  if (difference.guilty && instructions_.contains(origin.instruction)) {
    const bool is_word = origin.step != 0;
    Suspect& guilty = mismatch.guilty.emplace(Suspect{
        is_word ? to_string(VectorInstruction::unpack(origin.word))
                : instruction_text(map.kind(node_), instructions_.at(origin.instruction).payload),
        is_word ? std::optional<int>(origin.pc) : std::nullopt, context_.sources().place(origin)});
    const std::vector<Suspect>& makers = mismatch.makers;
    if (!makers.empty() && makers[0].instruction == guilty.instruction && makers[0].pc == guilty.pc)
      guilty = makers[0];
  }
  if (!tally_.mismatch) tally_.mismatch = mismatch;
  return mismatch.message;
}

}  // namespace ktsim
