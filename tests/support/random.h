// The generator's seeded choices, for the tests.
#pragma once

#include "testbench/io/random.h"

namespace ktsim::test {

using gen::Random;

/// The sanitizers slow a test tenfold, and a few seeds take most of the paths that they watch.
constexpr std::uint64_t seeds_of(std::uint64_t all) {
#ifdef KTSIM_SANITIZE
  return (all + 5) / 6;
#else
  return all;
#endif
}

}  // namespace ktsim::test
