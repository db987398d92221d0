// One memory port: its queues, its entry reader, and the machine for plain reads and writes.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "isa/agent/memory_read.h"
#include "isa/events/blockage.h"
#include "sc_models/core/dram_port.h"
#include "sc_models/core/timed_queue.h"
#include "sc_models/core/write_slots.h"

namespace ktsim {

/// Nothing orders a read against a write. An entry read runs beside writes; a plain read shares a
/// state machine with them and wins. The RTL has one burst in flight, so DRAM's latency sets the
/// pace. With more `outstanding_reads` the port asks for the next bursts in its queue ahead of
/// their turn, and still answers in order.
class MemoryPort final : private DramPort::Client {
 public:
  MemoryPort(const Context& context, NodeId node, DramPort& dram, Agenda& agenda);

  [[nodiscard]] NodeId node() const { return node_; }

  /// Queues a request or write data, and says in which cycle. `kNever` while either queue is full.
  Cycle admit(const Flit& flit, Cycle cycle);
  /// It has nothing to do before this cycle.
  [[nodiscard]] Cycle due_at() const { return due_at_; }
  /// One cycle. Returns the flit that it puts in its outbound register, if that `is_free`.
  std::optional<Flit> step(Cycle cycle, bool is_free);
  /// What holds its writes up, once the machine is at rest.
  [[nodiscard]] std::optional<Blockage> blockage() const;

  [[nodiscard]] bool has_write() const { return slots_.has_any(); }

 private:
  enum class State : std::uint8_t { kIdle, kPlainRead, kWrite };

  void word_arrived() override;
  void write_done(Cycle cycle) override;

  void take_write_flit(Cycle cycle);
  void start_next(Cycle cycle);
  /// `ready` is when it came to the head of the queue.
  void start_read(const MemoryRead& read, Cycle ready, Cycle cycle);
  /// Asks DRAM for bursts of the requests that it has taken, while there are buffers.
  void ask(Cycle cycle);
  /// Takes a request before its turn, if there is a buffer for it.
  void take_ahead(Cycle cycle);
  [[nodiscard]] bool can_take_ahead() const { return buffers_.size() != 1 && !buffers_.is_full(); }
  /// The plain word or the acknowledgement that can go out in this cycle.
  std::optional<Flit> finish_step(Cycle cycle);

  void open_entry(Cycle cycle);
  /// An entry's words are taken as soon as they come, so their cycles need no stepping.
  void take_entry_words();
  void hand_over_entry(Cycle cycle);
  Flit emit();

  const Context& context_;
  NodeId node_;
  DramPort& dram_;
  Agenda& agenda_;
  ReadBuffers buffers_;
  std::size_t requester_;
  TimedQueue<Flit> reads_;
  TimedQueue<Flit> writes_;
  WriteSlots slots_;

  Cycle due_at_ = kNever;
  State state_ = State::kIdle;
  MemoryRead read_;
  std::deque<std::pair<MemoryRead, Cycle>> ahead_;
  int asked_ = 1;  ///< Bursts of the last request that it has taken.
  WriteSlots::Slot* writing_ = nullptr;
  Cycle write_done_at_ = kNever;
  Cycle slot_freed_at_ = kLongAgo;

  // The entry reader gathers one entry while the one before is sent.
  bool reading_entries_ = false;
  int gathering_ = 0;
  Cycle gathers_from_ = kNever;
  Cycle gathered_at_ = kNever;
  std::array<Word, kEntryWords> gathered_;
  struct Emission {
    std::array<Word, kEntryWords> words;
    int entry = 0;
    int receiver = 0;
    int word = 0;
  } emission_;
  bool emitting_ = false;
};

}  // namespace ktsim
