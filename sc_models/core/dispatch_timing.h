// When the dispatch agent sends its flits, and when the host's accesses take effect.
#pragma once

#include <deque>

#include "isa/agent/device.h"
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
  /// In the fast mode its events have no cycles.
  DispatchTiming(const Context& context, Wire& wire, Timing timing = Timing::kTimed);

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override;
  void accepted(std::size_t port, Cycle cycle) override;
  void advance(Cycle now) override;
  [[nodiscard]] Cycle next_wake() const override { return agenda_.next() + 1; }

  /// Samples a register in cycle `now`, after the writes whose data beats come up to `through`.
  std::uint64_t read(Register offset, Cycle now, Cycle through);
  /// A write whose data beat is in `cycle`. Writes may be made in any order, ahead of their time.
  void write(Register offset, std::uint64_t value, Cycle cycle);
  /// A cause from outside the dispatch agent.
  void raise(Interrupt cause, Cycle cycle);
  void reset();

  [[nodiscard]] const Dispatcher& state() const { return dispatcher_; }
  /// Goes up whenever a flit arrives, a dispatch ends or a cause is raised: the changes that a host
  /// polls for.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

  void persist(Archive& archive);

 private:
  struct Write {
    Register offset;
    std::uint64_t value;
    Cycle beat;
    Cycle acts;
    bool raises = false;  ///< The value is an `Interrupt`.
  };

  void step(Cycle cycle);
  void post(Write write);
  void apply_writes(Cycle Write::*time, Cycle through);
  [[nodiscard]] Cycle stamp(Cycle cycle) const { return is_timed_ ? cycle : kNever; }

  const Context& context_;
  Wire& wire_;
  bool is_timed_;
  Dispatcher dispatcher_;
  Cycle stepped_ = kLongAgo;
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
