// Serves a port's reads and writes.
#include "sc_models/core/memory_port.h"

namespace ktsim {
namespace {

/// The port is busy this far short of a queue's depth.
constexpr int kPortQueueMargin = 4;
/// From an entry's last word until its quantised form is flagged ready: the input register, three
/// cycles to find the scales, four words through a two-stage packer, and the done and ready flags.
constexpr Cycles kQuantiserCycles = 1 + 3 + (4 + 1) + 2;
/// An entry that needs no quantising passes the ready flag alone.
constexpr Cycles kReadyFlagCycles = 1;
/// The quantiser takes no word in the cycle of its start strobe.
constexpr Cycles kQuantiserStart = 1;
/// A slot is freed by a strobe from a register.
constexpr Cycles kAckToFreeSlot = 2;

}  // namespace

MemoryPort::MemoryPort(const Context& context, NodeId node, DramPort& dram, Agenda& agenda)
    : context_(context),
      node_(node),
      dram_(dram),
      agenda_(agenda),
      buffers_(context.machine()),
      requester_(dram.attach(*this, &buffers_)),
      reads_(context.machine().fifo_latency,
             context.machine().memory_queue_depth - kPortQueueMargin),
      writes_(reads_),
      slots_(context.machine()) {
  reads_.report_to(context.events(), node, QueueChanged::Queue::kReads);
  writes_.report_to(context.events(), node, QueueChanged::Queue::kWrites);
}

Cycle MemoryPort::admit(const Flit& flit, Cycle cycle) {
  const Cycle taken = std::max(reads_.room_at(cycle), writes_.room_at(cycle));
  if (is_known(taken)) {
    TimedQueue<Flit>& queue = flit.header.type == FlitType::kReadRequest ? reads_ : writes_;
    if (&queue == &writes_) context_.emit(WriteFlitTaken{taken, node_, flit});
    queue.push(flit, taken);
    due_at_ = std::min(due_at_, queue.ready_at());
    agenda_.at(queue.ready_at());
  }
  return taken;
}

std::optional<Flit> MemoryPort::step(Cycle cycle, bool is_free) {
  // Each block below goes by the registers as they stood at the start of the cycle.
  const State state = state_;
  const bool emitting = emitting_;
  if (writes_.ready(cycle)) take_write_flit(cycle);
  if (reads_.ready(cycle) || !ahead_.empty() || slots_.next_full_at() <= cycle) start_next(cycle);

  std::optional<Flit> flit;
  if (is_free && emitting) {
    flit = emit();
  } else if (is_free && state != State::kIdle) {
    flit = finish_step(cycle);
  }
  if (!emitting && gathered_at_ <= cycle) hand_over_entry(cycle);
  if (can_take_ahead()) take_ahead(cycle);

  if (flit && emitting_) {
    // The next step asks for the rest.
    agenda_.again();
    due_at_ = cycle;
    return flit;
  }
  agenda_.at(reads_.ready_at());
  agenda_.at(writes_.ready_at());
  agenda_.at(slots_.next_full_at());
  agenda_.at(slot_freed_at_);
  agenda_.at(write_done_at_);
  agenda_.at(gathered_at_);
  if (state_ == State::kPlainRead) agenda_.at(buffers_.oldest().ready_at());
  const bool takes_reads = !reading_entries_ || can_take_ahead();
  due_at_ = emitting_ || state_ == State::kPlainRead || (!reading_entries_ && !ahead_.empty())
                ? cycle
                : std::min({takes_reads ? reads_.ready_at() : kNever, writes_.ready_at(),
                            slots_.next_full_at(), write_done_at_, gathered_at_});
  if (flit && due_at_ <= cycle) agenda_.again();
  return flit;
}

std::optional<Blockage> MemoryPort::blockage() const {
  if (writes_.empty() || slots_.has_full()) return std::nullopt;
  if (writes_.front().header.type == FlitType::kWriteData)
    return Blockage{node_, Blockage::Reason::kStrayWord};
  return Blockage{node_, Blockage::Reason::kWriteSlots, 0, context_.machine().write_slots};
}

void MemoryPort::take_write_flit(Cycle cycle) {
  if (slots_.take(writes_.front(), cycle)) writes_.pop(cycle);
}

void MemoryPort::start_next(Cycle cycle) {
  const bool has_read = reads_.ready(cycle) || !ahead_.empty();
  if (has_read && !reading_entries_ && !emitting_ && state_ != State::kPlainRead) {
    const auto [read, ready] = ahead_.empty()
                                   ? std::pair(MemoryRead(reads_.front(), node_), reads_.ready_at())
                                   : ahead_.front();
    if (!read.is_plain() || state_ == State::kIdle) start_read(read, ready, cycle);
  }
  if (state_ == State::kIdle && slots_.next_full_at() <= cycle) {
    state_ = State::kWrite;
    writing_ = &slots_.issue(cycle);
    dram_.request_write(requester_, writing_->origin, writing_->address, writing_->bytes(),
                        cycle + 1);
  }
}

void MemoryPort::start_read(const MemoryRead& read, Cycle ready, Cycle cycle) {
  if (ready < cycle && read.requester() != read_.requester() && read_.origin() != Origin{}) {
    context_.emit(Collision{Collision::Kind::kMemoryPort, ready, node_, read_.origin(),
                            read.origin(), 0, ready - cycle});
  }
  read_ = read;
  const bool was_asked = !ahead_.empty();
  if (was_asked) {
    ahead_.pop_front();
    agenda_.again();
  } else {
    reads_.pop(cycle);
    asked_ = 0;
    ask(cycle);
  }
  if (read.is_plain()) {
    state_ = State::kPlainRead;
    return;
  }
  reading_entries_ = true;
  gathering_ = 0;
  open_entry(cycle);
  if (was_asked) take_entry_words();
}

inline void MemoryPort::ask(Cycle cycle) {
  const MemoryRead& read = ahead_.empty() ? read_ : ahead_.back().first;
  for (; asked_ < read.bursts() && !buffers_.is_full(); ++asked_) {
    dram_.request_read(requester_, read.origin(), read.burst_address(asked_), read.burst_words(),
                       std::max(cycle + 1, buffers_.free_at()));
  }
}

void MemoryPort::take_ahead(Cycle cycle) {
  if (!reads_.ready(cycle)) return;
  ahead_.emplace_back(MemoryRead(reads_.front(), node_), reads_.ready_at());
  reads_.pop(cycle);
  asked_ = 0;
  ask(cycle);
  agenda_.again();
}

std::optional<Flit> MemoryPort::finish_step(Cycle cycle) {
  if (state_ == State::kWrite) {
    if (cycle < write_done_at_) return std::nullopt;
    state_ = State::kIdle;
    write_done_at_ = kNever;
    writing_->free_at = slot_freed_at_ = cycle + kAckToFreeSlot;
    return write_ack_flit(writing_->asked, node_);
  }
  ReadBuffer& buffer = buffers_.oldest();
  if (cycle < buffer.ready_at()) return std::nullopt;
  const Flit flit = read_.plain_flit(buffer.taken(), buffer.word(buffer.taken()));
  buffer.take(cycle);
  if (buffer.done()) {
    state_ = State::kIdle;
    buffers_.release(cycle);
    ask(cycle);
  }
  dram_.return_words();
  return flit;
}

void MemoryPort::write_done(Cycle cycle) {
  write_done_at_ = cycle;
  due_at_ = std::min(due_at_, cycle);
  agenda_.at(cycle);
}

void MemoryPort::word_arrived() {
  if (state_ == State::kPlainRead) {
    agenda_.at(buffers_.oldest().ready_at());
  } else {
    take_entry_words();
  }
}

void MemoryPort::open_entry(Cycle cycle) {
  gathers_from_ = cycle + 1 + (read_.quantises() ? kQuantiserStart : 0);
}

void MemoryPort::take_entry_words() {
  while (is_known(gathers_from_) && is_known(buffers_.oldest().ready_at())) {
    ReadBuffer& buffer = buffers_.oldest();
    const Cycle cycle = std::max(buffer.ready_at(), gathers_from_);
    buffer.take(cycle);
    if (!buffer.done()) {
      if (buffer.taken() == buffer.arrived()) buffer.take_eagerly();
      continue;
    }

    gathered_ = read_.make_entry(context_, gathering_, buffer.bytes());
    gathered_at_ = cycle + (read_.quantises() ? kQuantiserCycles : kReadyFlagCycles);
    gathers_from_ = kNever;
    // The next burst is asked for at once, so DRAM's latency hides the quantiser's.
    buffers_.release(cycle);
    ask(cycle);
    const Cycle due = can_take_ahead() && !reads_.empty() ? cycle : gathered_at_;
    due_at_ = std::min(due_at_, due);
    agenda_.at(due);
    agenda_.at(gathered_at_);
  }
}

void MemoryPort::hand_over_entry(Cycle cycle) {
  emission_ = {gathered_, gathering_};
  emitting_ = true;
  gathered_at_ = kNever;
  agenda_.again();
  reading_entries_ = ++gathering_ < read_.bursts();
  if (reading_entries_) {
    open_entry(cycle);
    take_entry_words();
    dram_.return_words();
  }
}

Flit MemoryPort::emit() {
  const Flit flit = read_.entry_flit(emission_.entry, emission_.receiver, emission_.word,
                                     emission_.words[static_cast<std::size_t>(emission_.word)]);
  if (++emission_.word == read_.entry_words()) {
    emission_.word = 0;
    emitting_ = ++emission_.receiver < read_.receivers();
  }
  return flit;
}

}  // namespace ktsim
