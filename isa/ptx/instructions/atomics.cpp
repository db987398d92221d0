// `atom` and `red`. The lanes of a warp take their turns from the lowest up.
#include <cstring>

#include "isa/numerics/real_arithmetic.h"
#include "isa/ptx/block.h"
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

AtomicOperation take_operation(Decoder& decoder, Type type, bool is_vector) {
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
      case kMax:
        return is_among(type, "u32 s32 u64 s64") ||
               (is_vector && type.is_float() && type.bits == 16);
      default: return is_among(type, "b32 b64");
    }
  };
  if (!fits()) decoder.fail("there is no such operation on this type");
  if (type.is_float() && type.bits == 16) decoder.require_one_of({"noftz"});
  return operation;
}

/// Only an f32 in global memory loses its subnormals.
Bits float_result(AtomicOperation operation, Type type, bool is_shared, Bits old, Bits b) {
  const FloatRules rules{format_of(type), type == kF32 && !is_shared};
  return elementwise(type, [&](Bits left, Bits right) {
    if (operation == AtomicOperation::kAdd)
      return rules.write(sum(rules.read(left), rules.read(right), rules.rounding));
    return extreme_of(rules, operation == AtomicOperation::kMin, left, right);
  })(old, b);
}

Bits integer_result(AtomicOperation operation, Type type, Bits old, Bits b) {
  using enum AtomicOperation;
  switch (operation) {
    case kAnd: return old & b;
    case kOr: return old | b;
    case kXor: return old ^ b;
    case kAdd: return old + b;
    case kInc: return old >= b ? 0 : old + 1;
    case kDec: return old == 0 || old > b ? b : old - 1;
    case kMin: return order_of(type, b) < order_of(type, old) ? b : old;
    case kMax: return order_of(type, b) > order_of(type, old) ? b : old;
    case kCas:
    case kExch: break;
  }
  return b;
}

Action atomic(Decoder& decoder, Type type) {
  decoder.take_memory_hints();
  decoder.statement().polls = true;
  decoder.statement().strength = Strength::kStrong;
  const Space space = decoder.space();
  if (space != Space::kGeneric && space != Space::kGlobal && space != Space::kShared)
    decoder.fail("this works on global or shared memory");
  const int count = decoder.vector_size();
  const int bytes = count * type.bytes();
  const auto [combine, swaps] = take_combination(decoder, type, count > 1);
  if (bytes > 16 || (count > 1 && !type.is_float() && type != kB64))
    decoder.fail("there is no such vector");
  const bool discards = decoder.opcode() == "red" || decoder.term(0).name == "_";
  const std::vector<Row> targets = discards ? std::vector<Row>() : decoder.targets(0, count);
  const std::size_t first = decoder.opcode() == "atom" ? 1 : 0;
  const AddressOperand address = decoder.address(first, space, bytes);
  const std::vector<Row> expected =
      swaps ? decoder.sources(first + 1, type, count) : std::vector<Row>();
  const std::vector<Row> operands = decoder.sources(first + (swaps ? 2 : 1), type, count);
  if (swaps) decoder.statement().compared = expected.front();
  return [=, combine = combine](Warp& warp) {
    const Access access = warp.access_at(address, Access::Kind::kAtomic, bytes);
    const Pointers pointers = warp.reach(access);
    bool has_changed_global = false;
    for_each_lane(access.lanes, [&](int lane) {
      const bool is_shared =
          access.space == Space::kShared || window_of(access.addresses[lane]) == Window::kShared;
      const auto place = [&](std::size_t index) { return pointers[lane] + index * type.bytes(); };
      std::array<Bits, 8> old{};
      bool is_expected = true;
      for (std::size_t index = 0; index < operands.size(); ++index)
        std::memcpy(&old[index], place(index), type.bytes());
      for (std::size_t index = 0; index < expected.size(); ++index)
        is_expected = is_expected && old[index] == (warp[expected[index]][lane] & type.mask());
      for (std::size_t index = 0; is_expected && index < operands.size(); ++index) {
        const Bits result =
            combine(old[index], warp[operands[index]][lane] & type.mask(), is_shared) & type.mask();
        std::memcpy(place(index), &result, type.bytes());
        has_changed_global = has_changed_global || (result != old[index] && !is_shared);
      }
      for (std::size_t index = 0; index < targets.size(); ++index)
        warp[targets[index]][lane] = old[index];
    });
    if (has_changed_global) warp.block().note_progress();
  };
}

constexpr std::string_view kTypes = "b16 b32 b64 u32 u64 s32 s64 f16 f16x2 bf16 bf16x2 f32 f64";
constexpr auto kAtomicForms =
    std::to_array<Form>({{"atom", kTypes, atomic}, {"red", kTypes, atomic}});

}  // namespace

std::pair<Combination, bool> take_combination(Decoder& decoder, Type type, bool is_vector) {
  const AtomicOperation operation = take_operation(decoder, type, is_vector);
  return {[=](Bits old, Bits operand, bool is_shared) {
            return type.is_float() ? float_result(operation, type, is_shared, old, operand)
                                   : integer_result(operation, type, old, operand);
          },
          operation == AtomicOperation::kCas};
}

Forms atomic_forms() { return kAtomicForms; }

}  // namespace ktsim::ptx
