// The weights' names and defaults.
#include "testbench/gen/weights.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "testbench/io/text.h"

namespace ktsim::gen {
namespace {

/// In the order of `Choice`.
constexpr auto kChoices = std::to_array<std::pair<std::string_view, int>>({{"alu", 50},
                                                                           {"compare", 20},
                                                                           {"chain", 10},
                                                                           {"reduction", 10},
                                                                           {"move", 10},
                                                                           {"load-store", 10},
                                                                           {"scalar", 10},
                                                                           {"length", 10},
                                                                           {"long-loop", 8},
                                                                           {"dependency", 10},
                                                                           {"rounding", 10},
                                                                           {"loop", 10},
                                                                           {"transfer", 30},
                                                                           {"large-product", 8}});

const std::map<std::string, int, std::less<>>& default_weights() {
  static const auto kAll = [] {
    std::map<std::string, int, std::less<>> all(kChoices.begin(), kChoices.end());
    // Logarithms, roots and their like are rare, since their NaNs would hide all else.
    constexpr std::array kRare{LaneOp::kExp2, LaneOp::kLog2, LaneOp::kInv, LaneOp::kRsqrt};
    for (const VectorOpcode& row : kVectorOpcodes) {
      const bool is_alu = row.op_class == OpClass::kAlu;
      if (is_alu || row.op_class == OpClass::kMove)
        all.emplace(row.mnemonic, is_alu && std::ranges::count(kRare, row.lane_op) != 0 ? 4 : 10);
    }
    return all;
  }();
  return kAll;
}

}  // namespace

std::string_view Weights::name_of(Choice choice) {
  return kChoices[static_cast<std::size_t>(choice)].first;
}

int Weights::of(std::string_view name) const {
  for (const auto* weights : {&changed_, &default_weights()}) {
    if (const auto found = weights->find(name); found != weights->end()) return found->second;
  }
  return 0;
}

void Weights::set(std::string_view assignment) {
  const std::size_t equals = std::min(assignment.find('='), assignment.size());
  const auto weight =
      to_number<int>(trim(assignment.substr(std::min(equals + 1, assignment.size()))));
  if (!weight || *weight < 0 || *weight > kHeaviest) {
    throw InputError(fmt::format("--weight: {} is not NAME=N, with N from 0 to {}",
                                 excerpt(assignment), kHeaviest));
  }
  const std::string_view name = trim(assignment.substr(0, equals));
  std::vector<std::string_view> names;
  for (const auto& known : default_weights()) {
    if (same_name(name, names.emplace_back(known.first))) return set(known.first, *weight);
  }
  throw InputError(
      fmt::format("--weight: {} is none of {}", excerpt(name), fmt::join(names, ", ")));
}

std::string Weights::text() const {
  std::vector<std::string> items;
  for (const auto& [name, weight] : changed_) {
    if (weight != Weights().of(name)) items.push_back(fmt::format("{}={}", name, weight));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

}  // namespace ktsim::gen
