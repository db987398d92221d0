// Drives a unit's timing as its SystemC module does.
#include "sc_models/core/lone_unit.h"

namespace ktsim {

LoneUnit::LoneUnit(const Context& context, NodeId node) {
  std::vector<BankPort*> ports;
  for (const BankId id : sides_of(context.machine(), node))
    ports.push_back(banks_.emplace_back(std::make_unique<Bank>(context, id)).get());
  timing_ = make_unit_timing(context, node, *this, ports);
}

void LoneUnit::push(const Flit& flit, Cycle cycle) {
  run_until(cycle - 1);
  inbound_.push_back({flit, cycle});
  feed();
}

std::optional<LoneUnit::TimedFlit> LoneUnit::pull(Cycle cycle) {
  if (!offered_by(kNever)) return std::nullopt;
  const TimedFlit taken{outbound_->flit, std::max({cycle, outbound_->cycle, now_ + 1})};
  run_until(taken.cycle - 1);
  outbound_.reset();
  timing_->accepted(0, taken.cycle);
  return taken;
}

std::optional<Flit> LoneUnit::offered_by(Cycle cycle) {
  while (!outbound_ && is_known(timing_->next_wake()) && timing_->next_wake() <= cycle) step();
  return outbound_ && outbound_->cycle <= cycle ? std::optional(outbound_->flit) : std::nullopt;
}

Cycle LoneUnit::send(const Flit& flit, Cycle cycle) {
  outbound_ = {flit, cycle};
  return kNever;
}

void LoneUnit::feed() {
  for (; !inbound_.empty() && is_known(inbound_free_); inbound_.pop_front()) {
    const auto& [flit, cycle] = inbound_.front();
    const Cycle taken = timing_->offer(0, flit, std::max({cycle, inbound_free_, now_ + 1}));
    inbound_free_ = is_known(taken) ? taken + 1 : kNever;
  }
}

void LoneUnit::step() {
  now_ = std::max(now_, timing_->next_wake());
  timing_->advance(now_);
  feed();
}

void LoneUnit::run_until(Cycle cycle) {
  run_through(cycle);
  now_ = std::max(now_, cycle);
}

}  // namespace ktsim
