// A SystemC unit beside the model whose place it takes.
#pragma once

#include "sc_models/seat.h"

namespace ktsim {

/// The same seat, with a model that gets each flit that the unit takes. The first flit of the
/// unit's that differs, or one that it still owes at the end, is a mismatch. No cycle is added.
Seat in_lockstep(const Seat& seat);

}  // namespace ktsim
