// Asks the generator for a short program.
#include "tests/support/random_program.h"

#include "testbench/gen/generate.h"
#include "testbench/gen/program.h"

namespace ktsim::test {

Capture random_program(std::uint64_t seed, Care care, std::string_view map) {
  if (map.empty()) map = kRandomMeshes[seed % kRandomMeshes.size()];
  const Machine machine = gen::Program(map).machine();
  // Long transfers and products would take most of the time of each test.
  gen::Weights weights;
  weights.set("transfer", 4);
  weights.set("large-product", 1);
  return gen::generate({.seed = seed,
                        .machine = machine,
                        .rounds = machine.map.units().size() > 2 ? 2 : 3,
                        .passes = 20,
                        .weights = weights,
                        .reckless = care == Care::kReckless})
      .capture;
}

}  // namespace ktsim::test
