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

DispatchTiming::DispatchTiming(const Context& context, Wire& wire, Timing timing)
    : context_(context),
      wire_(wire),
      is_timed_(timing == Timing::kTimed),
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

std::uint64_t DispatchTiming::read(Register offset, Cycle now, Cycle through) {
  advance(now);
  apply_writes(&Write::beat, through);
  const std::uint64_t value = dispatcher_.read(offset);
  const bool sending = now <= link_.free_at() + context_.machine().fifo_latency;
  if (offset == Register::kStatus && sending) return value | 1;
  if (offset == Register::kTxStatus && !link_.is_free(now)) return value | 1U << 16;
  return value;
}

void DispatchTiming::write(Register offset, std::uint64_t value, Cycle cycle) {
  post({offset, value, cycle, cycle + (is_strobe(offset) ? 1 : 0)});
}

void DispatchTiming::raise(Interrupt cause, Cycle cycle) { post({{}, cause, cycle, cycle, true}); }

void DispatchTiming::post(Write write) {
  auto place = writes_.end();
  while (place != writes_.begin() && (place - 1)->beat > write.beat) --place;
  write.acts = std::max(write.acts, place == writes_.begin() ? stepped_ + 1 : (place - 1)->acts);
  writes_.insert(place, write);
  agenda_.at(write.acts);
}

void DispatchTiming::reset() {
  dispatcher_.reset();
  agenda_ = {};
  link_ = LinkPort(&wire_);
  arriving_ = TimedQueue<Flit>(0);
  writes_.clear();
  registers_read_ = 0;
  owes_credit_ = starved_ = false;
}

void DispatchTiming::step(Cycle cycle) {
  stepped_ = cycle;
  const bool dispatches = dispatcher_.can_dispatch() && link_.is_free(cycle);
  if (const bool starved = dispatcher_.blockage().has_value(); starved != starved_) {
    starved_ = starved;
    if (is_timed_) context_.emit(CreditChanged{cycle, starved});
  }
  if (arriving_.ready(cycle)) {
    dispatcher_.receive(arriving_.front());
    arriving_.pop(cycle);
    ++changes_;
  }
  // A flit's credit goes in the cycle of its push, when the next flit's first read has begun.
  if (std::exchange(owes_credit_, false)) dispatcher_.spend_credit();
  apply_writes(&Write::acts, cycle);

  if (dispatches && ++registers_read_ == kRegistersAFlit) {
    registers_read_ = 0;
    const Dispatcher::Staged staged = dispatcher_.take_staged();
    context_.emit(Dispatched{stamp(cycle + 1), staged.slot, staged.flit, staged.credit});
    link_.load(staged.flit, cycle);
    owes_credit_ = true;
    if (!dispatcher_.running()) ++changes_;
  } else if (const auto raw = dispatcher_.take_raw_flit(); raw && link_.is_free(cycle)) {
    link_.load(*raw, cycle);
  }

  if (is_timed_) context_.emit(dispatcher_.counters(cycle + 1));
  const bool can_go_on = dispatcher_.can_dispatch() && is_known(link_.free_at());
  if (owes_credit_ || can_go_on || dispatcher_.blockage().has_value() != starved_) agenda_.again();
  agenda_.at(arriving_.ready_at());
  if (!writes_.empty()) agenda_.at(std::max(writes_.front().acts, cycle + 1));
}

void DispatchTiming::apply_writes(Cycle Write::*time, Cycle through) {
  for (; !writes_.empty() && writes_.front().*time <= through; writes_.pop_front()) {
    const Write& write = writes_.front();
    if (write.raises) {
      dispatcher_.raise(static_cast<Interrupt>(write.value));
      ++changes_;
    } else {
      dispatcher_.write(write.offset, write.value, stamp(write.acts));
    }
  }
}

}  // namespace ktsim
