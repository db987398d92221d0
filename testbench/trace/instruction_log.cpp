// Writes instructions as lines.
#include "testbench/trace/instruction_log.h"

#include <fmt/format.h>

#include "isa/rv32/hart.h"
#include "isa/vector/sequencer.h"
#include "testbench/trace/value_text.h"

namespace ktsim {
namespace {

/// It marks the control core's lines, which have no node.
constexpr int kCoreRank = 1;

}  // namespace

InstructionLog::InstructionLog(const std::filesystem::path& path, Context& context,
                               const TraceScope& scope)
    : OrderedLines(path, context, scope), sources_(context.sources()) {
  write("# round     start       end  node   instruction\n");
  context.events().attach<InstructionBegan, KernelStepBegan, InstructionEnded>(*this);
  if (scope.shows_core()) context.events().attach<FirmwareStepped>(*this);
  if (scope.filter().has(SignalGroup::kValues)) {
    context.events().demand_promptness();
    context.events().attach<ValueWritten>(*this);
  }
}

void InstructionLog::on(const InstructionBegan& event) {
  units_[event.node].instruction = {event.cycle,
                                    event.instruction.text() + sources_.note(event.origin)};
}

void InstructionLog::on(const KernelStepBegan& event) {
  std::optional<Running>& word = units_[event.node].word;
  end(word, event.node, event.cycle - 1);
  word = {event.cycle,
          fmt::format("  {:3}: {}", event.step.origin.pc, to_string(event.step.instruction)) +
              sources_.note(event.step.origin)};
}

void InstructionLog::on(const InstructionEnded& event) {
  UnitState& unit = units_[event.node];
  if (event.result.fault && unit.instruction) {
    unit.instruction->text += fmt::format("  # fault {}", event.result.value);
  }
  end(unit.word, event.node, event.cycle);
  end(unit.instruction, event.node, event.cycle);
}

void InstructionLog::on(const ValueWritten& event) {
  const Origin& origin = event.origin;
  const bool is_only_shown = event.place <= ValueWritten::Place::kPredicate && origin == Origin{};
  if (is_only_shown || !scope().filter().has(event.node)) return;
  std::string writer = origin.node != event.node ? to_string(origin.node) + " " : "";
  if (origin.step != 0) writer += fmt::format("pc {} ", origin.pc);
  add({event.cycle, event.node, -1, fmt::format("         {}-> {}\n", writer, to_string(event))});
}

void InstructionLog::on(const FirmwareStepped& event) {
  add({event.cycle + (event.cycles - 1), NodeId{}, kCoreRank,
       fmt::format("{:08x}: {}{}{}\n", event.pc, rv32::to_text(event.word, event.pc),
                   event.symbol.empty() ? "" : "  # ", event.symbol),
       event.cycle});
}

void InstructionLog::finish(const Report& report) {
  write_before(kNever);
  for (const auto& [node, unit] : units_) {
    for (const std::optional<Running>& running : {unit.word, unit.instruction}) {
      if (running) write(fmt::format("# never ends on {}: {}\n", to_string(node), running->text));
    }
  }
  OrderedLines::finish(report);
}

std::string InstructionLog::prefix(const Line& line) const {
  // An instruction that began in an earlier round starts below zero.
  const auto at = scope().in_round(line.cycle);
  const bool is_core = line.rank == kCoreRank;
  // The core starts long before it is known when the first round will, so it counts from reset.
  const bool from_reset = is_core && at.cycle < 0 && is_known(line.cycle);
  const Cycle zero = from_reset ? Cycle{} : line.cycle - at.cycle;
  const auto column = [&](Cycle cycle) {
    return is_known(cycle) ? std::to_string(cycle - zero) : "-";
  };
  return fmt::format("{:>7} {:>9} {:>9}  {:<6} ", from_reset ? "-" : std::to_string(at.round),
                     column(line.began), column(line.cycle),
                     is_core ? "core" : to_string(line.node));
}

void InstructionLog::end(std::optional<Running>& running, NodeId node, Cycle last_cycle) {
  if (running) add({last_cycle, node, 0, running->text + "\n", running->began});
  running.reset();
}

}  // namespace ktsim
