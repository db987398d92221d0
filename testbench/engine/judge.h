// Decides by values whether an erratum has spoilt what the host reads.
#pragma once

#include <span>

#include "testbench/engine/checker.h"
#include "testbench/engine/twin.h"

namespace ktsim {

using ReadMemory = std::function<void(Address, std::span<std::byte>)>;

/// Holds a read of mesh number `mesh` against the twin's, if any mesh's checker suspects an
/// erratum. Each element that differs by more than its last place is blamed on the errata that
/// reach it.
void judge_read(const ReadOp& read, const ReadMemory& read_memory, std::size_t mesh,
                std::span<Checker* const> checkers, Twin& twin);

}  // namespace ktsim
