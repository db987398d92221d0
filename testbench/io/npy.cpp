// The header is a Python dictionary, of which three keys are read.
#include "testbench/io/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "isa/base/error.h"
#include "isa/numerics/fp16.h"
#include "testbench/io/input_file.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
/// The largest tensor of doubles, and room for its header.
constexpr std::uint64_t kMaxNpyBytes = kMaxTensorElements * sizeof(double) + (1 << 20);

std::uint64_t integer_at(std::string_view bytes, bool big_endian = false) {
  std::uint64_t value = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at)
    value = value << 8 | static_cast<std::uint8_t>(bytes[big_endian ? at : bytes.size() - 1 - at]);
  return value;
}

/// All that follows the key's colon.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw InputError(fmt::format("its header has no '{}'", key));
  return trim(header.substr(colon + 1));
}

std::vector<std::int64_t> shape_of(std::string_view header) {
  std::string_view rest = after_key(header, "shape");
  if (!rest.starts_with('(')) throw InputError("its shape is no tuple");
  rest = rest.substr(1, rest.find(')') - 1);
  std::vector<std::int64_t> shape;
  std::vector<std::string_view> sizes = comma_items(rest);
  if (sizes.back().empty()) sizes.pop_back();
  for (std::string_view digits : sizes) {
    // As Python 2 writes a long integer.
    if (digits.ends_with('L')) digits.remove_suffix(1);
    const auto size = to_number<std::uint32_t>(digits);
    if (!size || *size == 0)
      throw InputError(fmt::format("its shape has {} for a size", excerpt(digits)));
    if (shape.size() == kMaxTensorDimensions)
      throw InputError(fmt::format("its shape has more than {} sizes", kMaxTensorDimensions));
    shape.push_back(*size);
  }
  if (shape.empty()) shape.push_back(1);
  return shape;
}

/// Where `data` holds exactly that many.
std::size_t count_of(std::span<const std::int64_t> shape, std::size_t element_bytes,
                     std::string_view data) {
  std::size_t count = 1;
  for (const std::int64_t size : shape) {
    if (static_cast<std::size_t>(size) > data.size() / element_bytes / count)
      throw InputError("it has fewer elements than its shape says; is it cut short?");
    count *= size;
  }
  if (count > kMaxTensorElements)
    throw InputError(fmt::format("it has more than {} elements", kMaxTensorElements));
  if (const std::size_t spare = data.size() - count * element_bytes; spare != 0) {
    throw InputError(fmt::format(
        "it has {} bytes more than its shape says; was it copied as text, or saved to twice?",
        spare));
  }
  return count;
}

double value_of(char kind, std::size_t bytes, std::uint64_t bits) {
  const auto unused = static_cast<int>(64 - 8 * bytes);
  if (kind == 'i') return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  if (kind != 'f') return static_cast<double>(bits);
  if (bytes == 8) return std::bit_cast<double>(bits);
  return std::bit_cast<float>(
      bytes == 4 ? static_cast<std::uint32_t>(bits)
                 : numerics::widen_fp16(Fp16{static_cast<std::uint16_t>(bits)}).bits);
}

/// Where a row-major array's element `index` lies if the first axis is the fastest.
std::size_t transposed(std::size_t index, std::span<const std::int64_t> shape) {
  std::size_t place = 0;
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    place = place * shape[axis] + index % shape[axis];
  return place;
}

struct Layout {
  std::vector<std::int64_t> shape;
  std::string_view type;  ///< As in `<f2`.
  bool is_transposed = false;
  std::string_view data;

  [[nodiscard]] std::size_t element_bytes() const {
    return static_cast<std::size_t>(type[2] - '0');
  }
  [[nodiscard]] std::size_t count() const { return data.size() / element_bytes(); }
  /// Of element `index` in row-major order.
  [[nodiscard]] std::uint64_t bits_at(std::size_t index) const {
    const std::size_t place = is_transposed ? transposed(index, shape) : index;
    return integer_at(data.substr(place * element_bytes(), element_bytes()), type[0] == '>');
  }
};

Layout layout_of_npy(std::span<const std::byte> file) {
  std::string_view rest(reinterpret_cast<const char*>(file.data()), file.size());
  if (rest.starts_with("PK\3\4"))
    throw InputError("this is an archive, such as .npz; save one array with numpy.save");
  if (!rest.starts_with(kMagic) || rest.size() < 12) throw InputError("this is no .npy file");
  const int version = static_cast<std::uint8_t>(rest[kMagic.size()]);
  if (version < 1 || version > 3)
    throw InputError(fmt::format(".npy version {} is none of 1 to 3", version));
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  rest.remove_prefix(kMagic.size() + 2);
  const std::uint64_t length = integer_at(rest.substr(0, length_bytes));
  const std::string_view header = rest.substr(length_bytes, length);
  if (header.size() < length) throw InputError("it ends within its header; is it cut short?");
  rest.remove_prefix(length_bytes + header.size());

  std::string_view type = after_key(header, "descr");
  type = trim(type.substr(0, type.find_first_of(",}")));
  constexpr std::array kTypes{"f2", "f4", "f8", "i1", "i2", "i4",
                              "i8", "u1", "u2", "u4", "u8", "b1"};
  if (type.size() != 5 || type[4] != type[0] || type.find_first_of("<>|=") != 1 ||
      std::ranges::count(kTypes, type.substr(2, 2)) == 0) {
    throw InputError(fmt::format(
        "its elements are neither floats nor integers of up to 64 bits, but {}",
        excerpt(type.size() > 2 && type.back() == type[0] ? type.substr(1, type.size() - 2)
                                                          : type)));
  }
  const std::vector<std::int64_t> shape = shape_of(header);
  count_of(shape, static_cast<std::size_t>(type[3] - '0'), rest);
  const std::string_view order = after_key(header, "fortran_order");
  const bool is_transposed = order.starts_with("True");
  if (!is_transposed && !order.starts_with("False"))
    throw InputError("its 'fortran_order' is neither True nor False");
  return {shape, type.substr(1, 3), is_transposed, rest};
}

}  // namespace

std::span<const std::byte> without_npy_header(std::span<const std::byte> file) {
  const std::string_view start(reinterpret_cast<const char*>(file.data()), file.size());
  const bool is_archive =
      start.starts_with("PK\3\4") && start.substr(0, 512).find(".npy") != std::string_view::npos;
  if (!start.starts_with(kMagic) && !is_archive) return file;
  const Layout layout = layout_of_npy(file);
  if (layout.type == "<f8" || layout.type[0] == '>' || layout.is_transposed) {
    throw InputError(
        "the device would misread this array: save it as little-endian float16, float32 or "
        "integers, in C order");
  }
  return file.last(layout.data.size());
}

NpyArray parse_npy(std::span<const std::byte> file) {
  const Layout layout = layout_of_npy(file);
  NpyArray array{layout.shape, std::vector<double>(layout.count())};
  for (std::size_t index = 0; index < array.values.size(); ++index)
    array.values[index] = value_of(layout.type[1], layout.element_bytes(), layout.bits_at(index));
  return array;
}

NpyArray load_npy(const std::filesystem::path& path) {
  const FileView file = view_file(path, kMaxNpyBytes);
  return within(path.string(), [&] { return parse_npy(file.bytes); });
}

RawArray load_raw_npy(const std::filesystem::path& path) {
  const FileView file = view_file(path, kMaxNpyBytes);
  const Layout layout = within(path.string(), [&] { return layout_of_npy(file.bytes); });
  const std::size_t bytes = layout.element_bytes();
  RawArray array{layout.shape, std::string(layout.type.substr(1)),
                 std::vector<std::byte>(layout.data.size())};
  for (std::size_t index = 0, count = layout.count(); index < count; ++index) {
    const std::uint64_t bits = layout.bits_at(index);
    std::memcpy(&array.bytes[index * bytes], &bits, bytes);
  }
  return array;
}

std::string npy_header(std::span<const std::int64_t> shape, int element_bytes, char kind) {
  constexpr std::size_t kPreambleBytes = 10;
  constexpr std::size_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                   kind, element_bytes, fmt::join(shape, ", "));
  header.append(kAlignment - 1 - (kPreambleBytes + header.size()) % kAlignment, ' ') += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header;
}

}  // namespace ktsim
