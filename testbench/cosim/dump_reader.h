// Turns a simulator's value change dump into the events that waveforms follow.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/machine/context.h"

namespace ktsim {

/// It leaves out real numbers, and the clocks, which a sample a cycle cannot show.
class DumpReader {
 public:
  DumpReader(const Context& context, NodeId unit) : context_(context), unit_(unit) {}

  /// Whole lines, with one command or change on each. The dump's own times are not used.
  void read(std::string_view lines, Cycle cycle);

 private:
  void declare(std::string_view line);

  const Context& context_;
  NodeId unit_;
  std::vector<std::string> scopes_;
  std::unordered_map<std::string, std::size_t> signals_;  ///< By their short names.
};

}  // namespace ktsim
