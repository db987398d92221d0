// Tells the observers which lines of assembly a round's staging slots come from.
#pragma once

#include "isa/machine/context.h"
#include "testbench/input/capture.h"

namespace ktsim {

inline void stage_source_lines(const Context& context, const Artifact& round) {
  std::vector<int> lines(round.file.empty() ? 0 : round.slots.size());
  for (std::size_t slot = 0; slot < lines.size(); ++slot) lines[slot] = round.slots[slot].line;
  context.sources().stage(context.events(), round.file, std::move(lines));
}

}  // namespace ktsim
