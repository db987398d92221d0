// Where a requester takes the data of the reads that it has under way.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "isa/base/cycle.h"
#include "isa/base/word.h"
#include "isa/flit/origin.h"
#include "isa/machine/machine.h"

namespace ktsim {

/// One read's. When it is full, the shared return path stops for everyone.
class ReadBuffer {
 public:
  Origin origin;
  Address address;

  /// It has room for `room` words at a time.
  void expect(int words, int room) {
    data_.resize(static_cast<std::size_t>(words));
    stamps_.resize(data_.size());
    words_ = words;
    room_ = room;
    arrived_ = taken_ = 0;
    is_eager_ = false;
  }

  [[nodiscard]] int words() const { return words_; }
  [[nodiscard]] int taken() const { return taken_; }
  [[nodiscard]] bool done() const { return taken_ == words_; }
  /// The first cycle in which the requester can take its next word, if that is known.
  [[nodiscard]] Cycle ready_at() const {
    return taken_ == arrived_ ? kNever : std::max(stamps_[at(taken_)], last_taken_ + 1);
  }
  void take(Cycle cycle) { stamps_[at(taken_++)] = last_taken_ = cycle; }

  [[nodiscard]] int arrived() const { return arrived_; }
  [[nodiscard]] bool all_arrived() const { return arrived_ == words_; }
  /// The first cycle in which the next word can enter, if that is known.
  [[nodiscard]] Cycle room_at() const {
    if (arrived_ < room_) return kLongAgo;
    return arrived_ - taken_ < room_ ? stamps_[at(arrived_ - room_)] + 1 : kNever;
  }
  /// Returns true if the word is taken, and the requester need not hear of it.
  bool put(Cycle cycle) {
    stamps_[at(arrived_++)] = cycle + 1;
    if (!is_eager_ || all_arrived()) return false;
    take(std::max(cycle, last_taken_) + 1);
    return true;
  }
  /// The requester has taken all so far. It takes each further word, but the last, as soon as it
  /// can.
  void take_eagerly() { is_eager_ = true; }

  [[nodiscard]] std::span<std::byte> bytes() { return std::as_writable_bytes(std::span(data_)); }
  [[nodiscard]] const Word& word(int index) const { return data_[at(index)]; }

 private:
  static std::size_t at(int word) { return static_cast<std::size_t>(word); }

  std::vector<Word> data_;
  std::vector<Cycle> stamps_;  ///< When each word can be taken; after that, when it was.
  int words_ = 0;
  int room_ = 0;
  int arrived_ = 0;
  int taken_ = 0;
  bool is_eager_ = false;
  Cycle last_taken_ = kLongAgo;
};

/// A buffer for each of `outstanding_reads`, used in turn. The RTL's one is two registers. Of
/// several, each holds a whole burst, since it has to wait for those before it.
class ReadBuffers {
 public:
  static constexpr int kRegisters = 2;

  explicit ReadBuffers(const Machine& machine)
      : slots_(static_cast<std::size_t>(machine.outstanding_reads)) {}

  [[nodiscard]] std::size_t size() const { return slots_.size(); }
  [[nodiscard]] bool is_empty() const { return used_ == 0; }
  [[nodiscard]] bool is_full() const { return used_ == slots_.size(); }
  /// The first cycle in which another read can be asked for, if that is known.
  [[nodiscard]] Cycle free_at() const { return is_full() ? kNever : slots_[next_].free_at; }

  /// Returns the number of the buffer.
  std::size_t claim(const Origin& origin, Address address, int words) {
    ReadBuffer& buffer = slots_[next_].buffer;
    buffer.origin = origin;
    buffer.address = address;
    buffer.expect(words, size() == 1 ? kRegisters : words);
    ++used_;
    return std::exchange(next_, following(next_));
  }
  [[nodiscard]] ReadBuffer& operator[](std::size_t number) { return slots_[number].buffer; }
  [[nodiscard]] ReadBuffer& oldest() { return slots_[oldest_].buffer; }
  /// The oldest has given its last word in `cycle`.
  void release(Cycle cycle) {
    slots_[std::exchange(oldest_, following(oldest_))].free_at = cycle + 1;
    --used_;
  }

 private:
  struct Slot {
    ReadBuffer buffer;
    Cycle free_at = kLongAgo;
  };

  [[nodiscard]] std::size_t following(std::size_t number) const {
    return number + 1 == slots_.size() ? 0 : number + 1;
  }

  std::vector<Slot> slots_;
  std::size_t oldest_ = 0;
  std::size_t next_ = 0;
  std::size_t used_ = 0;
};

}  // namespace ktsim
