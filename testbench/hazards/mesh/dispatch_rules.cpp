// Holds the host's steps against what the units do.
#include "testbench/hazards/mesh/dispatch_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "isa/machine/unit_kind.h"

namespace ktsim {

using enum Hazard;

void DispatchRules::on(const Dispatched& event) {
  const Origin& origin = event.flit.origin;
  const NodeId addressed = event.flit.header.dst;
  const NodeKind kind = program_.machine().map.kind(addressed);
  round_open_ = true;
  if (!is_unit(kind)) {
    findings_.report({.hazard = kNoUnitAtDestination,
                      .blamed = origin,
                      .cycle = event.cycle,
                      .at = addressed,
                      .clock = Domain::kAgent},
                     [addressed](const Extent& /*extent*/) {
                       return "The kick goes to " + to_string(addressed) + ", where no unit is.";
                     });
    if (origin.node == addressed) return;
  }
  Unit& unit = units_[origin.node];
  unit.last_sent = origin;
  ++unit.sent;
  if (program_.timed() || !unit.last_reader) return;
  // In program order each flit's credit is back at once, so what there is can all be in one queue.
  const Program::Signals& signals = program_.signals(origin.node);
  const auto unproven = std::ssize(signals.instructions) - signals.proven_completions();
  if (std::min<std::int64_t>(unproven, event.credit) > queue_capacity()) {
    findings_.report(
        {.hazard = kInstructionQueueDeadlock, .blamed = *unit.last_reader, .certain = false});
  }
}

void DispatchRules::on(const InstructionBegan& event) {
  Unit& unit = units_[event.node];
  unit.running = event.origin;
  ++unit.began;
  const UnitKind& kind = unit_kind(event.kind);
  if (!kind.is_token && !kind.instructions.opcode_of(event.payload).exists())
    findings_.report({kUnknownOpcode, event.origin, {}, event.cycle});
  if (event.instruction.traits().reads_memory && !unit.last_reader) unit.last_reader = event.origin;
}

void DispatchRules::on(const InstructionEnded& event) {
  Unit& unit = units_[event.node];
  ++unit.ended;
  // A host that awaits the fault itself has read its code.
  if (unit.fault && !program_.awaited_before(*unit.fault, unit.running)) {
    findings_.report({kFaultOverwritten, unit.running, *unit.fault, event.cycle});
  }
  unit.fault = event.result.fault ? std::optional(unit.running) : std::nullopt;
}

void DispatchRules::on(const AwaitMet& event) {
  const int total = program_.signals(event.node).total();
  if (!program_.timed() && total > event.signals)
    report_await(kAwaitOvershoot, event.node, event.signals, total, false);
}

void DispatchRules::on(const Mishap& event) {
  struct Wording {
    Hazard hazard;
    const char* text;
  };
  // In the order of `Mishap::Kind`.
  static constexpr std::array kWordings{
      Wording{kKickWhileRunning,
              "The host writes register {0:#x} during a dispatch, which ignores it."},
      Wording{kDispatchStateOverwritten,
              "The host writes register {0:#x} during a dispatch, whose last flits change."},
      Wording{kStagingOverflow, "A kick sends slots {1}, which do not exist."},
      Wording{kControlFlitDropped, "A flit finds the mailbox full, and is lost."},
      Wording{kControlFlitDropped, "A request finds the last one's reply still owed, and is lost."},
      Wording{kGatherIndexLags, "{2} rows within {1} start with a word of the wrong row."},
      Wording{kFillDoneEarly,
              "The mover reports a move of one burst done before it has written anything."},
      Wording{kPacketNeverArrives, "A packet for mesh {0} has no link to go on by, and is lost."},
      Wording{kPacketNeverArrives,
              "A packet for mesh {0} waits for ever: the neighbour is not the one that the switch "
              "expects, and has returned its credit as the other kind."},
      Wording{kPacketNeverArrives,
              "The host rings a doorbell while the last has not left, and one of them is lost."}};
  const auto [hazard, text] = kWordings[static_cast<std::size_t>(event.kind)];
  findings_.report(
      {hazard, {}, {}, event.cycle, {event.index, event.index, 1}, event.certain, event.node},
      [text = text](const Extent& extent) {
        return fmt::format(fmt::runtime(text), extent.first, extent.range(), extent.spoilt);
      });
}

void DispatchRules::round_over() {
  if (!std::exchange(round_open_, false)) return;
  units_.for_each([&](NodeId node, Unit& unit) {
    const Program::Signals& signals = program_.signals(node);
    const bool unawaited = signals.awaited < std::ssize(signals.instructions);
    if (unawaited && (!program_.timed() || unit.ended < unit.sent)) {
      findings_.report(
          {.hazard = kUnawaitedWork, .blamed = unit.last_sent, .certain = program_.timed()});
    }
    unit.last_reader.reset();
    unit.fault.reset();
  });
}

void DispatchRules::hung(const Hang& hang) {
  using enum Blockage::Reason;
  const auto* await = std::get_if<Await>(&hang.step);
  if (await != nullptr && hang.signals_seen > hang.signals_wanted) {
    report_await(kAwaitOvershoot, await->node, hang.signals_wanted, hang.signals_seen, true);
  } else if (await != nullptr && hang.blockages.empty()) {
    report_await(kAwaitNeverMet, await->node, hang.signals_wanted, hang.signals_seen, true);
  }
  for (const Blockage& blockage : hang.blockages) {
    const Unit& unit = units_[blockage.node];
    // With a unit stuck as well, the credit that it holds is a symptom.
    if (blockage.reason == kCredit && hang.blockages.size() == 1) {
      findings_.report({.hazard = kCreditStarvation, .blamed = {}, .at = blockage.node});
    } else if (blockage.reason == kNoHalt) {
      findings_.report({kKernelNeverHalts, unit.running}, [](const Extent& /*extent*/) {
        return std::string("The kernel goes round all of its memory, and meets no VHALT.");
      });
    } else if (blockage.reason == kStepLimit) {
      findings_.report({kKernelNeverHalts, unit.running}, [blockage](const Extent& /*extent*/) {
        return fmt::format("The kernel is at pc {} after {} steps, which is the step limit.",
                           blockage.pc, blockage.have);
      });
    } else if ((blockage.reason == kFillEntries || blockage.reason == kFillWords) &&
               program_.timed() && unit.sent - unit.began >= queue_capacity()) {
      findings_.report({kInstructionQueueDeadlock, unit.running});
    }
  }
}

void DispatchRules::report_await(Hazard hazard, NodeId node, int awaited, int sent, bool certain) {
  const Origin& last = units_[node].last_sent;
  findings_.report({.hazard = hazard,
                    .blamed = program_.in_this_round(last) ? last : Origin{},
                    .certain = certain,
                    .at = node},
                   [awaited, sent](const Extent& /*extent*/) {
                     return fmt::format(
                         "The host awaits exactly {} signals from this node, which sends {}.",
                         awaited, sent);
                   });
}

}  // namespace ktsim
