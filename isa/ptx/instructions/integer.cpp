// Integer arithmetic.
#include "isa/ptx/instructions/float_rules.h"

namespace ktsim::ptx {
namespace {

constexpr std::string_view kCarryTypes = "u32 s32 u64 s64";
constexpr Type kS32{Type::Kind::kSigned, 32};

/// In the order of `.lo`, `.hi` and `.wide`.
enum class Part : std::uint8_t { kLow, kHigh, kWide };

Bits high_product(Type type, Bits a, Bits b) {
  const auto product = static_cast<__uint128_t>(value_of(type, a)) * value_of(type, b);
  return static_cast<Bits>(product >> type.bits);
}

/// A link of a carry chain: `d = term(a, b) + c`, or less `c`. `addc` and its kin take the carry
/// in, and `.cc` gives it out. A subtraction adds `~c` and a carry, so its flag is 1 for no borrow.
struct Link {
  bool takes = false;
  bool gives = false;

  Link(Decoder& decoder, Type type)
      : takes(decoder.opcode().ends_with('c')),
        gives(is_among(type, kCarryTypes) && decoder.take("cc")) {}
  [[nodiscard]] bool is_chained() const { return takes || gives; }

  Action action(Decoder& decoder, Type type, bool subtracts, Part part, Row a, Row b, Row c) const {
    const Row target = decoder.target(0);
    const Row carry = decoder.carry();
    return [=, *this](Warp& warp) {
      for_each_lane(warp.active(), [&](int lane) {
        const Bits term = part == Part::kHigh ? high_product(type, warp[a][lane], warp[b][lane])
                                              : warp[a][lane] * warp[b][lane];
        const Bits addend = subtracts ? ~warp[c][lane] : warp[c][lane];
        const Bits carried = takes ? warp[carry][lane] % 2 : Bits{subtracts};
        const __uint128_t result =
            __uint128_t{term & type.mask()} + (addend & type.mask()) + carried;
        warp[target][lane] = static_cast<Bits>(result);
        if (gives) warp[carry][lane] = static_cast<Bits>(result >> type.bits);
      });
    };
  }
};

Action add(Decoder& decoder, Type type) {
  const bool subtracts = decoder.opcode().starts_with("sub");
  if (const Link link(decoder, type); link.is_chained()) {
    return link.action(decoder, type, subtracts, Part::kLow, decoder.source(1, type),
                       decoder.constant(1), decoder.source(2, type));
  }
  if (type == kS32 && decoder.take("sat")) {
    return binary(decoder, type, [=](Bits a, Bits b) {
      return saturate(kS32, value_of(kS32, a) + (subtracts ? -1 : 1) * value_of(kS32, b));
    });
  }
  return subtracts ? binary(decoder, type, std::minus<Bits>())
                   : binary(decoder, type, std::plus<Bits>());
}

/// `mul` is a `mad` that adds 0.
Row addend(Decoder& decoder, Type type) {
  return decoder.opcode().starts_with("mad") ? decoder.source(3, type) : decoder.constant(0);
}

Action multiply(Decoder& decoder, Type type) {
  const auto part = static_cast<Part>(type.bits < 64 && decoder.opcode() != "madc"
                                          ? decoder.require_one_of({"lo", "hi", "wide"})
                                          : decoder.require_one_of({"lo", "hi"}));
  const bool adds = decoder.opcode() != "mul";
  const std::array rows{decoder.source(1, type), decoder.source(2, type), addend(decoder, type)};
  if (adds && part != Part::kWide) {
    if (const Link link(decoder, type); link.is_chained())
      return link.action(decoder, type, false, part, rows[0], rows[1], rows[2]);
  }
  const auto with = [&](auto compute) {
    return lanewise(compute, decoder.target(0), rows[0], rows[1], rows[2]);
  };
  if (part == Part::kLow) return with([](Bits a, Bits b, Bits c) { return a * b + c; });
  if (part == Part::kWide)
    return with([=](Bits a, Bits b, Bits c) { return type.extend(a) * type.extend(b) + c; });
  const bool saturates = adds && type == kS32 && decoder.take("sat");
  return with([=](Bits a, Bits b, Bits c) {
    const Bits high = high_product(type, a, b);
    return saturates ? saturate(kS32, value_of(kS32, high) + value_of(kS32, c)) : high + c;
  });
}

/// Its `.hi` is bits 47:16 of the product.
Action multiply24(Decoder& decoder, Type type) {
  const int shift = 16 * decoder.require_one_of({"lo", "hi"});
  const bool saturates =
      decoder.opcode() == "mad24" && shift != 0 && type == kS32 && decoder.take("sat");
  const Type factor{type.kind, 24};
  return lanewise(
      [=](Bits a, Bits b, Bits c) {
        const Bits part = factor.extend(a) * factor.extend(b) >> shift;
        return saturates ? saturate(kS32, value_of(kS32, part) + value_of(kS32, c)) : part + c;
      },
      decoder.target(0), decoder.source(1, type), decoder.source(2, type), addend(decoder, type));
}

/// The ISA leaves division by zero open. Here its quotient is 0, so its remainder is the dividend.
Action divide(Decoder& decoder, Type type) {
  const bool wants_remainder = decoder.opcode() == "rem";
  return binary(decoder, type, [=](Bits a, Bits b) {
    const __int128_t divisor = value_of(type, b);
    const auto quotient = static_cast<Bits>(divisor == 0 ? 0 : value_of(type, a) / divisor);
    return wants_remainder ? a - quotient * b : quotient;
  });
}

Action negate(Decoder& decoder, Type type) { return unary(decoder, type, std::negate<Bits>()); }

Action absolute(Decoder& decoder, Type type) {
  return unary(decoder, type, [=](Bits a) { return value_of(type, a) < 0 ? -a : a; });
}

Action extreme(Decoder& decoder, Type type) {
  const bool wants_least = decoder.opcode() == "min";
  return binary(decoder, type, [=](Bits a, Bits b) {
    return (order_of(type, a) < order_of(type, b)) == wants_least ? a : b;
  });
}

/// `add`, `min` and `max` on pairs, and the last two with `.relu`.
Action on_elements(Decoder& decoder, Type type) {
  const bool adds = decoder.opcode() == "add";
  const bool wants_least = decoder.opcode() == "min";
  const bool rectifies = !adds && type.is_signed() && decoder.take("relu");
  if (type.count == 1 && !rectifies) return extreme(decoder, type);
  return binary(
      decoder, type, elementwise(type, [=, element = Type{type.kind, type.bits}](Bits a, Bits b) {
        const Bits result = adds                                                           ? a + b
                            : (order_of(element, a) < order_of(element, b)) == wants_least ? a
                                                                                           : b;
        return rectifies && value_of(element, result) < 0 ? 0 : result & element.mask();
      }));
}

Action add_distance(Decoder& decoder, Type type) {
  return ternary(decoder, type, [=](Bits a, Bits b, Bits c) {
    return c + (order_of(type, a) < order_of(type, b) ? b - a : a - b);
  });
}

/// `dp4a` takes four bytes of each source. `dp2a` takes the halves of `a` and two bytes of `b`.
Action dot(Decoder& decoder, Type type) {
  const int count = decoder.opcode() == "dp4a" ? 4 : 2;
  const int first = count == 2 ? 16 * decoder.require_one_of({"lo", "hi"}) : 0;
  const Type left{type.kind, 32 / count};
  const Type right{type_among(decoder, "u32 s32").kind, 8};
  return ternary(decoder, type, [=](Bits a, Bits b, Bits c) {
    for (int index = 0; index < count; ++index)
      c += left.extend(a >> (index * left.bits)) * right.extend(b >> (first + 8 * index));
    return c;
  });
}

constexpr auto kIntegerForms = std::to_array<Form>({
    {"add", kIntegerTypes, add},
    {"sub", kIntegerTypes, add},
    {"addc", kCarryTypes, add},
    {"subc", kCarryTypes, add},
    {"mul", kIntegerTypes, multiply},
    {"mad", kIntegerTypes, multiply},
    {"madc", kCarryTypes, multiply},
    {"mul24", "u32 s32", multiply24},
    {"mad24", "u32 s32", multiply24},
    {"div", kIntegerTypes, divide},
    {"rem", kIntegerTypes, divide},
    {"neg", "s16 s32 s64", negate},
    {"abs", "s16 s32 s64", absolute},
    {"add", "u16x2 s16x2", on_elements},
    {"min", "s32 u16x2 s16x2", on_elements},
    {"max", "s32 u16x2 s16x2", on_elements},
    {"min", "u16 u32 u64 s16 s64", extreme},
    {"max", "u16 u32 u64 s16 s64", extreme},
    {"sad", kIntegerTypes, add_distance},
    {"dp2a", "u32 s32", dot},
    {"dp4a", "u32 s32", dot},
});

}  // namespace

Forms integer_forms() { return kIntegerForms; }

}  // namespace ktsim::ptx
