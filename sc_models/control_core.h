// The control core: an RV32IM hart as a loosely timed initiator.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>

#include <exception>
#include <functional>

#include "isa/rv32/hart.h"
#include "isa/rv32/image.h"
#include "sc_models/clock.h"

namespace ktsim {

/// An instruction takes a cycle, or as long as its target says. The core runs a quantum ahead of
/// the kernel. It fetches through DMI, and loads and stores through it wherever that reaches. It is
/// a method process, so a target may not wait.
class ControlCore final : public sc_core::sc_module, private rv32::Bus {
 public:
  tlm_utils::simple_initiator_socket<ControlCore> bus{"bus"};

  struct Options {
    std::uint32_t entry = 0;
    std::int64_t instruction_limit = 0;
    /// Asked now and then. True if from this cycle on only a store can change what a load gets.
    std::function<bool(Cycle)> at_rest;
    /// Optional. Hears of each instruction: its first cycle, its length, its pc and its word.
    std::function<void(Cycle, Cycles, std::uint32_t, std::uint32_t)> stepped;
  };

  enum class State : std::uint8_t { kRunning, kHalted, kTrapped, kLooping, kAtLimit };
  struct Status {
    State state = State::kRunning;
    rv32::Trap trap{};
    std::uint32_t pc = 0;  ///< Of the last instruction that it began, like `word`.
    std::uint32_t word = 0;
    std::int64_t instructions = 0;
    Cycle cycle{};  ///< The first after them.
    /// From a target or a callback. SystemC would turn it into a report of its own.
    std::exception_ptr exception{};
  };

  ControlCore(const sc_core::sc_module_name& name, const Machine& machine, Options options);

  /// Stops it after the present instruction.
  void halt() { status_.state = State::kHalted; }
  [[nodiscard]] const Status& status() const { return status_; }

 private:
  SC_HAS_PROCESS(ControlCore);

  /// The global quantum is the process's, which other platforms share.
  struct Keeper : tlm_utils::tlm_quantumkeeper {
    sc_core::sc_time compute_local_quantum() override { return quantum; }
    sc_core::sc_time quantum;
  };
  /// A state that the core was in while all else was at rest. If it comes back, it always will.
  struct Mark {
    rv32::Hart hart;
    std::uint64_t memory_digest = 0;
    int returns = 0;
  };

  void run_quantum();
  void step();
  void trap(const rv32::Trap& trap);
  bool loops_for_ever();
  bool fetch(std::uint32_t& word);
  bool load(std::uint32_t address, unsigned bytes, std::uint32_t& value) override;
  bool store(std::uint32_t address, unsigned bytes, std::uint32_t value) override;
  /// Null if the DMI region does not hold these bytes.
  [[nodiscard]] unsigned char* direct(std::uint32_t address, unsigned bytes) const;
  bool transport(tlm::tlm_command command, std::uint32_t address, unsigned bytes,
                 std::uint32_t& value);
  void invalidate(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) { dmi_.init(); }

  Options options_;
  Clock clock_;
  sc_core::sc_time period_;
  Keeper keeper_;
  tlm::tlm_generic_payload transaction_;
  tlm::tlm_dmi dmi_;
  rv32::Hart hart_;
  Status status_;
  std::optional<Mark> mark_;
  /// Of the bytes stored through DMI. It comes back when they all do.
  std::uint64_t memory_digest_ = 0;
};

}  // namespace ktsim
