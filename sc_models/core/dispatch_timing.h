// When the dispatch agent sends its flits, and when the host's accesses take effect.
#pragma once

#include <deque>

#include "isa/agent/dispatcher.h"
#include "isa/machine/context.h"
#include "sc_models/core/part.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

class Archive;

/// Signals and register writes come with no warning, so it evaluates a cycle once that is over.
/// Its outbound FIFO is the memory agent's input, like every other receiver's.
class DispatchTiming final : public Part {
 public:
  DispatchTiming(const Context& context, Wire& wire);

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override;
  void accepted(std::size_t port, Cycle cycle) override;
  void advance(Cycle now) override;
  [[nodiscard]] Cycle next_wake() const override { return agenda_.next() + 1; }

  /// Samples a register in cycle `now`, after every write that was made before this call.
  std::uint64_t read(Register offset, Cycle now);
  /// A write whose data beat is in `cycle`.
  void write(Register offset, std::uint64_t value, Cycle cycle);

  [[nodiscard]] const Dispatcher& state() const { return dispatcher_; }
  /// Goes up whenever a flit arrives or a dispatch ends: the changes that a host polls for.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

  void persist(Archive& archive);

 private:
  struct Write {
    Register offset;
    std::uint64_t value;
    Cycle cycle;
  };

  void step(Cycle cycle);
  void apply_writes(Cycle through);

  const Context& context_;
  Dispatcher dispatcher_;
  Agenda agenda_;
  LinkPort link_;
  TimedQueue<Flit> arriving_;
  std::deque<Write> writes_;
  int registers_read_ = 0;
  bool owes_credit_ = false;
  bool starved_ = false;
  std::uint64_t changes_ = 0;
};

}  // namespace ktsim
