// Selects the operands that each operation feeds to the multiply-add.
#include "isa/numerics/alu.h"

#include "isa/base/error.h"
#include "isa/numerics/e8m15.h"
#include "isa/numerics/transcendentals.h"

namespace ktsim::numerics {

E8M15 alu_result(LaneOp op, E8M15 a, E8M15 b, E8M15 c, const ArithmeticErrata& errata) {
  const auto fma = [&](E8M15 x, E8M15 y, E8M15 z) { return fused_multiply_add(x, y, z, errata); };
  // Even a move is a multiply-add, so it turns every zero into +0 and every NaN into the same one.
  const auto pass = [&](E8M15 x) { return fma(x, kE8M15One, kE8M15Zero); };
  switch (op) {
    case LaneOp::kMov: return pass(a);
    case LaneOp::kNeg: return pass(negated(a));
    case LaneOp::kAbs: return pass(with_sign(false, a));
    case LaneOp::kAdd: return fma(a, kE8M15One, c);
    case LaneOp::kSub: return fma(a, kE8M15One, negated(c));
    case LaneOp::kMul: return fma(a, b, kE8M15Zero);
    case LaneOp::kFma: return fma(a, b, c);
    case LaneOp::kFnma: return fma(negated(a), b, c);
    case LaneOp::kMax:
    case LaneOp::kFoldMax: return pass(is_less(a, b) ? b : a);
    case LaneOp::kMin:
    case LaneOp::kFoldMin: return pass(is_less(b, a) ? b : a);
    case LaneOp::kSel: return pass(magnitude(c) != 0 ? a : b);
    case LaneOp::kCmpLt:
    case LaneOp::kCmpGt:
    case LaneOp::kCmpEq: return alu_predicate(op, a, b) ? kE8M15One : kE8M15Zero;
    case LaneOp::kExp2: return lane_exp2(a, errata);
    case LaneOp::kLog2: return lane_log2(a);
    case LaneOp::kInv: return lane_inv(a);
    case LaneOp::kRsqrt: return lane_rsqrt(a);
  }
  throw InternalError("a lane was given an operation that does not exist");
}

bool alu_predicate(LaneOp op, E8M15 a, E8M15 b) {
  switch (op) {
    case LaneOp::kCmpLt: return is_less(a, b);
    case LaneOp::kCmpGt: return is_less(b, a);
    case LaneOp::kCmpEq: return is_equal(a, b);
    default: return false;
  }
}

}  // namespace ktsim::numerics
