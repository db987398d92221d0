// A card's modules in a kernel of their own, and the host's time, which is the agent's.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "testbench/engine/core_gate.h"
#include "testbench/engine/kernel_scope.h"

namespace ktsim {

class ForeignUnits;

/// What the devices of a machine share. `Device` says what most of these do.
class TimedMachine {
 public:
  struct Options {
    const ForeignUnits* foreign = nullptr;  ///< It must outlive the machine.
    MakeBank banks{};
    bool has_core = false;
    /// The fast mode needs a kernel only for the control core. Its accelerators are loosely timed.
    Timing timing = Timing::kTimed;
  };

  /// The host goes on after this long without a flit at any unit's port.
  static constexpr Cycles kQuietCycles = 256;

  TimedMachine(std::span<Context* const> meshes, const Options& options);
  ~TimedMachine();

  [[nodiscard]] Timing timing() const { return timing_; }
  [[nodiscard]] Accelerator& accelerator(std::size_t mesh) const;
  [[nodiscard]] AliasedMemory& dram(std::size_t mesh);
  void access_dram(std::size_t mesh, tlm::tlm_command command, Address address,
                   std::span<const std::byte> bytes);

  std::uint64_t read(std::size_t mesh, Register offset);
  void write(std::size_t mesh, Register offset, std::uint64_t value);
  bool await_change(std::size_t mesh, Register offset, std::uint64_t mask);

  [[nodiscard]] Cycle now() const { return to_mesh(now_); }
  /// In the agent's cycles, as is the time that the host lets pass over a machine at rest.
  [[nodiscard]] Cycle host_time() const { return now_; }
  void pass(Cycles cycles) { now_ = now_ + cycles; }
  void align();
  void settle();
  [[nodiscard]] bool is_idle(std::size_t mesh);
  void persist_timing(std::size_t mesh, Archive& archive);

  // These need the control core.
  [[nodiscard]] const ControlCore::Status& core_status() const;
  void start_core(const rv32::Image& image, ControlCore::Options options);
  void halt_core();
  /// Answers the access that is held, if any, and runs up to the next. Null if the core has
  /// stopped, or waits for an interrupt that cannot come. `poll` is called now and then.
  const CoreGate::Access* next_core_access(const std::function<void()>& poll);
  /// Lets the held access through to its control socket, as one of the host's would go.
  void let_core_through();

 private:
  struct Platform;

  [[nodiscard]] Cycle to_mesh(Cycle cycle) const {
    return clocks_.not_before(Domain::kAgent, cycle, Domain::kMesh);
  }
  [[nodiscard]] Cycle from_mesh(Cycle cycle) const {
    return clocks_.not_before(Domain::kMesh, cycle, Domain::kAgent);
  }
  /// The host has let the machine settle.
  void change_rates(std::uint64_t dividers);
  Cycle next_access() { return std::exchange(now_, now_ + access_cycles_); }
  [[nodiscard]] bool foreign_failed() const;
  /// A foreign unit's clock may never let the kernel run out of events, so silence has to do.
  [[nodiscard]] Cycle deadline(Cycle now) const;

  template <class Action>
  void with_host(Action action);
  /// SystemC cannot go on after an exception. The models alone throw only if they run out of
  /// memory.
  template <class Action>
  void blaming_foreign_units(Action action);

  std::vector<const Context*> contexts_;
  const Clocks& clocks_;
  Cycles access_cycles_;
  const ForeignUnits* foreign_;
  Timing timing_;
  KernelScope kernel_;
  std::unique_ptr<Platform> platform_;
  Cycle now_{1};
  bool failed_ = false;
  /// Shared with a subscriber, since the stream may outlive the machine.
  std::shared_ptr<Cycle> last_flit_ = std::make_shared<Cycle>(kLongAgo);
};

}  // namespace ktsim
