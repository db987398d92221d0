// A tensor's shape and layout, and the four sources of its values.
#include "testbench/assembly/tensor_syntax.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "isa/numerics/formats.h"
#include "testbench/io/random.h"

namespace ktsim::assembly {
namespace {

/// By layout: rows, entries, tiles.
constexpr std::array<Extent, 3> kCells{{{1, 1}, {kEntryLanes, kBlockLength}, {4, 4}}};

std::vector<std::int64_t> sizes_of(const Value& value) {
  std::vector<std::int64_t> sizes;
  for (const Value& size : value.shared<Tuple>() ? value.tuple() : Tuple{value})
    sizes.push_back(size.integer(1, kMaxTensorElements));
  if (sizes.empty() || sizes.size() > kMaxTensorDimensions)
    throw InputError(fmt::format("a shape has 1 to {} sizes", kMaxTensorDimensions));
  return sizes;
}

/// Of a list of numbers or of rows.
std::int64_t length_of(const Value& list) {
  std::int64_t length = 0;
  for (const Value& row : list.tuple()) length += row.shared<Tuple>() ? std::ssize(row.tuple()) : 1;
  return length;
}

/// One row may stand many times in a short list, so the rows are not copied.
Elements listed_values(const Value& list) {
  return [rows = list.shared<Tuple>(), row = std::size_t{0}, column = std::size_t{0}]() mutable {
    for (; (*rows)[row].shared<Tuple>(); ++row, column = 0) {
      const Tuple& items = (*rows)[row].tuple();
      if (column < items.size()) return items[column++].real();
    }
    return (*rows)[row++].real();
  };
}

std::int64_t count_of(std::span<const std::int64_t> sizes) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) {
    if (size > kMaxTensorElements / count)
      throw InputError(
          fmt::format("a tensor has at most {} elements, padding included", kMaxTensorElements));
    count *= size;
  }
  return count;
}

/// Nearly normal, and the same on every host: the sum of twelve uniform numbers.
Elements random_values(std::uint64_t seed) {
  // The generator is large, and many tensors may wait for their values.
  return [seed, random = std::shared_ptr<gen::Random>()]() mutable {
    constexpr double kUnit = 1.0 / (1ULL << 32);
    if (!random) random = std::make_shared<gen::Random>(seed);
    double value = -6;
    for (int draw = 0; draw < 12; ++draw)
      value += static_cast<double>(random->bits() >> 32) * kUnit;
    return value;
  };
}

void set_layout(Tensor& tensor, Extent cell, std::optional<Extent> block) {
  count_of(tensor.shape);
  tensor.cell = tensor.block = cell;
  tensor.block = block.value_or(tensor.padded());
  if (tensor.block.rows % cell.rows != 0 || tensor.block.columns % cell.columns != 0) {
    throw InputError(fmt::format("in this layout a block's sizes are multiples of ({},{})",
                                 cell.rows, cell.columns));
  }
  count_of(std::array{tensor.padded().rows, tensor.padded().columns});
}

}  // namespace

TensorStatement read_tensor(Reader& line, const std::filesystem::path& folder,
                            const std::filesystem::path& replacement) {
  TensorStatement statement;
  Tensor& tensor = statement.tensor;
  Extent cell = kCells[0];
  std::optional<Extent> block;
  std::optional<Value> list;
  std::int64_t listed = 0;
  std::optional<double> fill;
  std::optional<std::uint64_t> seed;
  double scale = 1;
  double offset = 0;
  const std::size_t at = line.column();
  line.arguments("tensor",
                 {{"shape", [&] { tensor.shape = line.with_value(sizes_of); }},
                  {"layout",
                   [&] {
                     cell = kCells[line.choice("layout", {"rows", "entries", "tiles"})];
                   }},
                  {"block",
                   [&] {
                     block = line.with_value([](const Value& value) {
                       return Extent{value.pair()[0].integer(1, kMaxTensorElements),
                                     value.pair()[1].integer(1, kMaxTensorElements)};
                     });
                   }},
                  {"dtype",
                   [&] {
                     tensor.element_bytes = line.choice("type", {"fp16", "fp32"}) == 0 ? 2 : 4;
                   }},
                  {"at",
                   [&] {
                     tensor.address = Address::unpack(line.integer(0, kAddressSpace - 1));
                     statement.is_placed = true;
                   }},
                  {"values",
                   [&] {
                     listed = line.with_value(
                         [&](const Value& value) { return length_of(list.emplace(value)); });
                   }},
                  {"fill", [&] { fill = line.with_value(&Value::real); }},
                  {"random", [&] { seed = line.integer(0, INT64_MAX); }},
                  {"file", [&] { statement.file = folder / line.with_value(&Value::text); }},
                  {"scale", [&] { scale = line.with_value(&Value::real); }},
                  {"offset", [&] { offset = line.with_value(&Value::real); }}});
  const std::array sources{list.has_value(), fill.has_value(), seed.has_value(),
                           !statement.file.empty()};
  if (std::ranges::count(sources, true) > 1)
    line.fail(at, "give only one of values, fill, random and file");
  if (!replacement.empty()) statement.file = replacement;

  line.blaming(at, [&] {
    if (!statement.file.empty()) {
      NpyArray array = load_npy(statement.file);
      if (tensor.shape.empty()) tensor.shape = array.shape;
      if (tensor.shape != array.shape) {
        throw InputError(fmt::format("{} has the shape ({}), not ({})", statement.file.string(),
                                     fmt::join(array.shape, ","), fmt::join(tensor.shape, ",")));
      }
      statement.values = [values = std::move(array.values), next = std::size_t{0}]() mutable {
        return values[next++];
      };
    }
    if (tensor.shape.empty()) throw InputError("the tensor needs a shape");
    set_layout(tensor, cell, block);
    if (statement.values) return;
    if (const std::int64_t count = count_of(tensor.shape); list && listed != count)
      throw InputError(fmt::format("the shape has {} elements, and {} are given", count, listed));
    if (list) statement.values = listed_values(*list);
    if (fill) statement.values = [value = *fill] { return value; };
    if (seed) statement.values = random_values(*seed);
  });
  if (statement.values && replacement.empty() && (scale != 1 || offset != 0))
    statement.values = [=, next = std::move(statement.values)] { return next() * scale + offset; };
  return statement;
}

}  // namespace ktsim::assembly
