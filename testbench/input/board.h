// Takes what a machine can use from KohakuTPU's two kinds of board file.
#pragma once

#include <string>
#include <vector>

#include "isa/machine/machine.h"
#include "testbench/io/json.h"

namespace ktsim {

bool is_board(const JsonValue& json);
/// Throws `InputError` for the board of a card that ktsim does not model.
void refuse_later_board(const JsonValue& board);

/// A board that lists its units gives the map. A multimesh board lists none, and gives its clocks.
/// Returns a line for each thing that the user might expect from the file and does not get.
std::vector<std::string> apply_board(Machine& machine, const JsonValue& board);
/// Throws `InputError` if a `multimesh` board is that of a card with other meshes.
void refuse_other_card(const Machine& machine, const JsonValue& board);

}  // namespace ktsim
