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

/// What `ldmatrix` and `stmatrix` have in common. Each lane names one row.
struct MatrixRows {
  static constexpr int kRowBytes = 8 * kHalfBytes;

  MatrixRows(Decoder& decoder, std::size_t operand)
      : count(1 << decoder.require_one_of({"x1", "x2", "x4"})),
        transposes(decoder.take("trans")),
        address(decoder.address(operand, matrix_space(decoder, false), kRowBytes)) {
    for (const char* modifier : {"m8n8", "b16"}) decoder.require_one_of({modifier});
    // The lanes that name no row may leave their address unset.
    if (count < 4) decoder.statement().reads.resize(decoder.statement().addresses = 0);
  }

  Access access(Warp& warp, Access::Kind kind) const {
    Access all = warp.access_at(address, kind, kRowBytes);
    all.lanes = kWholeWarp >> (kWarpSize - kMatrixRows * count);
    return all;
  }

  /// Calls `visit(matrix, lane, byte of its register, row, byte of the row)`.
  template <class Visit>
  void for_each_element(Visit visit) const {
    for (int matrix = 0; matrix < count; ++matrix) {
      for (int lane = 0; lane < kWarpSize; ++lane) {
        for (int element = 0; element < 2; ++element) {
          Place place = place_in_c(lane, element);
          if (transposes) std::swap(place.row, place.column);
          visit(matrix, lane, kHalfBytes * element, kMatrixRows * matrix + place.row,
                kHalfBytes * place.column);
        }
      }
    }
  }

  int count;
  bool transposes;
  AddressOperand address;
};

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
  const MatrixRows matrices(decoder, 1);
  return [=, targets = decoder.targets(0, matrices.count)](Warp& warp) {
    const Access access = matrices.access(warp, Access::Kind::kLoad);
    const Pointers rows = warp.reach(access);
    matrices.for_each_element([&](int matrix, int lane, int byte, int row, int offset) {
      load_part(warp, targets[matrix], lane, byte, kHalfBytes, rows[row] + offset, access.space,
                access.addresses[row] + offset);
    });
  };
}

Action store_matrix(Decoder& decoder) {
  const MatrixRows matrices(decoder, 0);
  return [=, sources = decoder.sources(1, kB32, matrices.count)](Warp& warp) {
    std::array<std::array<std::byte, MatrixRows::kRowBytes>, kWarpSize> rows{};
    matrices.for_each_element([&](int matrix, int lane, int byte, int row, int offset) {
      const std::uint64_t part = warp[sources[matrix]][lane] >> 8 * byte;
      std::memcpy(&rows[row][offset], &part, kHalfBytes);
    });
    warp.store(matrices.access(warp, Access::Kind::kStore),
               [&](int row, std::byte* to) { std::ranges::copy(rows[row], to); });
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
      const Row row = rows[byte / kRegisterBytes];
      const int first_byte = byte % kRegisterBytes;
      if (!loads) {
        warp.store(access, [&](int lane, std::byte* to) {
          const std::uint64_t part = warp[row][lane] >> 8 * first_byte;
          std::memcpy(to, &part, bytes);
        });
        continue;
      }
      const Pointers pointers = warp.reach(access);
      for (int lane = 0; lane < kWarpSize; ++lane)
        load_part(warp, row, lane, first_byte, bytes, pointers[lane], access.space,
                  access.addresses[lane]);
    }
  };
}

}  // namespace ktsim::ptx
