// An argument is a number, a file, or the shape of a new array.
#include "testbench/cli/ptx_launch.h"

#include <fmt/format.h>

#include <algorithm>

#include "testbench/io/input_file.h"
#include "testbench/io/npy.h"
#include "testbench/io/text.h"
#include "testbench/ptx/arguments.h"

namespace ktsim::cli {
namespace {

namespace fs = std::filesystem;

bool has_extension(const fs::path& path, std::string_view extension) {
  return same_name(path.extension().string(), extension);
}

/// From `float32[4,256]`.
RawArray zeros(std::string_view text) {
  constexpr std::array kTypes{"float16", "float32", "float64", "int8",   "int16", "int32",
                              "int64",   "uint8",   "uint16",  "uint32", "uint64"};
  const std::string_view name = text.substr(0, text.find('['));
  if (std::ranges::count(kTypes, name) == 0 || name == text)
    throw InputError(excerpt(name) +
                     " is none of float16 to float64, int8 to int64 and uint8 to uint64");
  const int bytes = to_number<int>(name.substr(name.find('t') + 1)).value_or(0) / 8;
  RawArray array{{}, fmt::format("{}{}", name.front(), bytes), {}};
  std::int64_t count = 1;
  for (const std::string_view item :
       comma_items(text.substr(name.size() + 1, text.size() - name.size() - 2))) {
    const std::int64_t size = to_number<std::int64_t>(item).value_or(0);
    if (size < 1 || size > kMaxTensorElements / count || array.shape.size() == kMaxTensorDimensions)
      throw InputError(fmt::format(
          "a shape is sizes with commas between, of 1 to {} elements in all", kMaxTensorElements));
    count *= array.shape.emplace_back(size);
  }
  array.bytes.resize(count * bytes);
  return array;
}

std::optional<ptx::Argument> number(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (const auto magnitude = decimal_or_hex(text.substr(is_negative ? 1 : 0)))
    return ptx::Integer{*magnitude, is_negative};
  return to_number<double>(text);
}

class Arguments {
 public:
  explicit Arguments(ptx::Capture& capture) : capture_(capture) {}

  ptx::Argument read(const std::string& text) {
    if (auto value = number(text)) return *std::move(value);
    if (has_extension(text, ".bin")) return read_bytes(capture_.files.emplace_back(text));
    if (has_extension(text, ".npy")) {
      // A file that is given twice is one array.
      for (const auto& [path, pointer] : loaded_) {
        if (std::error_code error; fs::equivalent(path, text, error)) return pointer;
      }
      return loaded_[text] = add(fs::path(text).filename().string(),
                                 load_raw_npy(capture_.files.emplace_back(text)));
    }
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos || !text.ends_with(']') ||
        text.find('/') != std::string::npos)
      throw InputError("the form is a number, FILE.npy, NAME=TYPE[SHAPE] or FILE.bin");
    return add(text.substr(0, equals) + ".npy", zeros(std::string_view(text).substr(equals + 1)));
  }

  std::vector<ArrayFile> files;

 private:
  ptx::Pointer add(const std::string& name, RawArray array) {
    const auto index = static_cast<int>(files.size());
    files.push_back({name, npy_header(array.shape, array.type[1] - '0', array.type[0])});
    capture_.launch.allocations.push_back(
        {index, ptx::default_base(index), std::move(array.bytes)});
    return {ptx::default_base(index)};
  }

  ptx::Capture& capture_;
  std::map<fs::path, ptx::Pointer> loaded_;
};

}  // namespace

ptx::Dim3 parse_point(std::string_view flag, std::string_view text, std::uint32_t missing) {
  const std::vector<std::string_view> items = comma_items(text);
  const auto coordinate = [&](std::size_t axis) {
    const auto value = axis < items.size() ? to_number<std::uint32_t>(items[axis]) : missing;
    if (!value || items.size() > 3)
      throw InputError(fmt::format("{} {}: the form is X,Y,Z", flag, excerpt(text)));
    return *value;
  };
  return {coordinate(0), coordinate(1), coordinate(2)};
}

std::vector<ArrayFile> make_launch(const LaunchFlags& flags, const ptx::Signature& signature,
                                   ptx::Capture& capture) {
  if (flags.grid.empty() || (flags.block_size.empty() && !signature.required_block))
    throw InputError(
        "give a capture's directory, or --grid, --block-size and an --arg for each parameter\n" +
        to_string(signature));
  ptx::Launch& launch = capture.launch;
  launch.grid = parse_point("--grid", flags.grid, 1);
  launch.block = flags.block_size.empty() ? signature.required_block.value_or(ptx::Dim3{})
                                          : parse_point("--block-size", flags.block_size, 1);
  launch.dynamic_shared_bytes = flags.shared_bytes;
  Arguments reader(capture);
  std::vector<ptx::Argument> values;
  values.reserve(flags.arguments.size());
  for (const std::string& text : flags.arguments)
    values.push_back(within("--arg " + excerpt(text), [&] { return reader.read(text); }));
  launch.arguments = pack_arguments(signature, values);
  return std::move(reader.files);
}

void add_symbols(const LaunchFlags& flags, ptx::Capture& capture) {
  for (const std::string& text : flags.symbols) {
    within("--symbol " + excerpt(text), [&] {
      const std::size_t equals = text.find('=');
      if (equals == 0 || equals == std::string::npos) throw InputError("the form is NAME=FILE");
      const fs::path& path = capture.files.emplace_back(text.substr(equals + 1));
      capture.launch.symbols[text.substr(0, equals)] =
          has_extension(path, ".npy") ? load_raw_npy(path).bytes : read_bytes(path);
    });
  }
}

}  // namespace ktsim::cli
