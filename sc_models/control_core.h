// The control core: an RV32IM hart as a loosely timed initiator.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <exception>
#include <functional>
#include <limits>

#include "isa/rv32/hart.h"
#include "isa/rv32/image.h"
#include "sc_models/clock.h"

namespace ktsim {

/// An instruction takes a cycle of the mesh's clock, or as long as its target says. The core runs
/// ahead of the kernel by up to the global quantum, or 4,096 cycles if none is set. It fetches
/// through DMI, and loads and stores through it wherever that reaches.
class ControlCore final : public sc_core::sc_module, private rv32::Bus {
 public:
  tlm_utils::simple_initiator_socket<ControlCore> bus{"bus"};
  /// Any number of lines. `wfi` waits until one is high, and nothing else heeds them.
  sc_core::sc_port<sc_core::sc_signal_in_if<bool>, 0, sc_core::SC_ZERO_OR_MORE_BOUND> interrupts{
      "interrupts"};

  struct Options {
    std::uint32_t entry = 0;
    std::int64_t instruction_limit = std::numeric_limits<std::int64_t>::max();
    /// Optional. Hears of each instruction: its first cycle, its length, its pc and its word.
    std::function<void(Cycle, Cycles, std::uint32_t, std::uint32_t)> stepped{};
  };

  enum class State : std::uint8_t { kRunning, kWaiting, kHalted, kTrapped, kLooping, kAtLimit };
  struct Status {
    State state = State::kHalted;
    rv32::Trap trap{};
    std::uint32_t pc = 0;  ///< Of the last instruction that it began, like `word`.
    std::uint32_t word = 0;
    std::int64_t instructions = 0;
    Cycle cycle{};       ///< The first after them.
    bool polls = false;  ///< An endless loop loads from a target.
    /// From a target or a callback. SystemC would turn it into a report of its own.
    std::exception_ptr exception{};
  };

  ControlCore(const sc_core::sc_module_name& name, const Context& context);

  /// Call it once, before the simulation or during it.
  void start(Options options);
  /// Stops it after the present instruction.
  void halt() { status_.state = State::kHalted; }
  [[nodiscard]] const Status& status() const { return status_; }
  [[nodiscard]] const sc_core::sc_event& stopped() const { return stopped_; }

 private:
  SC_HAS_PROCESS(ControlCore);

  /// A state that the core was in while all else was at rest. If it comes back, it always will.
  struct Mark {
    rv32::Hart hart;
    std::uint64_t memory_digest = 0;
    int returns = 0;
  };

  void run();
  void synchronise();
  void step();
  void trap(const rv32::Trap& trap);
  bool loops_for_ever();
  bool fetch(std::uint32_t& word);
  bool load(std::uint32_t address, unsigned bytes, std::uint32_t& value) override;
  bool store(std::uint32_t address, unsigned bytes, std::uint32_t value) override;
  std::uint64_t cycles() override;
  std::uint64_t instructions() override;
  void wait_for_interrupt() override;
  /// Null if the DMI region does not hold these bytes.
  [[nodiscard]] unsigned char* direct(std::uint32_t address, unsigned bytes) const;
  bool transport(tlm::tlm_command command, std::uint32_t address, unsigned bytes,
                 std::uint32_t& value);
  void invalidate(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) { dmi_.init(); }

  Options options_;
  Clock clock_;
  Cycle quantum_ends_;
  sc_core::sc_event started_;
  sc_core::sc_event stopped_;
  tlm::tlm_generic_payload transaction_;
  tlm::tlm_dmi dmi_;
  rv32::Hart hart_;
  Status status_;
  std::optional<Mark> mark_;
  /// Of the bytes stored through DMI. It comes back when they all do.
  std::uint64_t memory_digest_ = 0;
};

}  // namespace ktsim
