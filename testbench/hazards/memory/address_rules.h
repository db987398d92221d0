// The hazards of where an access of memory goes.
#pragma once

#include "testbench/hazards/findings.h"

namespace ktsim {

/// True for a word of the unit's own DRAM, where nothing needs a closer look.
bool is_plain_address(const Program& program, NodeId unit, Address word);

/// Reports an access of memory that is not aligned, or not within the fitted DRAM.
/// An L2 adapter serves only what is `verbatim`: neither quantised nor shared.
void check_address(const Program& program, Findings& findings, const Origin& origin, Cycle cycle,
                   Address first, std::uint64_t bytes, bool verbatim = true);

}  // namespace ktsim
