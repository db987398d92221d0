// The generator's seeded choices, for the tests.
#pragma once

#include "testbench/io/random.h"

namespace ktsim::test {

using gen::Random;

}  // namespace ktsim::test
