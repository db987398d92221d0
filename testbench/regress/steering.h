// Turns the holes in coverage into weights for the next seeds.
#pragma once

#include "testbench/gen/coverage.h"
#include "testbench/gen/options.h"

namespace ktsim {

/// The options' weights, each raised by the share of holes among the bins that it feeds.
gen::Weights steered_weights(const gen::Options& options, const Coverage& coverage);

}  // namespace ktsim
