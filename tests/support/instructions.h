// The generator's short ways to write instructions, for the tests.
#pragma once

#include "testbench/gen/instructions.h"

namespace ktsim::test {

using gen::alu;
using gen::drain;
using gen::drain_to_node;
using gen::fill;
using gen::gemm;
using gen::Kernel;
using gen::kVbar;
using gen::kVhalt;
using gen::run_from;
using gen::vdrain;
using gen::vfill;
using gen::vld;
using gen::vsetmode;
using gen::vst;

}  // namespace ktsim::test
