// A matrix in device memory, and where each of its elements lies.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "isa/flit/address.h"
#include "testbench/io/npy.h"

namespace ktsim::assembly {

struct Extent {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
};

/// Each call gives the next value, in row-major order.
using Elements = std::function<double()>;

/// The matrix is cut into blocks, and each block into cells. Blocks, the cells of a block and the
/// elements of a cell are each in row-major order. Zeros pad it to whole blocks.
struct Tensor {
  std::string name;
  Address address;
  std::vector<std::int64_t> shape;  ///< All but the last dimension count as rows.
  Extent cell;                      ///< 4 by 32 for an entry, 4 by 4 for a sub-tile.
  Extent block;
  int element_bytes = 2;

  [[nodiscard]] Extent extent() const;
  [[nodiscard]] Extent padded() const;
  [[nodiscard]] std::uint64_t bytes() const;
  /// In bytes.
  [[nodiscard]] std::uint64_t offset_of(std::int64_t row, std::int64_t column) const;

  /// Each value is rounded to nearest even, and `clamped` counts those that saturate.
  [[nodiscard]] std::vector<std::byte> pack(const Elements& next, std::int64_t& clamped) const;
  /// A `.npy` file of the matrix that `packed` holds.
  [[nodiscard]] std::string to_npy(std::span<const std::byte> packed) const;
};

/// fp32 bits that round to any narrower format as `value` itself would.
std::uint32_t fp32_to_odd(double value);

}  // namespace ktsim::assembly
