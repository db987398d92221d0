// NumPy's `.npy` files of real numbers.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace ktsim {

struct NpyArray {
  std::vector<std::int64_t> shape;
  std::vector<double> values;  ///< In row-major order.
};

/// Takes floats and integers, in either byte order and either order of axes. Throws `InputError`.
NpyArray parse_npy(std::span<const std::byte> file);
NpyArray load_npy(const std::filesystem::path& path);

/// What comes before the elements of a row-major array of little-endian floats.
std::string npy_header(std::span<const std::int64_t> shape, int element_bytes);

}  // namespace ktsim
