// Turns events into the rounds of a report.
#include "testbench/report/round_recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "isa/vector/sequencer.h"

namespace ktsim {

RoundRecorder::RoundRecorder(Context& context, Report& report)
    : sources_(context.sources()), report_(report) {
  context.events()
      .attach<RoundBegan, RoundEnded, KernelStepBegan, InstructionEnded, MemoryAccessed, Saturated>(
          *this);
}

void RoundRecorder::on(const RoundBegan& event) {
  report_.rounds.emplace_back().op = event.op;
  began_ = event.cycle;
  ended_ = kNever;
}

void RoundRecorder::on(const RoundEnded& event) {
  if (!is_known(event.cycle)) return;
  ended_ = event.cycle;
  report_.rounds.back().cycles = ended_ - began_;
  update_settle_cycles();
}

void RoundRecorder::on(const KernelStepBegan& event) {
  last_steps_[event.node.packed()] = event.step.origin;
}

void RoundRecorder::on(const InstructionEnded& event) {
  if (!event.result.fault) return;
  std::string message = "an inbound burst named a missing buffer, or ran past its end";
  if (report_.machine.map.kind(event.node) == NodeKind::kVectorCore) {
    const auto fault = static_cast<VectorFault>(event.result.value);
    const Origin& step = last_steps_[event.node.packed()];
    message = describe(fault);
    if (fault != VectorFault::kBadBurst) {
      message +=
          fmt::format(", at pc {}: {}", step.pc, to_string(VectorInstruction::unpack(step.word))) +
          sources_.note(step);
    }
  }
  report_.rounds.back().faults.push_back({event.node, event.result.value, message});
}

void RoundRecorder::on(const MemoryAccessed& event) {
  if (!event.write) return;
  last_write_ = event.cycle;
  update_settle_cycles();
}

void RoundRecorder::on(const Saturated& event) {
  report_.saturated += std::popcount(event.elements);
  if (report_.saturations.size() < Report::kListedSaturations) {
    report_.saturations.push_back({report_.rounds.size() - 1, event});
  }
}

void RoundRecorder::update_settle_cycles() {
  if (is_known(ended_))
    report_.rounds.back().settle_cycles = std::max<Cycles>(last_write_ + 1 - ended_, 0);
}

}  // namespace ktsim
