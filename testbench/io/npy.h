// NumPy's `.npy` files of real numbers.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace ktsim {

inline constexpr std::int64_t kMaxTensorElements = std::int64_t{1} << 28;
inline constexpr std::size_t kMaxTensorDimensions = 32;

struct NpyArray {
  std::vector<std::int64_t> shape;
  std::vector<double> values;  ///< In row-major order.
};

/// Takes floats and integers, in either byte order and either order of axes. Throws `InputError`.
NpyArray parse_npy(std::span<const std::byte> file);
NpyArray load_npy(const std::filesystem::path& path);

/// Elements as a GPU's memory has them: little-endian, in row-major order.
struct RawArray {
  std::vector<std::int64_t> shape;
  std::string type;  ///< As in `f4`.
  std::vector<std::byte> bytes;
};
RawArray load_raw_npy(const std::filesystem::path& path);

/// The elements' own bytes if it is a `.npy` file, and else all of it. Throws `InputError` for an
/// array that is not laid out as device memory is.
std::span<const std::byte> without_npy_header(std::span<const std::byte> file);

/// What comes before the elements of a row-major array of little-endian numbers.
std::string npy_header(std::span<const std::int64_t> shape, int element_bytes, char kind = 'f');

}  // namespace ktsim
