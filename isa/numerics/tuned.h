// The datapaths in SIMD, on the target that Highway picks. Without one they are the plain forms.
#pragma once

#include <memory>

#include "isa/numerics/arithmetic.h"
#include "isa/numerics/word_layout.h"

namespace ktsim::numerics {

/// The `rtl` profile.
std::unique_ptr<MatrixArithmetic> make_tuned_matrix(const ArithmeticErrata& errata);
std::unique_ptr<LaneArithmetic> make_tuned_lanes(const ArithmeticErrata& errata);
EntryCodec tuned_codec();

}  // namespace ktsim::numerics
