// Makes the bins from the field tables, and fills them from the event stream.
#include "testbench/gen/coverage.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/cluster/instruction.h"
#include "isa/vector/sequencer.h"
#include "testbench/gen/range_coverage.h"
#include "testbench/gen/rounding_coverage.h"

namespace ktsim {
namespace {

/// A field up to this wide has a bin for each value.
constexpr int kNarrowBits = 4;

/// The fields that mean something in an instruction.
Forms used_forms(const ClusterInstruction& instruction) { return instruction.used_forms(); }
Forms used_forms(const auto& record) { return record.form(); }

/// Empty for an opcode that the unit lacks.
template <class Record>
std::string mnemonic(const Record& record) {
  Record bare{};
  bare.op = record.op;
  std::string text = to_string(bare);
  return text.starts_with("OP_") ? "" : text;
}

template <class Record, class Value>
std::string bin_of(const Field<Record, Value>& field, const Record& record) {
  const std::uint64_t raw = field.raw(record);
  if (field.bits.width() + std::max(field.upper.width(), 0) > kNarrowBits) {
    if (raw == 0) return "zero";
    if (field.notation != Notation::kSigned) return "non-zero";
    return static_cast<std::int64_t>(raw) < 0 ? "negative" : "positive";
  }
  if constexpr (requires { to_string(record.*field.member); }) {
    return to_string(record.*field.member);
  } else {
    return std::to_string(raw);
  }
}

std::string length_class(int length) {
  if (length == kMaxVectorLength) return "full";
  if (length % kChunkLanes == 0) return "whole chunks";
  return length < kChunkLanes ? "under a chunk" : "partial chunk";
}

class Sampler {
 public:
  Sampler(Coverage& coverage, CoverBins& bins) : coverage_(coverage), bins_(bins) {}

  void declare() {
    declare_instructions<ClusterInstruction>("cluster");
    declare_instructions<VectorCommand>("vector core");
    declare_instructions<VectorInstruction>("kernel");
    for (std::size_t code = 0; code < kVectorOpcodes.size(); ++code) {
      const VectorInstruction word{static_cast<VectorOp>(code)};
      if (!word.is_alu()) continue;
      for (const auto& [mode, depth] : kChains) {
        for (int stage = 0; stage < depth; ++stage) lane_use(word, mode, stage);
      }
    }
    for (int length = 1; length <= kMaxVectorLength; ++length) vector_length(length);
    for (const NodeKind to : {NodeKind::kMemoryPort, NodeKind::kCluster, NodeKind::kVectorCore}) {
      route("DRAIN", to);
      route("VDRAIN", to);
    }
    for (int bits = 0; bits < 8; ++bits) sweep((bits & 4) != 0, (bits & 2) != 0, (bits & 1) != 0);
    for (auto code = next(VectorFault::kNone); describe(code) != describe(VectorFault::kNone);
         code = next(code)) {
      fault(NodeKind::kVectorCore, static_cast<std::uint32_t>(code));
    }
    fault(NodeKind::kCluster, 0);
  }

  void on(const InstructionBegan& event, const Machine& machine) {
    if (const auto* command = event.instruction.as<VectorCommand>())
      instruction("vector core", *command);
    if (event.instruction.as<ClusterInstruction>() == nullptr) return;
    const ClusterInstruction& word = *event.instruction.as<ClusterInstruction>();
    instruction("cluster", word);
    if (word.op == ClusterOp::kGemm) sweep(machine.pumped, word.acc, word.emit);
    if (word.op == ClusterOp::kDrain) {
      route("DRAIN", word.dnode ? machine.map.kind(word.dst) : NodeKind::kMemoryPort);
    }
  }

  void on(const KernelStepBegan& event, const Machine& machine) {
    const KernelStep& step = event.step;
    const bool works = step.fault == VectorFault::kNone;
    for (int stage = 0; stage < std::max(step.chain.depth, 1); ++stage) {
      const auto word =
          VectorInstruction::unpack(event.state.kernel[(step.origin.pc + stage) % kKernelWords]);
      // The lanes take any later word of a chain for an ALU word.
      if (stage > 0 && !word.is_alu()) continue;
      instruction("kernel", word);
      if (works && word.is_alu()) lane_use(word, event.state.mode, stage);
    }
    const VectorInstruction& head = step.instruction;
    if (works && head.is_alu()) vector_length(event.state.length);
    if (works && head.op == VectorOp::kDrain) {
      route("VDRAIN", head.node ? machine.map.kind(head.dst) : NodeKind::kMemoryPort);
    }
  }

  void on(const InstructionEnded& event, const Machine& machine) {
    if (event.result.fault) fault(machine.map.kind(event.node), event.result.value);
  }

 private:
  static constexpr std::array kChains{std::pair{Mode::kFlat, 1}, std::pair{Mode::kD2, 2},
                                      std::pair{Mode::kD4, kLongestChain}};

  template <class Enum>
  static Enum next(Enum value) {
    return static_cast<Enum>(static_cast<int>(value) + 1);
  }

  /// Every opcode, with every other bit set and then each field at each small value and at -1.
  template <class Record>
  void declare_instructions(const std::string& unit) {
    constexpr std::uint64_t kOnes = ~std::uint64_t{0};
    const Bits opcode = std::get<0>(Record::fields()).bits;
    for (std::uint64_t code = 0; code <= opcode.mask(); ++code) {
      Word word{{kOnes, kOnes, kOnes, kOnes}};
      word.set(opcode, code);
      const auto record = decode<Record>(word);
      const std::string name = mnemonic(record);
      if (name.empty()) continue;
      bins_.hit(coverage_.opcodes, unit, name);
      for_each_used_field(record, [&](const auto& field) {
        for (std::uint64_t value = 0; value <= 1U << kNarrowBits; ++value) {
          Word varied;
          varied.set(field.bits, (value < 1U << kNarrowBits ? value : kOnes) & field.bits.mask());
          field_value(name, field, decode<Record>(varied));
        }
      });
    }
  }

  template <class Record, class Visit>
  static void for_each_used_field(const Record& record, Visit visit) {
    const Forms forms = used_forms(record);
    const auto one = [&](const auto& field) {
      if (!field.name.empty() && (field.forms & forms) != 0) visit(field);
    };
    std::apply([&](const auto&... each) { (one(each), ...); }, Record::fields());
  }

  template <class Record>
  void instruction(const std::string& unit, const Record& record) {
    const std::string name = mnemonic(record);
    if (name.empty()) return;
    bins_.hit(coverage_.opcodes, unit, name);
    for_each_used_field(record, [&](const auto& field) { field_value(name, field, record); });
  }

  template <class Record, class Value>
  void field_value(const std::string& opcode, const Field<Record, Value>& field,
                   const Record& record) {
    bins_.hit(coverage_.fields, fmt::format("{} {}", opcode, field.name), bin_of(field, record));
  }

  void lane_use(const VectorInstruction& word, Mode mode, int stage) {
    bins_.hit(
        coverage_.modes, to_string(word.op) + " lanes",
        mode == Mode::kFlat ? to_string(mode) : fmt::format("{} stage {}", to_string(mode), stage));
  }
  void vector_length(int length) {
    bins_.hit(coverage_.modes, "vector length", length_class(length));
  }
  void route(const std::string& opcode, NodeKind to) {
    bins_.hit(coverage_.modes, opcode + " target", std::string(to_string(to)));
  }
  void sweep(bool pumped, bool accumulates, bool emits) {
    bins_.hit(
        coverage_.modes, pumped ? "GEMM pumped" : "GEMM unpumped",
        fmt::format("{}{}", accumulates ? "accumulates" : "opens", emits ? " and emits" : ""));
  }
  /// A cluster has one fault, and gives a count for its code.
  void fault(NodeKind kind, std::uint32_t code) {
    bins_.hit(coverage_.faults, fmt::format("{} fault", to_string(kind)),
              kind == NodeKind::kCluster ? "bad burst" : std::to_string(code));
  }

  Coverage& coverage_;
  CoverBins& bins_;
};

}  // namespace

int CoverGroup::covered() const {
  int count = 0;
  for (const CoverPoint& point : points) {
    for (const CoverPoint::Bin& bin : point.bins) count += bin.hits > 0 ? 1 : 0;
  }
  return count;
}

int CoverGroup::total() const {
  int count = 0;
  for (const CoverPoint& point : points) count += static_cast<int>(point.bins.size());
  return count;
}

Coverage::Coverage() {
  CoverBins bins(*this, true);
  Sampler(*this, bins).declare();
  RangeSampler(*this, bins).declare();
  RoundingSampler(*this, bins).declare();
}

void Coverage::add(const Capture& capture, RunOptions options, const std::vector<NodeId>& units) {
  CoverBins bins(*this, false);
  Sampler sampler(*this, bins);
  RangeSampler ranges_sampler(*this, bins);
  RoundingSampler rounding_sampler(*this, bins);
  const auto counted = [&](auto sample) {
    return [&units, sample](const auto& event) {
      if (units.empty() || std::ranges::count(units, event.node) != 0) sample(event);
    };
  };
  const auto sample = counted([&](const auto& event) {
    sampler.on(event, capture.machine);
    if constexpr (!std::is_same_v<decltype(event), const InstructionEnded&>)
      ranges_sampler.on(event);
  });
  const auto sample_values = counted([&](const auto& event) { rounding_sampler.on(event); });
  options.hazards.check = false;
  options.observe = [&](EventStream& events) {
    events.subscribe<InstructionBegan>(sample);
    events.subscribe<KernelStepBegan>(sample);
    events.subscribe<InstructionEnded>(sample);
  };
  runs.push_back({capture.source, run_capture(capture, options).outcome()});
  options.timing = Timing::kFast;
  options.observe = [&](EventStream& events) {
    events.subscribe<KernelStepBegan>(sample_values);
    events.subscribe<ValueWritten>(sample_values);
  };
  run_capture(capture, options);
}

std::vector<std::int64_t> Coverage::hits() const {
  std::vector<std::int64_t> all;
  for (const CoverGroup* group : groups()) {
    for (const CoverPoint& point : group->points)
      std::ranges::transform(point.bins, std::back_inserter(all), &CoverPoint::Bin::hits);
  }
  return all;
}

void Coverage::add_hits(const std::vector<std::int64_t>& hits) {
  std::size_t at = 0;
  for (CoverGroup* group : groups_of(*this)) {
    for (CoverPoint& point : group->points) {
      for (CoverPoint::Bin& bin : point.bins) bin.hits += hits.at(at++);
    }
  }
}

}  // namespace ktsim
