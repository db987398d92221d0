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
      requester_(dram.attach(*this, &buffer_)),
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
  if (reads_.ready(cycle) || slots_.next_full_at() <= cycle) start_next(cycle);

  std::optional<Flit> flit;
  if (is_free && emitting) {
    flit = emit();
  } else if (is_free && state != State::kIdle) {
    flit = finish_step(cycle);
  }
  if (!emitting && gathered_at_ <= cycle) hand_over_entry(cycle);

  if (flit) agenda_.again();
  agenda_.at(reads_.ready_at());
  agenda_.at(writes_.ready_at());
  agenda_.at(slots_.next_full_at());
  agenda_.at(slot_freed_at_);
  agenda_.at(write_done_at_);
  agenda_.at(gathered_at_);
  if (state_ == State::kPlainRead) agenda_.at(buffer_.ready_at());
  due_at_ = emitting_ || state_ == State::kPlainRead
                ? cycle
                : std::min({reading_entries_ ? kNever : reads_.ready_at(), writes_.ready_at(),
                            slots_.next_full_at(), write_done_at_, gathered_at_});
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
  if (reads_.ready(cycle) && !reading_entries_ && !emitting_ && state_ != State::kPlainRead) {
    const MemoryRead read(reads_.front(), node_);
    if (!read.is_plain() || state_ == State::kIdle) start_read(read, cycle);
  }
  if (state_ == State::kIdle && slots_.next_full_at() <= cycle) {
    state_ = State::kWrite;
    writing_ = &slots_.issue(cycle);
    dram_.request_write(requester_, writing_->origin, writing_->address, writing_->bytes(),
                        cycle + 1);
  }
}

void MemoryPort::start_read(const MemoryRead& read, Cycle cycle) {
  if (reads_.ready_at() < cycle && read.requester() != read_.requester() &&
      read_.origin() != Origin{}) {
    context_.emit(Collision{Collision::Kind::kMemoryPort, reads_.ready_at(), node_, read_.origin(),
                            read.origin(), 0, reads_.ready_at() - cycle});
  }
  reads_.pop(cycle);
  read_ = read;
  dram_.request_read(requester_, read.origin(), read.burst_address(0), read.burst_words(),
                     cycle + 1);
  if (read.is_plain()) {
    state_ = State::kPlainRead;
  } else {
    reading_entries_ = true;
    gathering_ = 0;
    open_entry(cycle);
  }
}

std::optional<Flit> MemoryPort::finish_step(Cycle cycle) {
  if (state_ == State::kWrite) {
    if (cycle < write_done_at_) return std::nullopt;
    state_ = State::kIdle;
    write_done_at_ = kNever;
    writing_->free_at = slot_freed_at_ = cycle + kAckToFreeSlot;
    return write_ack_flit(writing_->asked, node_);
  }
  if (cycle < buffer_.ready_at()) return std::nullopt;
  const Flit flit = read_.plain_flit(buffer_.taken(), buffer_.word(buffer_.taken()));
  buffer_.take(cycle);
  if (buffer_.done()) state_ = State::kIdle;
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
    agenda_.at(buffer_.ready_at());
  } else {
    take_entry_words();
  }
}

void MemoryPort::open_entry(Cycle cycle) {
  gathers_from_ = cycle + 1 + (read_.quantises() ? kQuantiserStart : 0);
}

void MemoryPort::take_entry_words() {
  while (is_known(gathers_from_) && is_known(buffer_.ready_at())) {
    const Cycle cycle = std::max(buffer_.ready_at(), gathers_from_);
    buffer_.take(cycle);
    if (!buffer_.done()) continue;

    gathered_ = read_.make_entry(context_, gathering_, buffer_.bytes());
    gathered_at_ = cycle + (read_.quantises() ? kQuantiserCycles : kReadyFlagCycles);
    gathers_from_ = kNever;
    due_at_ = std::min(due_at_, gathered_at_);
    agenda_.at(gathered_at_);
    // The next burst is asked for at once, so DRAM's latency hides the quantiser's.
    if (gathering_ + 1 < read_.bursts()) {
      dram_.request_read(requester_, read_.origin(), read_.burst_address(gathering_ + 1),
                         read_.burst_words(), cycle + 1);
    }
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
