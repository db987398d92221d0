// Which opcodes and units a set of options leaves, and which sets make no sense.
#include "testbench/gen/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "isa/base/error.h"
#include "testbench/io/text.h"

namespace ktsim::gen {
namespace {

using enum VectorOp;

template <class... Ops>
constexpr Forms forms_of(Ops... ops) {
  return (VectorInstruction::form_of(ops) | ...);
}

bool is_among(VectorOp op, Forms forms) { return (forms_of(op) & forms) != 0; }

/// No result could be seen without them.
constexpr Forms kAlways = forms_of(kFill, kBar, kLd, kSt, kDrain, kHalt);
constexpr Forms kCompares = forms_of(kCmpLt, kCmpGt, kCmpEq);
constexpr Forms kScalarUsers = forms_of(kRed, kBcast, kShuf, kSetVl, kLoop);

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
  need(forms_of(kRed), kSetMode, "to enter TREE mode");
}

}  // namespace

bool Options::allows(VectorOp op) const {
  if (plain && is_among(op, kCompares)) return false;
  return opcodes.empty() || is_among(op, kAlways) || std::ranges::count(opcodes, op) != 0;
}

std::vector<VectorOp> Options::allowed(bool (*wanted)(const VectorOpcode&)) const {
  std::vector<VectorOp> ops;
  for (std::size_t code = 0; code < kVectorOpcodes.size(); ++code) {
    const auto op = static_cast<VectorOp>(code);
    if (allows(op) && (wanted == nullptr || wanted(opcode_row(op)))) ops.push_back(op);
  }
  return ops;
}

std::vector<NodeId> Options::nodes() const {
  std::vector<NodeId> kept = machine.map.units();
  std::erase_if(kept, [&](NodeId node) {
    return !(is_cluster(node) && units != Units::kCores) &&
           !(is_core(node) && units != Units::kClusters);
  });
  return kept;
}

bool Options::is_cluster(NodeId node) const { return machine.map.kind(node) == NodeKind::kCluster; }

bool Options::is_core(NodeId node) const { return machine.map.kind(node) == NodeKind::kVectorCore; }

VectorOp find_opcode(std::string_view name) {
  const std::vector<VectorOp> all = Options{}.allowed();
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

std::vector<std::string> flag_words(const Options& options) {
  std::vector<std::string> words;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  };
  add("--seed", std::to_string(options.seed));
  add("--rounds", std::to_string(options.rounds));
  add("--length", std::to_string(options.length));
  if (options.passes != Options().passes) add("--passes", std::to_string(options.passes));
  if (options.units != Units::kAll)
    add("--units", options.units == Units::kClusters ? "cluster" : "vector");
  add("--opcodes", names_of(options.opcodes));
  add("--weight", options.weights.text());
  if (options.plain) words.emplace_back("--plain");
  if (options.faults) words.emplace_back("--faults");
  return words;
}

std::string flags_text(const Options& options) {
  return fmt::format("{}", fmt::join(flag_words(options), " "));
}

}  // namespace ktsim::gen
