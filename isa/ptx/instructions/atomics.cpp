// `atom` and `red`. The lanes of a warp take their turns from the lowest up.
#include <cstring>

#include "isa/numerics/real_arithmetic.h"
#include "isa/ptx/instructions/float_rules.h"

namespace ktsim::ptx {
namespace {

enum class AtomicOperation : std::uint8_t {
  kAnd,
  kOr,
  kXor,
  kExch,
  kCas,
  kAdd,
  kInc,
  kDec,
  kMin,
  kMax
};

AtomicOperation take_operation(Decoder& decoder, Type type) {
  const auto operation = static_cast<AtomicOperation>(decoder.require_one_of(
      {"and", "or", "xor", "exch", "cas", "add", "inc", "dec", "min", "max"}));
  const auto fits = [&] {
    using enum AtomicOperation;
    switch (operation) {
      case kExch: return decoder.opcode() == "atom" && is_among(type, "b32 b64");
      case kCas: return decoder.opcode() == "atom" && is_among(type, "b16 b32 b64");
      case kAdd: return type.kind != Type::Kind::kBits;
      case kInc:
      case kDec: return is_among(type, "u32");
      case kMin:
      case kMax: return is_among(type, "u32 s32 u64 s64");
      default: return is_among(type, "b32 b64");
    }
  };
  if (!fits()) decoder.fail("there is no such operation on this type");
  if (type.is_float() && type.bits == 16) decoder.require_one_of({"noftz"});
  return operation;
}

/// Only an f32 in global memory loses its subnormals.
Bits float_sum(Type type, bool is_shared, Bits old, Bits b) {
  const FloatRules rules{format_of(type), type == kF32 && !is_shared};
  return elementwise(type, [&](Bits left, Bits right) {
    return rules.write(sum(rules.read(left), rules.read(right), rules.rounding));
  })(old, b);
}

Bits integer_result(AtomicOperation operation, Type type, Bits old, Bits b, Bits c) {
  using enum AtomicOperation;
  switch (operation) {
    case kAnd: return old & b;
    case kOr: return old | b;
    case kXor: return old ^ b;
    case kCas: return old == b ? c : old;
    case kAdd: return old + b;
    case kInc: return old >= b ? 0 : old + 1;
    case kDec: return old == 0 || old > b ? b : old - 1;
    case kMin: return order_of(type, b) < order_of(type, old) ? b : old;
    case kMax: return order_of(type, b) > order_of(type, old) ? b : old;
    case kExch: break;
  }
  return b;
}

Action atomic(Decoder& decoder, Type type) {
  decoder.statement().polls = true;
  decoder.take_memory_hints();
  const Space space = decoder.space();
  if (space != Space::kGeneric && space != Space::kGlobal && space != Space::kShared)
    decoder.fail("this works on global or shared memory");
  const AtomicOperation operation = take_operation(decoder, type);
  const auto target = decoder.opcode() == "atom" ? std::optional(decoder.target(0)) : std::nullopt;
  const std::size_t first = target ? 1 : 0;
  const AddressOperand address = decoder.address(first, space, type.bytes());
  const Row b = decoder.source(first + 1, type);
  const Row c = operation == AtomicOperation::kCas ? decoder.source(first + 2, type) : b;
  return [=](Warp& warp) {
    const Access access = warp.access_at(address, Access::Kind::kAtomic, type.bytes());
    const Pointers pointers = warp.reach(access);
    for_each_lane(access.lanes, [&](int lane) {
      const bool is_shared =
          access.space == Space::kShared || window_of(access.addresses[lane]) == Window::kShared;
      const Bits operand = warp[b][lane] & type.mask();
      Bits old = 0;
      std::memcpy(&old, pointers[lane], type.bytes());
      const Bits result = type.is_float()
                              ? float_sum(type, is_shared, old, operand)
                              : integer_result(operation, type, old, operand, warp[c][lane]);
      std::memcpy(pointers[lane], &result, type.bytes());
      if (target) warp[*target][lane] = old;
    });
  };
}

constexpr std::string_view kTypes = "b16 b32 b64 u32 u64 s32 s64 f16 f16x2 bf16 bf16x2 f32 f64";
constexpr auto kAtomicForms =
    std::to_array<Form>({{"atom", kTypes, atomic}, {"red", kTypes, atomic}});

}  // namespace

Forms atomic_forms() { return kAtomicForms; }

}  // namespace ktsim::ptx
