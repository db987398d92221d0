// Which opcodes and units a set of options leaves, and which sets make no sense.
#include "testbench/gen/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/base/error.h"
#include "testbench/input/text.h"

namespace ktsim::gen {
namespace {

using enum VectorOp;

bool is_among(VectorOp op, Forms forms) { return (VectorInstruction::forms_of(op) & forms) != 0; }

/// No result could be seen without them.
constexpr Forms kAlways = VectorInstruction::forms_of(kFill, kBar, kLd, kSt, kDrain, kHalt);
constexpr Forms kCompares = VectorInstruction::forms_of(kCmpLt, kCmpGt, kCmpEq);
constexpr Forms kScalarUsers = VectorInstruction::forms_of(kRed, kBcast, kShuf, kSetVl, kLoop);

std::string names_of(const std::vector<VectorOp>& ops) {
  std::string text;
  for (const VectorOp op : ops) text += (text.empty() ? "" : ",") + to_string(op);
  return text;
}

void validate_opcode(const Options& options, VectorOp op) {
  const auto need = [&](Forms users, VectorOp other, std::string_view why) {
    if (!is_among(op, users) || options.allows(other)) return;
    throw InputError(
        fmt::format("--opcodes: {} needs {} too, {}", to_string(op), to_string(other), why));
  };
  if (!options.allows(op)) {
    throw InputError(
        fmt::format("--opcodes: {} writes a predicate, which --plain rules out", to_string(op)));
  }
  need(kScalarUsers, kSetI, "to set the scalar registers");
  need(kCompares, kSetMode, "to wait for its predicate");
  need(VectorInstruction::forms_of(kRed), kSetMode, "to enter TREE mode");
}

}  // namespace

bool Options::allows(VectorOp op) const {
  if (plain && is_among(op, kCompares)) return false;
  return opcodes.empty() || is_among(op, kAlways) || std::ranges::count(opcodes, op) != 0;
}

std::vector<VectorOp> Options::allowed(VectorOp first, VectorOp last) const {
  std::vector<VectorOp> ops;
  for (int code = static_cast<int>(first); code <= static_cast<int>(last); ++code) {
    if (const auto op = static_cast<VectorOp>(code); allows(op)) ops.push_back(op);
  }
  return ops;
}

std::vector<NodeId> Options::nodes() const {
  std::vector<NodeId> kept = machine.map.units();
  if (units == Units::kAll) return kept;
  const NodeKind kind = units == Units::kCluster ? NodeKind::kCluster : NodeKind::kVectorCore;
  std::erase_if(kept, [&](NodeId node) { return machine.map.kind(node) != kind; });
  return kept;
}

VectorOp find_opcode(std::string_view name) {
  const std::vector<VectorOp> all = Options{}.allowed(kMov, kHalt);
  for (const VectorOp op : all) {
    if (same_name(name, to_string(op))) return op;
  }
  throw InputError(fmt::format("--opcodes: {} is none of {}", excerpt(name), names_of(all)));
}

void validate(const Options& options) {
  for (const VectorOp op : options.opcodes) validate_opcode(options, op);
  if (options.nodes().empty()) {
    throw InputError("--units: the machine has no unit of that kind; choose another --machine");
  }
}

std::string flags_text(const Options& options) {
  std::string text = fmt::format("--seed {} --rounds {} --length {}", options.seed, options.rounds,
                                 options.length);
  if (options.units != Units::kAll) {
    text += options.units == Units::kCluster ? " --units cluster" : " --units vector";
  }
  if (!options.opcodes.empty()) text += " --opcodes " + names_of(options.allowed(kMov, kHalt));
  if (options.plain) text += " --plain";
  if (options.faults) text += " --faults";
  return text;
}

}  // namespace ktsim::gen
