// What a user can ask of the generator.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/machine/machine.h"
#include "isa/vector/instruction.h"
#include "testbench/gen/weights.h"

namespace ktsim::gen {

enum class Units : std::uint8_t { kAll, kClusters, kCores };

inline constexpr int kMostRounds = 1000;
/// It leaves room in instruction memory for the last snippet, the loads and the stores.
inline constexpr int kLongestArithmetic = 400;

struct Options {
  std::uint64_t seed = 1;
  Machine machine{};
  int rounds = 3;     ///< How often each unit gets work. Uploading kernels takes more rounds.
  int length = 32;    ///< A kernel has from half this many random words to a few more than it.
  int passes = 1023;  ///< The most of one loop.
  Weights weights{};
  Units units = Units::kAll;
  /// Those of the kernels, besides the six that move data in and out and halt. None means all.
  std::vector<VectorOp> opcodes{};
  bool plain = false;   ///< No chains, predicates, fp32 or transfers between units.
  bool faults = false;  ///< First provoke each fault that the other options leave within reach.
  /// For testing the hazard checks: barriers, awaits, bank alternation and pipeline drains are left
  /// out at random, and units share memory. Most such programs still end.
  bool reckless = false;

  [[nodiscard]] bool allows(VectorOp op) const;
  [[nodiscard]] std::vector<VectorOp> allowed(bool (*wanted)(const VectorOpcode&) = nullptr) const;
  [[nodiscard]] std::vector<VectorOp> compares() const {
    return allowed([](const VectorOpcode& row) { return is_compare(row.lane_op); });
  }
  /// It writes for no other kind of unit.
  [[nodiscard]] bool is_cluster(NodeId node) const;
  [[nodiscard]] bool is_core(NodeId node) const;
  /// The units that get work, in reading order.
  [[nodiscard]] std::vector<NodeId> nodes() const;
};

/// Throws `InputError` for an unknown mnemonic. Letter case does not matter.
VectorOp find_opcode(std::string_view name);

/// Throws `InputError` if the options contradict one another, or leave nothing to run.
void validate(const Options& options);

/// The flags of `ktsim gen` that give the same program on the same machine.
/// `--seed` comes first.
std::vector<std::string> flag_words(const Options& options);
std::string flags_text(const Options& options);

}  // namespace ktsim::gen
