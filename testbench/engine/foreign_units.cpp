// Counts the flits at foreign units' ports, and reports their faults, failures and silences.
#include "testbench/engine/foreign_units.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/machine/instruction_text.h"

namespace ktsim {
namespace {

/// A step of a kernel moves one word at most, and a write of it is a request and its data.
constexpr std::int64_t kFlitsAStep = 2;

}  // namespace

ForeignUnits::ForeignUnits(const Context& context, std::vector<Seat> seats, Cycles silent_cycles,
                           Report& report)
    : context_(context), seats_(std::move(seats)), silent_cycles_(silent_cycles), report_(report) {
  for (Seat& seat : seats_) {
    Watch& watch = watches_.emplace_back();
    watch.counts.node = seat.node;
    seat.make = [&watch, make = std::move(seat.make)](const char* name, const Context& in,
                                                      NodeId node) {
      std::unique_ptr<ForeignUnit> unit = make(name, in, node);
      watch.unit = unit.get();
      return unit;
    };
  }
  context.events().attach<RoundBegan, RoundEnded, FlitOffered, FlitMoved>(*this);
}

bool ForeignUnits::failed() const {
  return std::ranges::any_of(watches_,
                             [this](const Watch& watch) { return failure(watch).has_value(); });
}

void ForeignUnits::add_to(Report& report) const {
  // A unit that has failed stands still, so the hang is only a symptom.
  const bool cut_short = failed();
  if (cut_short) report.hang.reset();
  for (const Watch& watch : watches_) {
    const NodeId node = watch.counts.node;
    const bool at_work = !report.hang && watch.counts.completions < watch.counts.instructions;
    if (!cut_short && !report.stopped && !at_work) watch.unit->finish();
    ForeignReport& entry = report.foreign.emplace_back(watch.counts);
    if (const LockstepTally* tally = watch.unit->lockstep()) entry.lockstep = *tally;
    entry.failure = failure(watch);
    if (entry.failure) {
      const Cycle seen =
          entry.lockstep && entry.lockstep->mismatch ? entry.lockstep->mismatch->cycle : kNever;
      entry.trouble_at = is_known(seen) ? seen : std::min(entry.trouble_at, watch.last_sent);
    }
    if (entry.failure && !report.rounds.empty()) {
      *entry.failure += fmt::format("\n  the round began at cycle {}", round_began_.count);
    }
    if (report.hang) report.hang->waits.push_back({node, wait_text(watch)});
    std::erase_if(report.profile->units, [&](const auto& unit) { return unit.node == node; });
    std::erase_if(report.profile->banks, [&](const auto& bank) { return bank.bank.node == node; });
  }
}

void ForeignUnits::on(const FlitOffered& event) {
  note(event.link, event.cycle);
  if (Watch* watch = watch_at(event.link.to)) ++watch->offered;
}

void ForeignUnits::on(const FlitMoved& event) {
  note(event.link, event.cycle);
  if (Watch* watch = watch_at(event.link.from)) sent(*watch, event.flit, event.cycle);
  Watch* watch = watch_at(event.link.to);
  if (watch == nullptr) return;
  ++watch->counts.received;
  if (event.flit.header.type == FlitType::kInstruction) {
    ++watch->counts.instructions;
    watch->unanswered_flits = 0;
  }
}

void ForeignUnits::note(const Link& link, Cycle cycle) {
  if (link.from.is_unit() || link.to.is_unit()) last_flit_ = std::max(last_flit_, cycle);
}

ForeignUnits::Watch* ForeignUnits::watch_at(const LinkEnd& end) {
  if (!end.is_unit()) return nullptr;
  const auto found =
      std::ranges::find(watches_, end.at, [](const Watch& watch) { return watch.counts.node; });
  return found == watches_.end() ? nullptr : &*found;
}

void ForeignUnits::sent(Watch& watch, const Flit& flit, Cycle cycle) {
  ForeignReport& counts = watch.counts;
  if (!watch.unit->failure()) watch.last_sent = cycle;
  ++counts.sent;
  ++watch.unanswered_flits;
  const auto signal = decode<Signal>(flit.payload);
  if (flit.header.type != FlitType::kSignal || signal.code == SignalCode::kDataReceived) return;
  if (++counts.completions > counts.instructions) return;
  watch.unanswered_flits = 0;
  if (signal.code == SignalCode::kFault && !report_.rounds.empty() &&
      watch.unit->lockstep() == nullptr) {
    counts.trouble_at = std::min(counts.trouble_at, cycle);
    report_.rounds.back().faults.push_back(
        {counts.node, signal.argument, "the unit is foreign, so the code is all that is known"});
  }
}

std::optional<std::string> ForeignUnits::failure(const Watch& watch) const {
  if (watch.unit->failure()) return watch.unit->failure();
  if (watch.unanswered_flits / kFlitsAStep <= context_.step_limit()) return std::nullopt;
  return fmt::format(
      "{} does not stop: it has sent {} flits since an instruction came or ended, which is more "
      "than the step limit allows",
      node_text(context_.machine().map, watch.counts.node), watch.unanswered_flits);
}

std::string ForeignUnits::wait_text(const Watch& watch) const {
  const ForeignReport& counts = watch.counts;
  std::string text = fmt::format("{} is foreign, and has answered {} of its {} instructions",
                                 node_text(context_.machine().map, counts.node), counts.completions,
                                 counts.instructions);
  if (watch.offered > counts.received) text += "; it does not take its next flit";
  if (round_ended_ >= silent_at()) {
    text += fmt::format("; it has been silent for the limit of {} cycles", silent_cycles_);
  }
  return text;
}

}  // namespace ktsim
