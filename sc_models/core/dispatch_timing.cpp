// Reads staging a register a cycle, under credit.
#include "sc_models/core/dispatch_timing.h"

namespace ktsim {
namespace {

/// These writes only raise a strobe, which acts a cycle later.
bool is_strobe(Register offset) {
  return offset == Register::kProgKick || offset == Register::kProgCred ||
         offset == Register::kSigDone || offset == Register::kRxPop;
}

}  // namespace

DispatchTiming::DispatchTiming(const Context& context, Wire& wire)
    : context_(context),
      dispatcher_(context.machine(), &context.events()),
      link_(&wire),
      arriving_(0) {}

Cycle DispatchTiming::offer(std::size_t /*port*/, const Flit& flit, Cycle cycle) {
  arriving_.push(flit, cycle);
  agenda_.at(arriving_.ready_at());
  return cycle;
}

void DispatchTiming::accepted(std::size_t /*port*/, Cycle cycle) {
  link_.accepted(cycle);
  agenda_.at(cycle);
}

void DispatchTiming::advance(Cycle now) {
  while (agenda_.next() < now) step(agenda_.begin_step());
}

std::uint64_t DispatchTiming::read(Register offset, Cycle now) {
  advance(now);
  apply_writes(kNever);
  const std::uint64_t value = dispatcher_.read(offset);
  const bool sending = now <= link_.free_at() + context_.machine().fifo_latency;
  if (offset == Register::kStatus && sending) return value | 1;
  if (offset == Register::kTxStatus && !link_.is_free(now)) return value | 1U << 16;
  return value;
}

void DispatchTiming::write(Register offset, std::uint64_t value, Cycle cycle) {
  if (is_strobe(offset)) cycle = cycle + 1;
  if (!writes_.empty()) cycle = std::max(cycle, writes_.back().cycle);
  writes_.push_back({offset, value, cycle});
  agenda_.at(cycle);
}

void DispatchTiming::step(Cycle cycle) {
  const bool dispatches = dispatcher_.can_dispatch() && link_.is_free(cycle);
  if (const bool starved = dispatcher_.blockage().has_value(); starved != starved_) {
    starved_ = starved;
    context_.emit(CreditChanged{cycle, starved});
  }
  if (arriving_.ready(cycle)) {
    dispatcher_.receive(arriving_.front());
    arriving_.pop(cycle);
    ++changes_;
  }
  // A flit's credit goes in the cycle of its push, when the next flit's first read has begun.
  if (std::exchange(owes_credit_, false)) dispatcher_.spend_credit();
  apply_writes(cycle);

  if (dispatches && ++registers_read_ == kRegistersAFlit) {
    registers_read_ = 0;
    const Dispatcher::Staged staged = dispatcher_.take_staged();
    context_.emit(Dispatched{cycle + 1, staged.slot, staged.flit, staged.credit});
    link_.load(staged.flit, cycle);
    owes_credit_ = true;
    if (!dispatcher_.running()) ++changes_;
  } else if (const auto raw = dispatcher_.take_raw_flit(); raw && link_.is_free(cycle)) {
    link_.load(*raw, cycle);
  }

  context_.emit(dispatcher_.counters(cycle + 1));
  const bool can_go_on = dispatcher_.can_dispatch() && is_known(link_.free_at());
  if (owes_credit_ || can_go_on || dispatcher_.blockage().has_value() != starved_) agenda_.again();
  agenda_.at(arriving_.ready_at());
  if (!writes_.empty()) agenda_.at(writes_.front().cycle);
}

void DispatchTiming::apply_writes(Cycle through) {
  while (!writes_.empty() && writes_.front().cycle <= through) {
    dispatcher_.write(writes_.front().offset, writes_.front().value, writes_.front().cycle);
    writes_.pop_front();
  }
}

}  // namespace ktsim
