// Moves the fragments of matrices between registers and memory.
#include <cstring>
#include <utility>

#include "isa/ptx/instructions/scalar.h"
#include "isa/ptx/instructions/warp.h"
#include "isa/ptx/instructions/wmma_shape.h"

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
  const WmmaShape shape = WmmaShape::take(decoder);
  using enum MatrixOperand;
  const MatrixOperand operand =
      loads ? static_cast<MatrixOperand>(decoder.require_one_of({"a", "b", "c"})) : kSums;
  const bool by_columns = decoder.require_one_of({"row", "col"}) == 1;
  const Type type = shape.k == 8
                        ? type_among(decoder, operand == kSums ? "f32" : "tf32")
                        : type_among(decoder, operand == kSums ? "f16 f32 s32" : "f16 bf16 u8 s8");
  const int element_bytes = type.bytes();
  const std::size_t count = shape.registers(operand, type);
  // A register moves whole if its elements are neighbours in memory.
  const bool packs_a_column = operand == kB || (operand == kSums && shape.is_transposed());
  const int bytes = by_columns == packs_a_column ? kRegisterBytes : element_bytes;
  const std::vector<Row> rows =
      loads ? decoder.targets(0, count) : decoder.sources(1, type == kF32 ? kF32 : kB32, count);
  const AddressOperand address = decoder.address(loads ? 1 : 0, matrix_space(decoder, true), bytes);
  const int height = operand == kB ? shape.k : shape.m;
  const int width = operand == kA ? shape.k : shape.n;
  const Row stride = decoder.operands() > 2 ? decoder.source(2, kB32)
                                            : decoder.constant(by_columns ? height : width);
  return [=](Warp& warp) {
    const Access start = warp.access_at(address, kind, bytes);
    const Lanes strides = warp[stride];
    Access access = start;
    for (int byte = 0; byte < std::ssize(rows) * kRegisterBytes; byte += bytes) {
      for (int lane = 0; lane < kWarpSize; ++lane) {
        Place place =
            shape.place(operand, lane, byte / element_bytes, kRegisterBytes / element_bytes);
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
