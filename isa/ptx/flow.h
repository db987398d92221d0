// The order in which the parts of a diverged warp take their turns.
#pragma once

#include "isa/ptx/kernel.h"

namespace ktsim::ptx {

/// Ranks the basic blocks so that every edge leads to a higher rank, but for those back to a loop's
/// head, and so that all of a loop comes before its exits. The lanes with the lowest rank run
/// first, so lanes that have parted meet where their paths do, however the text is laid out.
void rank_statements(std::vector<Statement>& statements);

}  // namespace ktsim::ptx
