// Watches the handshake, numbers the instructions, and words what `UnitCheck` finds.
#include "testbench/cosim/port_check.h"

#include <fmt/format.h>

#include <utility>

#include "isa/base/error.h"
#include "isa/machine/instruction_text.h"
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

PortCheck::PortCheck(const Context& context, NodeId node)
    : map_(context.machine().map), node_(checked_unit(map_, node)), unit_(context, node) {}

PortCheck::Mismatch PortCheck::clock(const PortPins& pins, Cycle cycle) {
  const LinkPins& out = pins.out;
  const std::optional<Flit> held = std::exchange(held_, std::nullopt);
  if (out.valid && out.busy) held_ = out.flit;
  if (pins.in.moves()) received(pins.in.flit, cycle);
  if (held && !(out.valid && out.flit == *held)) {
    std::string text =
        fmt::format("a flit must stay until a cycle without busy\nbefore   {}\n", to_string(*held));
    text += out.valid ? "now      " + to_string(out.flit) : "now      valid is low";
    return message(fmt::format("breaks the handshake at cycle {}", cycle.count), {{}, text});
  }
  return out.moves() ? sent(out.flit, cycle) : std::nullopt;
}

void PortCheck::received(Flit flit, Cycle cycle) {
  flit.origin = {};
  if (flit.header.type == FlitType::kInstruction) {
    instructions_.push_back(flit.payload);
    flit.origin = {.instruction = static_cast<std::uint32_t>(instructions_.size()), .node = node_};
  }
  unit_.received(flit, cycle);
}

PortCheck::Mismatch PortCheck::sent(const Flit& flit, Cycle cycle) {
  const auto verdict = unit_.sent({flit, true, kDesign}, cycle);
  const auto* difference = std::get_if<Difference>(&verdict);
  if (difference == nullptr) return std::nullopt;
  return message(fmt::format("sends a wrong flit at cycle {}", cycle.count), *difference);
}

PortCheck::Mismatch PortCheck::overdue(Cycle cycle) {
  const std::optional<Flit> owed = unit_.owed(cycle);
  if (!owed) return std::nullopt;
  return message(is_known(cycle)
                     ? fmt::format("has not sent a flit that was due by cycle {}", cycle.count)
                     : "has never sent a flit",
                 {owed->origin, "model    " + to_string(*owed)});
}

std::string PortCheck::message(std::string_view what, const Difference& difference) const {
  std::string text = difference.text;
  if (const std::uint32_t number = difference.origin.instruction; number != 0) {
    text = fmt::format("its instruction {}: {}\n{}", number - 1,
                       culprit_text(map_.kind(node_), instructions_[number - 1], difference.origin),
                       text);
  }
  return fmt::format("{} {}\n  {}", node_text(map_, node_), what, trim(indented(text)));
}

}  // namespace ktsim
