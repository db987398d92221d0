// The instruction sets that the tuned datapaths are compiled for, and a datapath on each.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "isa/numerics/arithmetic.h"
#include "isa/numerics/word_layout.h"

namespace ktsim::numerics {

enum class SimdTarget : std::uint8_t { kAvx512Vnni, kAvx512, kAvx2, kSse4, kNeon };

std::string_view target_name(SimdTarget target);

/// The targets that this build has and this processor can run, best first. There may be none.
std::vector<SimdTarget> supported_targets();
std::optional<SimdTarget> best_target();

/// The `rtl` profile. `target` is one of `supported_targets()`.
std::unique_ptr<MatrixArithmetic> make_tuned_matrix(SimdTarget target, const Errata& errata);
std::unique_ptr<LaneArithmetic> make_tuned_lanes(SimdTarget target, const Errata& errata);
EntryCodec tuned_codec(SimdTarget target);

}  // namespace ktsim::numerics
