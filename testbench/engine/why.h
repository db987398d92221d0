// Why an element of a capture's memory is what it is.
#pragma once

#include "testbench/debug/lineage.h"
#include "testbench/run.h"

namespace ktsim {

struct Ancestry {
  Address element;
  int depth = 0;
  std::vector<Ancestor> ancestors;
  Report report;  ///< Of the run in program order, with no checks. It has the names.

  /// As in `vector core (1,0)` or `the host`.
  [[nodiscard]] std::string who(const Ancestor& ancestor) const;
  /// Its instruction, or for the host the addresses and their tensor.
  [[nodiscard]] std::string what(const Ancestor& ancestor) const;
  [[nodiscard]] std::string text() const;
};

/// `depth` is the most instructions to go back.
Ancestry trace_back(const Capture& capture, Address element, int depth, RunOptions options = {});

}  // namespace ktsim
