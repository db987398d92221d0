// The dispatch agent's state: staging, credit, node status and the mailbox.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "isa/agent/registers.h"
#include "isa/events/blockage.h"
#include "isa/events/events.h"
#include "isa/events/stream.h"
#include "isa/flit/flit.h"
#include "isa/machine/machine.h"

namespace ktsim {

class Archive;

class Dispatcher {
 public:
  struct Staged {
    int slot = 0;
    Flit flit;
    int credit = 0;
  };

  explicit Dispatcher(const Machine& machine, const EventStream* events = nullptr)
      : machine_(machine), events_(events) {}

  [[nodiscard]] std::uint64_t read(Register offset) const;
  void write(Register offset, std::uint64_t value, Cycle cycle = kNever);
  /// The writes of one slot, while no dispatch runs.
  void stage(int slot, const FlitRegisters& values) {
    staging_.at(static_cast<std::size_t>(slot)) = values;
  }
  /// What a write would spoil if a dispatch were running.
  [[nodiscard]] std::optional<Mishap> mishap_of(Register offset, std::uint64_t value) const;

  [[nodiscard]] bool running() const { return program_.running; }
  /// True while a dispatch has flits left and credit for one.
  [[nodiscard]] bool can_dispatch() const { return running() && program_.credit != 0; }
  /// The next flit of the dispatch, addressed to what `PROG_DST` holds now.
  Staged take_staged();
  /// Each flit that was taken costs one.
  void spend_credit();
  /// The flit that a write of `TX_KICK` has released, once.
  std::optional<Flit> take_raw_flit() { return std::exchange(raw_ready_, std::nullopt); }

  /// Counts a signal. Anything else goes to the mailbox, or is lost if that is full.
  void receive(const Flit& flit);
  /// A cause that is not enabled leaves no trace, so a driver that enables none sees the RTL.
  void raise(Interrupt cause) { irq_status_ |= cause & irq_enable_; }
  [[nodiscard]] bool interrupts() const { return (irq_status_ & irq_enable_) != 0; }
  /// Staging and the nodes' status are RAMs, which keep their contents.
  void reset();

  [[nodiscard]] DispatchCounters counters(Cycle cycle) const {
    return {cycle, program_.running, program_.left, program_.credit, signals_};
  }
  [[nodiscard]] std::optional<Blockage> blockage() const;

  void persist(Archive& archive);

 private:
  void kick();
  void tell(const Mishap& mishap) const;
  [[nodiscard]] std::uint64_t capabilities() const;

  const Machine& machine_;
  const EventStream* events_;
  std::array<FlitRegisters, kStagingSlots> staging_{};
  std::array<NodeStatus, kMeshNodes> nodes_{};
  ProgramStatus program_;
  NodeId destination_;
  std::uint16_t length_ = 0;
  std::uint16_t base_ = 0;
  int slot_ = 0;
  std::uint32_t dispatched_ = 0;
  std::uint16_t signals_ = 0;
  std::uint64_t ctrl_ = 0;
  std::uint64_t irq_enable_ = 0;
  std::uint64_t irq_status_ = 0;
  FlitRegisters raw_{};
  std::optional<Flit> raw_ready_;
  std::deque<Flit> mailbox_;
  bool mailbox_overflowed_ = false;
};

}  // namespace ktsim
