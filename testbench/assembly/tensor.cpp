// Packs row-major values into blocks and cells, and back.
#include "testbench/assembly/tensor.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "isa/numerics/fp16.h"

namespace ktsim::assembly {
namespace {

float nearest_fp32(double value) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  const bool overflows = std::isfinite(value) && std::abs(value) > kLargest;
  return static_cast<float>(overflows ? std::copysign(kLargest, value) : value);
}

}  // namespace

std::uint32_t fp32_to_odd(double value) {
  const float nearest = nearest_fp32(value);
  const auto bits = std::bit_cast<std::uint32_t>(nearest);
  if (!std::isfinite(value) || nearest == value) return bits;
  return (std::abs(nearest) > std::abs(value) ? bits - 1 : bits) | 1;
}

Extent Tensor::extent() const {
  return {std::accumulate(shape.begin(), shape.end() - 1, std::int64_t{1}, std::multiplies()),
          shape.back()};
}

Extent Tensor::padded() const {
  const auto [rows, columns] = extent();
  return {(rows + block.rows - 1) / block.rows * block.rows,
          (columns + block.columns - 1) / block.columns * block.columns};
}

std::uint64_t Tensor::bytes() const { return padded().rows * padded().columns * element_bytes; }

std::uint64_t Tensor::offset_of(std::int64_t row, std::int64_t column) const {
  std::int64_t elements = 0;
  Extent outer{0, (shape.back() + block.columns - 1) / block.columns * block.columns};
  for (const Extent& inner : {block, cell, Extent{}}) {
    const std::int64_t index =
        row / inner.rows * (outer.columns / inner.columns) + column / inner.columns;
    elements += index * inner.rows * inner.columns;
    row %= inner.rows;
    column %= inner.columns;
    outer = inner;
  }
  return elements * element_bytes;
}

std::vector<std::byte> Tensor::pack(const Elements& next, std::int64_t& clamped) const {
  const double largest =
      element_bytes == 2 ? numerics::kFp16LargestValue : std::numeric_limits<float>::max();
  std::vector<std::byte> packed(bytes());
  const auto [rows, columns] = extent();
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const double value = next();
      clamped += std::isfinite(value) && std::abs(value) > largest ? 1 : 0;
      const std::uint32_t bits = element_bytes == 2
                                     ? numerics::narrow_to_fp16({fp32_to_odd(value)}).value.bits
                                     : std::bit_cast<std::uint32_t>(nearest_fp32(value));
      std::memcpy(&packed[offset_of(row, column)], &bits, element_bytes);
    }
  }
  return packed;
}

std::string Tensor::to_npy(std::span<const std::byte> packed) const {
  std::string file = npy_header(shape, element_bytes);
  const auto [rows, columns] = extent();
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column)
      file.append(reinterpret_cast<const char*>(&packed[offset_of(row, column)]), element_bytes);
  }
  return file;
}

}  // namespace ktsim::assembly
