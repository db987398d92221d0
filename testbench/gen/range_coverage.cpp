// Sorts a number by its count of bits, and follows each register's last writer and reader.
#include "testbench/gen/range_coverage.h"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "isa/cluster/instruction.h"
#include "isa/vector/command.h"

namespace ktsim {
namespace {

struct Range {
  std::string_view point;
  std::int64_t least;
  std::int64_t most;
};

/// Each field's own limits, or where those are illegal the default machine's.
constexpr auto kRanges = std::to_array<Range>({
    {"passes of a loop", 0, kMostPasses},
    {"elements of a vector", 1, kMaxVectorLength},
    {"words of a VFILL", 1, kLongestTransfer},
    {"words of a VDRAIN", 1, kLongestTransfer},
    {"first word of a VFILL", 0, kVectorL1Words - 1},
    {"first word of a VDRAIN", 0, kVectorL1Words - 1},
    {"offset of a VLD", -8192, 8191},
    {"offset of a VST", -8192, 8191},
    {"stride in words", -4096, 4095},
    {"bound of a walk", 0, 0xFFFF},
    {"first pc", 0, kKernelWords - 1},
    {"entries of a FILL", 0, 255},
    {"first entry of a FILL", 0, 255},
    {"rows of a GEMM", 0, 255},
    {"columns of a GEMM", 0, 255},
    {"blocks of a GEMM", 0, 255},
    {"sub-tiles of a DRAIN", 0, 512},
});

constexpr std::array<std::string_view, 3> kWriters{"ALU", "VLD", "move"};
constexpr std::array<std::string_view, 3> kOperands{"operand a", "operand b", "operand c"};
constexpr std::uint32_t kFarthestBin = 9;

std::string range_bin(const Range& range, std::int64_t value) {
  if (value == range.least || value == range.most || std::abs(value) <= 1)
    return std::to_string(value);
  const auto low =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::abs(value))));
  return value > 0 ? fmt::format("{}..{}", low, std::min(2 * low, range.most) - 1)
                   : fmt::format("{}..{}", 1 - 2 * low, -low);
}

}  // namespace

void RangeSampler::declare() {
  for (const auto& [point, least, most] : kRanges) {
    std::vector<std::int64_t> values{least, std::max<std::int64_t>(least, 0), most};
    for (std::int64_t power = 1; power < most; power *= 2)
      values.insert(values.end(), {power, std::max(-power, least)});
    std::ranges::sort(values);
    for (const std::int64_t value : values) range(std::string(point), value);
  }
  for (std::uint32_t steps = 1; steps <= kFarthestBin; ++steps) {
    for (const std::string_view writer : kWriters) {
      for (const std::string_view reader : kOperands)
        distance(fmt::format("{} to {}", writer, reader), steps);
      distance(fmt::format("{} to VST", writer), steps);
      distance(fmt::format("{} to move", writer), steps);
    }
    distance("write to write", steps);
    distance("read to write", steps);
  }
}

void RangeSampler::range(const std::string& point, std::int64_t value) {
  const Range& limits = *std::ranges::find(kRanges, point, &Range::point);
  if (value >= limits.least)
    bins_.hit(coverage_.ranges, point, range_bin(limits, std::min(value, limits.most)));
}

void RangeSampler::distance(const std::string& point, std::uint32_t steps) {
  bins_.hit(coverage_.dependencies, point,
            steps <= 4             ? std::to_string(steps)
            : steps < kFarthestBin ? "5..8"
                                   : "more");
}

void RangeSampler::on(const InstructionBegan& event) {
  registers_.erase(event.node);
  const auto* command = event.instruction.as<VectorCommand>();
  if (command != nullptr && command->op == CommandOp::kRun) range("first pc", command->addr);
  const auto* word = event.instruction.as<ClusterInstruction>();
  if (word == nullptr) return;
  if (word->op == ClusterOp::kFill) {
    range("entries of a FILL", word->n);
    range("first entry of a FILL", word->eoff);
  } else if (word->op == ClusterOp::kGemm) {
    range("rows of a GEMM", word->gm);
    range("columns of a GEMM", word->gn);
    range("blocks of a GEMM", word->nk);
  } else if (word->op == ClusterOp::kDrain) {
    range("sub-tiles of a DRAIN", word->n);
  }
}

void RangeSampler::on(const KernelStepBegan& event) {
  const VectorInstruction& word = event.step.instruction;
  if (event.step.fault != VectorFault::kNone) return;
  dependencies(event);
  if (word.op == VectorOp::kLoop) range("passes of a loop", event.state.loop.passes_left);
  if (word.is_alu()) range("elements of a vector", event.state.length);
  if (event.step.words == 0) return;
  const bool transfers = word.op == VectorOp::kFill || word.op == VectorOp::kDrain;
  if (transfers) {
    range("words of a " + to_string(word.op), event.step.words);
    range("first word of a " + to_string(word.op), word.l1);
  } else {
    range("offset of a " + to_string(word.op), word.off);
  }
  for (const Dimension& dimension : event.state.descriptors[word.ad].dimensions) {
    range("bound of a walk", dimension.bound);
    if (transfers && !word.node && dimension.steps() > 1)
      range("stride in words", dimension.stride / int{kWordBytes});
  }
}

void RangeSampler::dependencies(const KernelStepBegan& event) {
  const VectorInstruction& word = event.step.instruction;
  const Flow& flow = event.step.result;
  const std::uint32_t step = event.step.origin.step;
  auto& registers = registers_[event.node];
  const auto read = [&](int index, std::string_view reader) {
    Register& source = registers[index];
    if (source.written != 0)
      distance(fmt::format("{} to {}", source.writer, reader), step - source.written);
    source.read = step;
  };
  const bool loads = word.op == VectorOp::kLd;
  const bool writes = loads || flow.file == Flow::File::kVector;
  Register& target = registers[loads ? word.vd : flow.target];
  if (writes && target.written != 0) distance("write to write", step - target.written);
  if (writes && target.read != 0) distance("read to write", step - target.read);

  if (word.is_alu()) {
    const VectorOpcode& row = opcode_row(word.op);
    if (word.sa == Source::kVector) read(word.va, kOperands[0]);
    if (word.sb == Source::kVector && row.has_operand("vb")) read(word.vb, kOperands[1]);
    if (word.sc == Source::kVector && row.has_operand("vc")) read(word.vc, kOperands[2]);
  } else if (word.op == VectorOp::kSt) {
    read(word.vd, "VST");
  } else if (flow.reads(word.va)) {
    read(word.va, "move");
  }
  if (!writes) return;
  target.written = step;
  target.writer = kWriters[word.is_alu() ? 0 : loads ? 1 : 2];
}

}  // namespace ktsim
