// A virtual card: a machine that a real driver works, one access at a time.
#pragma once

#include <exception>
#include <stdexcept>

#include "testbench/engine/simulation.h"
#include "testbench/host/driver.h"
#include "testbench/input/capture_writer.h"

namespace ktsim {

/// The driver waits for something that can never happen. The message says what the units wait for.
class HangError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A foreign unit has failed. The card runs nothing more.
class MismatchError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct CardOptions {
  RunOptions run{};  ///< Its `output` and `flight_cycles` are not used.
  /// Where it keeps a capture of all that it does, up to date after each access to memory.
  std::filesystem::path record{};
};

/// `Driver` says how accesses become rounds. Every call throws `InputError` for an offset, address
/// or mesh that does not exist, and `Stopped` if `should_stop` says so. Once it has been stopped or
/// closed, the card runs nothing more, though its memory, report and recording can be read.
class Card {
 public:
  Card(const Machine& machine, const CardOptions& options);

  [[nodiscard]] const Context& context() const { return simulation_.context(); }

  [[nodiscard]] bool in_round() const { return driver_.in_round(); }

  /// A driver that reads one register over and over sleeps until it changes, which costs the same
  /// cycles. If it never can, a later read throws `HangError`.
  std::uint64_t read_register(std::uint64_t offset, int mesh = 0);
  void write_register(std::uint64_t offset, std::uint64_t value, int mesh = 0);
  /// At the addresses that instructions use.
  void read_memory(std::uint64_t address, std::span<std::byte> out);
  void write_memory(std::uint64_t address, std::span<const std::byte> bytes);
  /// Performs a capture's operations, on this card's machine. Throws `HangError`.
  void run(const Capture& capture, const OutputSink& output = {});

  /// These name the operations from now on. A round has the names with which it begins.
  void begin_region(std::string name);
  void end_region();
  void name_kernel(std::string name) { driver_.names().kernel = std::move(name); }
  void name_caller(std::string line) { driver_.names().caller = std::move(line); }
  void name_tensor(std::string name, std::uint64_t address, std::uint64_t bytes);

  /// These five end the round.
  void settle();
  /// Of the rounds so far, without the work of a whole report.
  Cycles cycles();
  /// Covers all rounds so far.
  Report report();
  /// Throws `InputError` unless the card records.
  const Capture& recording();
  /// Writes the traces. Throws `InputError` if those or the recording could not be written.
  Report close();

  /// These end the round too. docs/debugging.md explains them.
  void change_mode(Timing timing);
  [[nodiscard]] bool has_cycles() const { return simulation_.has_been_timed(); }
  /// `more` adds the caller's own state.
  using Persist = std::function<void(Archive&)>;
  Checkpoint save(const Persist& more = {});
  /// Only before anything else. If it throws, the card is of no more use.
  void restore(const Checkpoint& checkpoint, const Persist& more = {});

  News take_news(bool again) { return simulation_.take_news(again); }
  /// How many reads of memory there have been.
  [[nodiscard]] std::uint64_t reads() const { return reads_; }

 private:
  template <class Action>
  void guarded(bool runs, const Action& action);
  std::optional<Hang> perform(const Op& op, const OutputSink& output = {},
                              const FileView& file = {});
  [[noreturn]] void mismatched();
  [[noreturn]] void hung(Hang hang);
  /// A failure ends the recording, and waits for `close`.
  void save_recording();

  Simulation simulation_;
  std::optional<CaptureRecorder> recorder_;
  std::optional<GrowingCapture> saved_;
  std::exception_ptr save_failure_;
  Driver driver_;
  std::optional<Hang> hang_;
  bool stopped_ = false;
  bool closed_ = false;
  bool is_new_ = true;
  std::uint64_t reads_ = 0;

  /// The last access, if it was a read of a register.
  struct Read {
    int mesh = -1;
    Register offset{};
    std::uint64_t value = 0;
    int repeats = 0;
  } last_read_;
};

}  // namespace ktsim
