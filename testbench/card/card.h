// A virtual card: a machine that a real driver works, one access at a time.
#pragma once

#include <stdexcept>

#include "testbench/card/driver_log.h"
#include "testbench/simulation.h"

namespace ktsim {

/// The driver polls a register that can never change. The message says what the units wait for.
class HangError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct CardOptions {
  RunOptions run{};
  bool record = false;
};

/// A real host is slow, so the card settles before any access to memory or the mailbox, and before
/// staging. Each of those ends the round that the dispatch registers have begun, which lets the
/// report count rounds and cycles as a replay does.
class Card {
 public:
  Card(const Machine& machine, const CardOptions& options);

  /// An offset is in the control window, and a multiple of 8. All throw `InputError` for one that
  /// is not, or for bytes outside the address space.
  std::uint64_t read_register(std::uint64_t offset);
  void write_register(std::uint64_t offset, std::uint64_t value);
  void read_memory(std::uint64_t address, std::span<std::byte> out);
  void write_memory(std::uint64_t address, std::span<const std::byte> bytes);

  /// These end the round.
  Report report();
  const Capture& recording();

 private:
  void begin_round();
  void flush_awaits();
  void settle();
  void note_poll(Register offset, std::uint64_t value);

  Simulation simulation_;
  Device& device_;
  Host host_;
  DriverLog log_;
  bool records_;
  Capture recording_;

  bool in_round_ = false;
  bool unsettled_ = false;
  Cycle last_step_;  ///< The cycle after the round's last access that did or learnt something.
  std::optional<Hang> hang_;
};

}  // namespace ktsim
