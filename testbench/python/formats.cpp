// Binds the datapaths' arithmetic, over buffers that `ktsim.formats` has shaped and padded.
#include <vector>

#include "isa/base/error.h"
#include "isa/machine/context.h"
#include "isa/numerics/entry_words.h"
#include "isa/numerics/mxfp7.h"
#include "isa/numerics/standard_rounding.h"
#include "testbench/python/module.h"

namespace ktsim::python {
namespace {

using Fp32Words = std::array<Word, 2>;
using EntryWords = std::array<Word, kEntryWords>;
/// Four blocks as numpy holds them: each one's integers, then its scale.
using Blocks = std::array<std::array<std::int8_t, kBlockLength + 1>, kEntryLanes>;

/// A copy, since the datapaths need an alignment that a buffer lacks.
template <class Item>
std::vector<Item> items(const py::buffer& object) {
  const Buffer buffer(object, Buffer::kRead);
  if (buffer.bytes().size() % sizeof(Item) != 0) throw InternalError("a buffer is not padded");
  std::vector<Item> result(buffer.bytes().size() / sizeof(Item));
  std::ranges::copy(buffer.bytes(), std::as_writable_bytes(std::span(result)).begin());
  return result;
}

template <class Item, class Convert>
py::bytes converted(const std::vector<Item>& items, const Convert& convert) {
  std::vector<std::invoke_result_t<Convert, Item>> result(items.size());
  std::ranges::transform(items, result.begin(), convert);
  return bytes_of(result);
}

Context context_of(bool reference) {
  return Context({}, reference ? Numerics::kReference : Numerics::kRtl);
}

std::vector<Chunk> chunks(const Context& context, const py::buffer& fp32) {
  const auto words = items<Fp32Words>(fp32);
  std::vector<Chunk> result(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) context.lanes().from_fp32(words[i], result[i]);
  return result;
}

std::vector<Entry> entries(const Context& context, const py::buffer& fp16) {
  const auto operands = items<std::array<std::byte, kFp16EntryBytes>>(fp16);
  std::vector<Entry> result(operands.size());
  context.matrix().quantise(std::as_bytes(std::span(operands)), result);
  return result;
}

Blocks blocks_of(const Entry& entry) {
  Blocks blocks{};
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    for (std::size_t k = 0; k < kBlockLength; ++k)
      blocks[lane][k] = static_cast<std::int8_t>(entry.values[Entry::index(lane, k)]);
    blocks[lane].back() = static_cast<std::int8_t>(entry.scales[lane]);
  }
  return blocks;
}

Entry entry_of(const Blocks& blocks) {
  Entry entry;
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    for (std::size_t k = 0; k < kBlockLength; ++k)
      entry.values[Entry::index(lane, k)] = std::int16_t{blocks[lane][k]};
    entry.scales[lane] = static_cast<std::uint8_t>(blocks[lane].back());
  }
  return entry;
}

py::bytes evaluate(LaneOp op, const py::buffer& a, const py::buffer& b, const py::buffer& c,
                   bool reference) {
  const Context context = context_of(reference);
  std::vector<Chunk> first = chunks(context, a);
  const std::vector<Chunk> second = chunks(context, b);
  const std::vector<Chunk> third = chunks(context, c);
  if (second.size() != first.size() || third.size() != first.size())
    throw InternalError("the operands' lengths differ");
  context.lanes().evaluate(op, {first.data()}, {second.data()}, {third.data()}, first);
  return bytes_of(first);
}

/// Each operand is rows of `blocks` entries. The result is a word for each pair of rows.
py::bytes matmul(const py::buffer& a_fp16, const py::buffer& b_fp16, std::size_t blocks,
                 bool reference, bool pumped) {
  const Context context = context_of(reference);
  const std::vector<Entry> a = entries(context, a_fp16);
  const std::vector<Entry> b = entries(context, b_fp16);
  if (blocks == 0 || a.empty() || b.empty()) return {};
  std::vector<SubTile> row(b.size() / blocks);
  std::vector<Word> drained;
  without_gil([&] {
    for (std::size_t i = 0; i < a.size() && !interrupted(); ++i) {
      const std::size_t k = i % blocks;
      const BlockRow first{&a[i], &b.at(k), blocks, row.data(), row.size(), numerics::kUnitAnchor,
                           k == 0};
      if (pumped && k + 1 < blocks) {
        context.matrix().accumulate_pair(first, {&a.at(++i), &b.at(k + 1)});
      } else {
        context.matrix().accumulate(first);
      }
      if ((i + 1) % blocks != 0) continue;
      for (const SubTile& tile : row) context.matrix().to_fp16(tile, drained.emplace_back());
    }
  });
  return bytes_of(drained);
}

}  // namespace

void bind_formats(py::module_& module) {
  module.attr("scale_bias") = numerics::kScaleBias;
  py::enum_<LaneOp>(module, "LaneOp")
      .value("FMA", LaneOp::kFma)
      .value("EXP2", LaneOp::kExp2)
      .value("LOG2", LaneOp::kLog2)
      .value("INV", LaneOp::kInv)
      .value("RSQRT", LaneOp::kRsqrt);
  const py::call_guard<StandardRounding> rounding;
  module.def("evaluate", evaluate, rounding)
      .def("matmul", matmul, rounding)
      .def(
          "to_e8m15", [](const py::buffer& fp32) { return bytes_of(chunks(Context(), fp32)); },
          rounding)
      .def(
          "to_fp16",
          [](const py::buffer& fp32) {
            const Context context;
            return converted(chunks(context, fp32), [&](const Chunk& chunk) {
              Word word;
              context.lanes().to_fp16(chunk, word);
              return word;
            });
          },
          rounding)
      .def(
          "quantise",
          [](const py::buffer& fp16) { return converted(entries(Context(), fp16), blocks_of); },
          rounding)
      .def("pack_entries",
           [](const py::buffer& blocks, bool side_b) {
             return converted(items<Blocks>(blocks), [&](const Blocks& each) {
               return pack_entry(entry_of(each), side_b ? Side::kB : Side::kA);
             });
           })
      .def("unpack_entries", [](const py::buffer& packed, bool side_b) {
        const Side side = side_b ? Side::kB : Side::kA;
        return converted(items<EntryWords>(packed), [&](const EntryWords& words) {
          EntryAssembler assembler;
          for (std::size_t i = 0; i < kEntryWords; ++i) assembler.put(i, words[i], side);
          return blocks_of(assembler.entry(side));
        });
      });
}

}  // namespace ktsim::python
