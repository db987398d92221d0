// Those of a machine's errata that lie in the arithmetic.
#pragma once

namespace ktsim {

/// A machine's `Errata` converts to it.
struct ArithmeticErrata {
  bool exp2_wraps = true;
  bool multiply_tie_rounds_away = true;
  bool pump_zero_block = true;
};

}  // namespace ktsim
