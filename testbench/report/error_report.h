// What traps and the float64 shadow have found. docs/debugging.md explains both.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/flit/flit.h"

namespace ktsim {

struct TrapReport {
  std::string kind;  ///< `nan`, `inf` or `saturation`.
  std::size_t round = 0;
  int mesh = 0;
  NodeId node;
  std::string instruction;
  std::string message;
};

/// Of consecutive rounds with the same names. An error is the root mean square of the differences
/// from float64, over that of the float64 values, in all that they write to memory.
struct KernelError {
  std::string kernel;
  std::string caller;
  std::vector<std::string> region;
  std::size_t round = 0;  ///< The first.
  std::int64_t elements = 0;
  double added = 0;       ///< Against float64 on the inputs that the hardware has given it.
  double so_far = 0;      ///< Against float64 from the host's inputs on.
  std::int64_t lost = 0;  ///< Elements of which only one of the two is a NaN or infinite.
};

struct RegionError {
  std::vector<std::string> region;
  double added = 0;   ///< The root of the sum of its kernels' squares.
  double so_far = 0;  ///< Its last kernel's.
};

struct ErrorJump {
  std::size_t kernel = 0;  ///< Its index.
  std::string cause;
  std::string message;
};

struct ShadowReport {
  std::vector<KernelError> kernels;
  std::vector<RegionError> regions;
  std::optional<ErrorJump> jump;
};

}  // namespace ktsim
