// One switch for each place where the RTL departs from its own documentation.
#pragma once

#include "isa/numerics/errata.h"

namespace ktsim {

/// True means that the machine has the erratum, as the RTL does. Each member is named for its
/// hazard id, if a check reports it. Turning off one that comes from a missing interlock inserts
/// the stall.
struct Errata {
  bool any_all_stale_select = true;
  bool chain_operands_replaced = true;
  bool completion_before_data = true;
  bool d4_scoreboard_wraps = true;
  bool exp2_wraps = true;
  bool expsum_stale_mask = true;
  bool fill_done_early = true;
  bool fp16_convert_lags = true;
  bool fp32_store_drops_low_half = true;
  bool gather_index_lags = true;
  bool multiply_tie_rounds_away = true;
  bool predicate_not_ready = true;
  bool pump_odd_nk = true;
  bool pump_zero_block = true;
  /// Off, since KohakuTPU's compiler has come to rely on the predicate.
  bool shuffle_not_predicated = false;

  static constexpr Errata none() {
    return {false, false, false, false, false, false, false, false,
            false, false, false, false, false, false, false};
  }

  constexpr operator ArithmeticErrata() const {
    return {exp2_wraps, multiply_tie_rounds_away, pump_zero_block};
  }

  friend constexpr bool operator==(const Errata&, const Errata&) = default;
};

}  // namespace ktsim
