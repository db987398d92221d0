// Comparisons, and choices between two values.
#include "isa/ptx/instructions/float_rules.h"

namespace ktsim::ptx {
namespace {

constexpr std::string_view kPlainTypes = "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64";
constexpr std::string_view kHalfTypes = "f16 f16x2 bf16 bf16x2";

/// Exactly one of these holds between two values, so a comparison is a set of them.
enum Relation : std::uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };
constexpr int kOrdered = kLess | kEqual | kGreater;

int take_relations(Decoder& decoder, Type type) {
  static constexpr std::array<int, 6> kSets{kEqual,         kLess | kGreater, kLess,
                                            kLess | kEqual, kGreater,         kGreater | kEqual};
  if (type.kind == Type::Kind::kBits) return kSets[decoder.require_one_of({"eq", "ne"})];
  if (type.is_float()) {
    if (const auto index = decoder.take_one_of({"equ", "neu", "ltu", "leu", "gtu", "geu"}))
      return kSets[*index] | kUnordered;
    if (decoder.take("num")) return kOrdered;
    if (decoder.take("nan")) return kUnordered;
  } else if (!type.is_signed()) {
    if (const auto index = decoder.take_one_of({"lo", "ls", "hi", "hs"})) return kSets[*index + 2];
  }
  return kSets[decoder.require_one_of({"eq", "ne", "lt", "le", "gt", "ge"})];
}

template <class Key>
Relation relate(Key a, Key b) {
  return static_cast<Relation>(1 << (int{a >= b} + int{a > b}));
}

/// What `set` and `setp` share: `a CmpOp b`, and then `BoolOp c`.
class Comparison {
 public:
  Comparison(Decoder& decoder, Type type)
      : type_(type),
        relations_(take_relations(decoder, type)),
        rules_{format_of(type), take_flush(decoder, type)},
        a_(decoder.source(1, type)),
        b_(decoder.source(2, type)),
        operator_(decoder.take_one_of({"and", "or", "xor"})),
        c_(operator_ ? decoder.condition(3) : Condition{}) {}

  /// The lanes in which it holds for this element.
  LaneSet compare(Warp& warp, int element) const {
    const Lanes& left = warp[a_];
    const Lanes& right = warp[b_];
    LaneSet lanes = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const Bits a = left[lane] >> (element * type_.bits);
      const Bits b = right[lane] >> (element * type_.bits);
      const Relation relation = !type_.is_float() ? relate(order_of(type_, a), order_of(type_, b))
                                : rules_.format.is_nan(a) || rules_.format.is_nan(b)
                                    ? kUnordered
                                    : relate(rules_.order(a), rules_.order(b));
      lanes |= LaneSet{(relation & relations_) != 0} << lane;
    }
    return lanes;
  }

  LaneSet combine(Warp& warp, LaneSet lanes) const {
    if (!operator_) return lanes;
    const LaneSet c = warp.holds(c_);
    return std::array{lanes & c, lanes | c, lanes ^ c}[*operator_];
  }

 private:
  Type type_;
  int relations_;
  FloatRules rules_;
  Row a_;
  Row b_;
  std::optional<int> operator_;
  Condition c_;
};

void write_predicate(Warp& warp, Row target, LaneSet lanes) {
  Lanes& values = warp[target];
  for_each_lane(warp.active(), [&](int lane) { values[lane] = lanes >> lane & 1; });
}

/// The `q` of `p|q` has the opposite comparison, or that of a pair's high element.
Action set_predicate(Decoder& decoder, Type type) {
  const Comparison comparison(decoder, type);
  const Row p = decoder.target(0);
  const std::optional<Row> q = decoder.second_target(0);
  if (is_among(type, kHalfTypes) && q.has_value() != (type.count == 2))
    decoder.fail("this sets one predicate for each element");
  return [=](Warp& warp) {
    const LaneSet first = comparison.compare(warp, 0);
    // Either target may be `c` as well.
    const LaneSet combined = comparison.combine(warp, first);
    if (q) {
      const LaneSet second = type.count == 2 ? comparison.compare(warp, 1) : ~first;
      write_predicate(warp, *q, comparison.combine(warp, second));
    }
    write_predicate(warp, p, combined);
  };
}

bool can_set(Type result, Type type) {
  if (type.count == 2) return result == type || is_among(result, "u32 s32");
  if (type == kF16) return is_among(result, "u16 s16 u32 s32 f16 bf16");
  if (type.kind == Type::Kind::kBfloat) return is_among(result, "u16 s16 u32 s32 bf16");
  return is_among(type, kPlainTypes) && is_among(result, "u32 s32 f32 f16 bf16");
}

Action set(Decoder& decoder, Type result) {
  const Type type = decoder.type();
  if (!can_set(result, type) || (type.count == 2 && !is_among(type, kHalfTypes)))
    decoder.fail("these types do not go together");
  const Comparison comparison(decoder, type);
  const Row target = decoder.target(0);
  const Bits yes = result.is_float() ? format_of(result).one() : low_bits(32 / type.count);
  return [=](Warp& warp) {
    const LaneSet low = comparison.combine(warp, comparison.compare(warp, 0));
    const LaneSet high =
        type.count == 2 ? comparison.combine(warp, comparison.compare(warp, 1)) : 0;
    for_each_lane(warp.active(), [&](int lane) {
      warp[target][lane] = (low >> lane & 1) * yes | (high >> lane & 1) * yes << 16;
    });
  };
}

Action select(Decoder& decoder, Type type) {
  const Condition c = decoder.condition(3);
  Row first = decoder.source(1, type);
  Row second = decoder.source(2, type);
  if (c.negated) std::swap(first, second);
  decoder.statement().reads = {first, second, c.row};
  return lanewise([](Bits a, Bits b, Bits p) { return p % 2 != 0 ? a : b; }, decoder.target(0),
                  first, second, c.row);
}

/// `a` if `c >= 0`.
Action select_by_sign(Decoder& decoder, Type type) {
  const Type tested = type_among(decoder, "s32 f32");
  const FloatRules rules{numerics::kBinary32, take_flush(decoder, tested)};
  return lanewise(
      [=](Bits a, Bits b, Bits c) {
        if (tested.is_signed()) return value_of(tested, c) >= 0 ? a : b;
        return !rules.format.is_nan(c) && rules.order(c) >= 0 ? a : b;
      },
      decoder.target(0), decoder.source(1, type), decoder.source(2, type),
      decoder.source(3, tested));
}

/// The ISA counts zeros as normal.
Action classify(Decoder& decoder, Type type) {
  const int test =
      decoder.require_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  return unary(decoder, type, [=, format = format_of(type)](Bits a) {
    const Bits magnitude = format.magnitude(a);
    const bool finite = magnitude < format.infinity();
    const bool subnormal = magnitude != 0 && magnitude < format.least_normal();
    return Bits{std::array{finite, magnitude == format.infinity(), !format.is_nan(a),
                           format.is_nan(a), finite && !subnormal, subnormal}[test]};
  });
}

constexpr auto kComparisonForms = std::to_array<Form>({
    {"setp", kPlainTypes, set_predicate},
    {"setp", kHalfTypes, set_predicate},
    {"set", "u16 s16 u32 s32 f32", set},
    {"set", kHalfTypes, set},
    {"selp", kPlainTypes, select},
    {"slct", kPlainTypes, select_by_sign},
    {"testp", "f32 f64", classify},
});

}  // namespace

Forms comparison_forms() { return kComparisonForms; }

}  // namespace ktsim::ptx
