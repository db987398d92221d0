// Looks at each value that is written, and words the first bad one.
#include "testbench/debug/traps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "isa/base/error.h"
#include "testbench/debug/values.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

bool has_non_finite_constant(const KernelStep& step) {
  return std::ranges::any_of(
      std::span(step.chain.stages).first(static_cast<std::size_t>(step.chain.depth)),
      [](const Stage& stage) {
        return !std::ranges::all_of(stage.constants,
                                    [](Lane lane) { return std::isfinite(real_of(lane)); });
      });
}

}  // namespace

void TrapKinds::add(std::string_view name) {
  const bool all = same_name(name, "all");
  bool is_known = false;
  for (const auto& [word, kind] :
       {std::pair("nan", &nan), {"inf", &infinity}, {"saturation", &saturation}}) {
    if (all || same_name(name, word)) is_known = *kind = true;
  }
  if (!is_known) {
    throw InputError(
        fmt::format("unknown trap {}; the traps are nan, inf, saturation and all", excerpt(name)));
  }
}

Traps::Traps(HostedMesh mesh, TrapKinds kinds, std::function<void(TrapReport)> tell)
    : mesh_(mesh), kinds_(kinds), tell_(std::move(tell)) {
  mesh.context->events()
      .attach_unconverted<InstructionBegan, KernelStepBegan, ValueWritten, Saturated,
                          NonFiniteQuantised>(*this);
}

void Traps::on(const InstructionBegan& event) {
  Unit& unit = units_[event.node];
  const auto* instruction = event.instruction.as<ClusterInstruction>();
  unit.origin = event.origin;
  unit.instruction = instruction != nullptr ? std::optional(*instruction) : std::nullopt;
}

void Traps::on(const KernelStepBegan& event) {
  if (!kinds_.any()) return;
  Unit& unit = units_[event.node];
  unit.origin = event.step.origin;
  unit.step = event.step;
  unit.scalars = event.state.scalars;
  unit.vectors.clear();
  const VectorInstruction& word = event.step.instruction;
  for (int index = 0; index < kVectorRegisters; ++index) {
    if (event.step.result.reads(index) || (word.op_class() == OpClass::kStore && word.vd == index))
      unit.vectors.emplace_back(index, event.state.vectors[index]);
  }
}

void Traps::on(const ValueWritten& event) {
  if (!kinds_.nan && !kinds_.infinity) return;
  const Unit& unit = units_[event.node];
  const OpClass op_class = unit.step.instruction.op_class();
  if (event.place == ValueWritten::Place::kScalar && op_class == OpClass::kReduce)
    return check_result(unit, widen(event.as<E8M15>()), fmt::format("s{}", event.index), {});
  // A move only hands on what an earlier word has made, or a constant.
  if (event.place != ValueWritten::Place::kVector || op_class == OpClass::kMove) return;
  const VectorState& state = *mesh_.device->view(event.node).registers;
  const LaneMask lanes = op_class == OpClass::kAlu
                             ? unit.step.result.written_lanes(state, event.part)
                             : state.live_lanes(event.part);
  for (int lane = 0; const Lane value : event.as<Chunk>().lanes) {
    const int element = event.part * kChunkLanes + lane;
    if ((lanes >> lane++ & 1) != 0 && !std::isfinite(real_of(value)))
      check_result(unit, value, fmt::format("element {} of v{}", element, event.index), element);
  }
}

void Traps::check_result(const Unit& unit, Lane value, const std::string& place,
                         std::optional<int> element) {
  const double real = real_of(value);
  const bool is_nan = std::isnan(real);
  if (is_nan ? !kinds_.nan
             : !kinds_.infinity || std::isfinite(real) || has_non_finite_constant(unit.step))
    return;
  const bool loads = unit.step.instruction.op_class() == OpClass::kLoad;
  trap(unit, is_nan ? "nan" : "inf",
       fmt::format("It {} {} in {}, from {}.", loads ? "loads" : "makes", real_text(real), place,
                   loads ? "L1" : operands_text(unit, element)));
}

std::string Traps::operands_text(const Unit& unit, std::optional<int> element) {
  std::vector<std::string> operands;
  for (const auto& [index, chunks] : unit.vectors) {
    const auto at = [&, &all = chunks](int number) {
      return real_of(
          all[number / kChunkLanes].lanes[static_cast<std::size_t>(number % kChunkLanes)]);
    };
    // Of a reduction's elements, a NaN or else the largest tells most.
    int shown = element.value_or(0);
    for (int number = 0; !element && number < unit.step.result.elements; ++number) {
      if (std::isnan(at(number)) || std::abs(at(number)) > std::abs(at(shown))) shown = number;
    }
    operands.push_back(fmt::format("v{}[{}] = {}", index, shown, real_text(at(shown))));
  }
  for (int index = 0; index < kVectorRegisters; ++index) {
    if ((unit.step.result.scalars >> index & 1) != 0)
      operands.push_back(
          fmt::format("s{} = {}", index, real_text(real_of(widen(unit.scalars[index])))));
  }
  return operands.empty() ? "constants" : fmt::to_string(fmt::join(operands, ", "));
}

void Traps::on(const Saturated& event) {
  if (!kinds_.saturation) return;
  const Unit& unit = units_[event.node];
  const int lane = std::countr_zero(event.elements);
  std::string source;
  if (event.where == Saturated::Where::kSubTile) {
    const std::span<SubTile> tile = mesh_.device->view(event.node).tile;
    source = fmt::format("element {} of sub-tile {} = {}", lane, event.index,
                         real_text(tile[static_cast<std::size_t>(event.index) % tile.size()]
                                       .values[static_cast<std::size_t>(lane)]));
  } else {
    // The first chunk that is too large is the one that is being converted.
    int chunk = 0;
    const VectorRegister& chunks = unit.vectors.at(0).second;
    for (Word word;
         chunk + 1 < kRegisterChunks && mesh_.context->lanes().to_fp16(chunks[chunk], word) == 0;)
      ++chunk;
    source = operands_text(unit, chunk * kChunkLanes + lane);
  }
  trap(unit, "saturation",
       fmt::format("It clamps {} to fp16's 65504{}.", source,
                   event.address ? ", for " + to_string(*event.address + 2ULL * lane) : ""));
}

void Traps::on(const NonFiniteQuantised& event) {
  std::array<Fp16, kFp16EntryBytes / 2> halves;
  mesh_.device->read_memory(event.entry, std::as_writable_bytes(std::span(halves)));
  for (std::size_t index = 0; index < halves.size(); ++index) {
    const double real = real_of(halves[index]);
    if (std::isfinite(real) || !(std::isnan(real) ? kinds_.nan : kinds_.infinity)) continue;
    return trap(units_[event.origin.node], std::isnan(real) ? "nan" : "inf",
                fmt::format("It takes the {} at {} for a number.", real_text(real),
                            to_string(event.entry + 2 * index)));
  }
}

void Traps::trap(const Unit& unit, std::string_view kind, const std::string& what) {
  const Origin& origin = unit.origin;
  if (std::exchange(told_, origin) == origin) return;
  const std::string text =
      unit.instruction ? to_string(*unit.instruction)
                       : fmt::format("pc {}  {}", origin.pc, to_string(unit.step.instruction));
  tell_({.kind = std::string(kind),
         .mesh = mesh_.context->mesh(),
         .node = origin.node,
         .instruction = text + mesh_.context->sources().note(origin),
         .message = what});
}

}  // namespace ktsim
