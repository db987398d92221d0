// Moves the fragments of matrices between registers and memory.
#include <cstring>
#include <utility>

#include "isa/ptx/fragments.h"
#include "isa/ptx/instructions/warp.h"

namespace ktsim::ptx {
namespace {

constexpr int kRegisterBytes = 4;
constexpr int kHalfBytes = 2;
constexpr int kMatrixRows = 8;

/// Fills some bytes of a lane's register, which is filled from its low end up.
void load_part(Warp& warp, Row target, int lane, int first_byte, int bytes, const std::byte* from,
               Space space, std::uint64_t address) {
  std::uint64_t part = 0;
  std::memcpy(&part, from, bytes);
  std::uint64_t& value = warp[target][lane];
  value = first_byte == 0 ? part : value | part << 8 * first_byte;
  if (warp.tracks_provenance()) warp.note_load(target, lane, space, address, bytes, first_byte);
}

Space matrix_space(Decoder& decoder, bool may_be_global) {
  const Space space = decoder.space();
  if (space != Space::kGeneric && space != Space::kShared &&
      (space != Space::kGlobal || !may_be_global))
    decoder.fail("the matrix cannot be in " + std::string(to_string(space)) + " memory");
  return space;
}

enum class Operand : std::uint8_t { kA, kB, kAccumulator };

/// An m16n16k16 is two m16n8k16 side by side. Registers 4 to 7 of A and B repeat the first four.
Place place_in_wmma(Operand operand, int lane, int element) {
  if (operand == Operand::kA) return place_in_a(lane, element % 8, 2);
  Place place =
      operand == Operand::kB ? place_in_b(lane, element % 4, 2) : place_in_c(lane, element % 4);
  place.column += element / 4 % 2 * 8;
  return place;
}

}  // namespace

Action move_matrix(Decoder& decoder) {
  for (const char* modifier : {"m8n8", "trans", "b16"}) decoder.require_one_of({modifier});
  return [target = decoder.target(0), source = decoder.source(1, kB32)](Warp& warp) {
    const Lanes values = warp[source];
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const auto transposed = [&](int element) {
        const auto [row, column] = place_in_c(lane, element);
        return values[4 * column + row / 2] >> 16 * (row % 2) & UINT16_MAX;
      };
      warp[target][lane] = transposed(0) | transposed(1) << 16;
    }
  };
}

Action load_matrix(Decoder& decoder) {
  constexpr int kRowBytes = 8 * kHalfBytes;
  for (const char* modifier : {"m8n8", "b16"}) decoder.require_one_of({modifier});
  const int count = 1 << decoder.require_one_of({"x1", "x2", "x4"});
  const bool transposes = decoder.take("trans");
  const std::vector<Row> targets = decoder.targets(0, count);
  const AddressOperand address = decoder.address(1, matrix_space(decoder, false), kRowBytes);
  return [=](Warp& warp) {
    // Each lane names one row.
    Access access = warp.access_at(address, Access::Kind::kLoad, kRowBytes);
    access.lanes = kWholeWarp >> (kWarpSize - kMatrixRows * count);
    const Pointers rows = warp.reach(access);
    for (int matrix = 0; matrix < count; ++matrix) {
      for (int lane = 0; lane < kWarpSize; ++lane) {
        for (int element = 0; element < 2; ++element) {
          Place place = place_in_c(lane, element);
          if (transposes) std::swap(place.row, place.column);
          const int row = kMatrixRows * matrix + place.row;
          const int offset = kHalfBytes * place.column;
          load_part(warp, targets[matrix], lane, kHalfBytes * element, kHalfBytes,
                    rows[row] + offset, access.space, access.addresses[row] + offset);
        }
      }
    }
  };
}

Action wmma_transfer(Decoder& decoder, Access::Kind kind) {
  const bool loads = kind == Access::Kind::kLoad;
  if (!loads) decoder.require_one_of({"d"});
  const Operand operand =
      loads ? static_cast<Operand>(decoder.require_one_of({"a", "b", "c"})) : Operand::kAccumulator;
  const bool is_accumulator = operand == Operand::kAccumulator;
  const bool by_columns = decoder.require_one_of({"row", "col"}) == 1;
  const int element_bytes = kHalfBytes << (is_accumulator ? decoder.require_one_of({"f16", "f32"})
                                                          : decoder.require_one_of({"f16"}));
  const std::size_t count = is_accumulator && element_bytes == kHalfBytes ? 4 : 8;
  // A register moves whole if its elements are neighbours in memory.
  const int bytes = by_columns == (operand == Operand::kB) ? kRegisterBytes : element_bytes;
  const std::vector<Row> rows =
      loads ? decoder.targets(0, count) : decoder.sources(1, count == 4 ? kB32 : kF32, count);
  const AddressOperand address = decoder.address(loads ? 1 : 0, matrix_space(decoder, true), bytes);
  const Row stride = decoder.operands() > 2 ? decoder.source(2, kB32) : decoder.constant(16);
  return [=](Warp& warp) {
    const Access start = warp.access_at(address, kind, bytes);
    const Lanes strides = warp[stride];
    Access access = start;
    for (int byte = 0; byte < std::ssize(rows) * kRegisterBytes; byte += bytes) {
      for (int lane = 0; lane < kWarpSize; ++lane) {
        Place place = place_in_wmma(operand, lane, byte / element_bytes);
        if (by_columns) std::swap(place.row, place.column);
        access.addresses[lane] =
            start.addresses[lane] +
            (place.row * (strides[lane] & UINT32_MAX) + place.column) * element_bytes;
      }
      const Pointers pointers = warp.reach(access);
      const Row row = rows[byte / kRegisterBytes];
      const int first_byte = byte % kRegisterBytes;
      for (int lane = 0; lane < kWarpSize; ++lane) {
        if (loads) {
          load_part(warp, row, lane, first_byte, bytes, pointers[lane], access.space,
                    access.addresses[lane]);
        } else {
          const std::uint64_t part = warp[row][lane] >> 8 * first_byte;
          std::memcpy(pointers[lane], &part, bytes);
        }
      }
    }
  };
}

}  // namespace ktsim::ptx
