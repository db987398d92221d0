// What a model in lockstep has found out about the design beside it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/base/cycle.h"

namespace ktsim {

/// An instruction or a kernel's word that had a part in a wrong value. What is not known is empty.
struct Suspect {
  std::string instruction;
  std::optional<int> pc{};
  std::string line{};  ///< As in `kernel.kasm:12`.
  int pass = 0;        ///< Of its loop, from 1.
  /// An element that it writes, as in `V3[17]`, and the model's value for that.
  std::string element{};
  std::optional<std::uint32_t> bits{};
  double value = 0;
};

struct Mismatch {
  std::string message;
  Cycle cycle = kNever;
  /// Wrong data in a flit has one only if the design retires its writes.
  std::optional<Suspect> guilty{};
  std::vector<Suspect> makers{};  ///< Of the bad element, the latest first.
};

struct LockstepTally {
  std::int64_t flits = 0;   ///< That the design has sent, and that were compared.
  std::int64_t writes = 0;  ///< Likewise, at its retirement interface.
  std::optional<Mismatch> mismatch{};
};

}  // namespace ktsim
