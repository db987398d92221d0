// The definitions of what lanes do together, and of what reads and writes images.
#pragma once

#include "isa/ptx/instruction_table.h"

namespace ktsim::ptx {

// collectives.cpp
Action shuffle(Decoder& decoder);
Action vote(Decoder& decoder);
Action match(Decoder& decoder);
Action reduce_lanes(Decoder& decoder);
Action elect(Decoder& decoder);
Action active_mask(Decoder& decoder);

// matrix_moves.cpp
Action move_matrix(Decoder& decoder);
Action load_matrix(Decoder& decoder);
Action store_matrix(Decoder& decoder);
Action wmma_transfer(Decoder& decoder, Access::Kind kind);

// matrix_multiply.cpp
Action mma(Decoder& decoder);
Action wmma_multiply(Decoder& decoder);

// images.cpp
Action fetch_texture(Decoder& decoder);
Action load_surface(Decoder& decoder);
Action store_surface(Decoder& decoder);

}  // namespace ktsim::ptx
