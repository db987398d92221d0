// The host's sockets, and its sleep.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "sc_models/accelerator.h"
#include "sc_models/dram.h"

namespace ktsim {

/// The host's program runs outside the kernel, which it starts and stops. It needs no thread.
/// Its cycles are the agent's.
class HostBridge final : public sc_core::sc_module {
 public:
  struct Mesh {
    const Context& context;
    Accelerator& accelerator;
    Dram& dram;
  };

  /// It binds itself to each mesh's control window and DRAM. In the fast mode observers are not
  /// told the time.
  HostBridge(const sc_core::sc_module_name& name, std::span<const Mesh> meshes, Timing timing);

  [[nodiscard]] Cycle now() const { return clock_.now(); }
  [[nodiscard]] Cycle next_edge() const { return clock_.after({}); }

  void access_memory(std::size_t mesh, tlm::tlm_command command, Address address,
                     std::span<const std::byte> bytes);
  /// Runs the kernel up to `cycle`, and samples the register.
  std::uint64_t read(std::size_t mesh, Register offset, Cycle cycle);
  /// A write may be ahead of the kernel, unless it is the mover's or the interlink's.
  void write(std::size_t mesh, Register offset, std::uint64_t value, Cycle cycle);

  /// Passes on an access of the control core's, from its thread.
  void forward(std::size_t mesh, tlm::tlm_generic_payload& transaction);
  /// Throws `InputError` with the cause if a control socket has refused the access.
  void check(std::size_t mesh, const tlm::tlm_generic_payload& transaction) const;

  [[nodiscard]] sc_core::sc_time until(Cycle cycle) const { return clock_.until(cycle); }
  void run_until(Cycle cycle);
  /// Keeps the time and the clocks of an idle machine. It loads only into a new one.
  void persist(Archive& archive);
  /// Runs the kernel until the bits of a register under `mask` change. False if it runs out of
  /// events first, since then they never will, or if `deadline` has passed. That is asked again
  /// whenever it is reached.
  bool sleep_on(std::size_t mesh, Register offset, std::uint64_t mask,
                const std::function<Cycle()>& deadline);
  /// The same, until a process calls `wake`.
  bool sleep(const std::function<Cycle()>& deadline);
  void wake();

 private:
  SC_HAS_PROCESS(HostBridge);

  struct Sockets {
    explicit Sockets(const Mesh& mesh);

    const Context& context;
    const Accelerator& accelerator;
    tlm_utils::simple_initiator_socket<HostBridge, kControlBits> control;
    tlm_utils::simple_initiator_socket<HostBridge, kDramBits> memory;
  };

  /// Runs the kernel up to `limit` at most, and for no more than a slice of time.
  void run_slice(Cycle limit, sc_core::sc_starvation_policy policy);
  std::uint64_t watched_bits();
  void check_watch();

  std::vector<std::unique_ptr<Sockets>> meshes_;
  Clock clock_;
  Calendar* calendar_ = Calendar::of_kernel();
  tlm::tlm_generic_payload transaction_;
  Cycle next_report_;
  bool tells_time_;

  std::size_t watched_mesh_ = 0;
  Register watched_{};
  std::uint64_t watched_mask_ = 0;
  std::uint64_t watched_value_ = 0;
  bool woken_ = false;
};

}  // namespace ktsim
