// How often the generator makes each of its choices.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "isa/vector/opcodes.h"

namespace ktsim::gen {

/// Each is a kind of snippet in a kernel, but for the last three.
enum class Choice : std::uint8_t {
  kAlu,
  kCompare,
  kChain,
  kReduction,
  kMove,
  kLoadStore,
  kScalar,
  kLength,
  kLongLoop,
  kDependency,
  kRounding,
  kLoop,          ///< That a snippet is repeated a few times.
  kTransfer,      ///< That a kernel starts with a long or far-flung transfer.
  kLargeProduct,  ///< That a product has one long side.
};

/// A snippet or an opcode competes with the others of its kind, and the last three choices with
/// this for not being made.
inline constexpr int kWeightAgainst = 40;
inline constexpr int kHeaviest = 10'000;

class Weights {
 public:
  static std::string_view name_of(Choice choice);

  [[nodiscard]] int operator[](Choice choice) const { return of(name_of(choice)); }
  [[nodiscard]] int operator[](VectorOp op) const { return of(opcode_row(op).mnemonic); }
  /// Zero for a name that has no weight.
  [[nodiscard]] int of(std::string_view name) const;

  /// `NAME=N`. Throws `InputError`.
  void set(std::string_view assignment);
  void set(std::string_view name, int weight) { changed_[std::string(name)] = weight; }
  /// What `--weight` would take. Empty if all are the defaults.
  [[nodiscard]] std::string text() const;

 private:
  std::map<std::string, int, std::less<>> changed_;
};

}  // namespace ktsim::gen
