// Turns events into the rounds of a report.
#include "testbench/report/round_recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "isa/machine/unit_kind.h"
#include "isa/vector/sequencer.h"

namespace ktsim {

RoundRecorder::RoundRecorder(Context& context, Report& report, Report& first)
    : sources_(context.sources()),
      clocks_(context.clocks()),
      mesh_(context.mesh()),
      report_(report) {
  context.events()
      .attach<RoundBegan, RoundEnded, KernelStepBegan, InstructionEnded, MemoryAccessed, Saturated>(
          *this);
  context.events().subscribe<PacketSent>(
      [&report](const PacketSent& /*event*/) { report.used_links = true; });
  context.events().subscribe<OpNamed>([&report](const OpNamed& event) {
    // The control core can begin a round of its own, which has no operation's number to itself.
    if (report.names.empty() || report.names.back().op < event.op) report.names.push_back(event);
  });
  context.events().subscribe<HostAccessed>([&first](const HostAccessed& event) {
    if (!event.by_core) first.transfers.push_back(event);
  });
}

void RoundRecorder::on(const RoundBegan& event) {
  report_.rounds.emplace_back().op = event.op;
  report_.rounds.back().clock_mhz = clocks_.mhz(Domain::kMesh);
  report_.rounds.back().kernel = event.name;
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
  const UnitKind& kind = unit_kind(report_.machine.map.kind(event.node));
  const Origin& step = last_steps_[event.node.packed()];
  const std::string word = fmt::format(
      "pc {}: {}{}", step.pc, to_string(VectorInstruction::unpack(step.word)), sources_.note(step));
  const std::string message =
      kind.fault_text ? kind.fault_text(event.result.value, word) : "the code is all that is known";
  report_.rounds.back().faults.push_back({event.node, event.result.value, message});
}

void RoundRecorder::on(const MemoryAccessed& event) {
  if (!event.write || !is_known(event.cycle)) return;
  last_write_ = std::max(last_write_, event.cycle);
  update_settle_cycles();
}

void RoundRecorder::on(const Saturated& event) {
  report_.saturated += std::popcount(event.elements);
  // The order in which two units' words turn up depends on the mode.
  const auto place = [](const SaturationReport& each) {
    return std::pair(each.round, each.site.node);
  };
  const SaturationReport saturation{report_.rounds.size() - 1, event, mesh_};
  std::vector<SaturationReport>& all = report_.saturations;
  all.insert(std::ranges::upper_bound(all, place(saturation), {}, place), saturation);
  if (all.size() > Report::kListedSaturations) all.pop_back();
}

void RoundRecorder::update_settle_cycles() {
  if (is_known(ended_))
    report_.rounds.back().settle_cycles = std::max<Cycles>(last_write_ + 1 - ended_, 0);
}

}  // namespace ktsim
