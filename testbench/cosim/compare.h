// Holds a flit log from an RTL simulation against the model.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "testbench/cosim/drift.h"
#include "testbench/input/capture.h"

namespace ktsim {

/// The first flit that is wrong or missing.
struct Divergence {
  NodeId node;
  std::int64_t cycle = 0;  ///< As the log writes it.
  std::string message;
};

struct Comparison {
  std::int64_t flits = 0;         ///< That were right.
  std::int64_t headers_only = 0;  ///< Those of them whose payload the log lacks.
  std::size_t rounds = 0;
  std::set<NodeId> missing;  ///< The units that have work, and no line in the log.
  bool hangs = false;        ///< The log ends where the model's run hangs too.
  std::optional<Divergence> divergence;
  Drift drift;  ///< Only measured if nothing diverges.
};

/// Throws `InputError` if the log is malformed, cut short or of another program.
Comparison compare_log(const Capture& capture, const std::filesystem::path& log);

}  // namespace ktsim
