// All that the control core can address: its RAM, a few registers, and windows onto the card.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include <optional>
#include <span>

#include "isa/agent/registers.h"
#include "isa/base/zeroed_array.h"
#include "isa/rv32/image.h"
#include "sc_models/clock.h"

namespace ktsim {

/// docs/control-core.md has the map. RAM offers DMI.
class CoreBus final : public sc_core::sc_module {
 public:
  tlm_utils::passthrough_target_socket<CoreBus> core{"core"};

  /// What lies behind the bus. It keeps a time of its own, which lags behind the core's.
  class Outside {
   public:
    virtual ~Outside() = default;

    /// Lets time pass up to `cycle`, and returns the first in which an access can start.
    virtual Cycle catch_up(Cycle cycle) = 0;
    virtual std::uint64_t read(int mesh, Register offset) = 0;
    virtual void write(int mesh, Register offset, std::uint64_t value) = 0;
    /// False if the card has no such memory.
    virtual bool access_memory(bool write, Address address, std::span<std::byte> bytes) = 0;
    /// Ends the round before, and returns the table of the next.
    virtual std::vector<std::uint32_t> next_round() = 0;
    virtual void print(char character) = 0;
    virtual void exit(std::int32_t code) = 0;
  };

  CoreBus(const sc_core::sc_module_name& name, const Machine& machine, const rv32::Image& image,
          Outside& outside);

 private:
  /// Half of a control register, on its way in or out.
  struct Latch {
    std::uint32_t offset = 0;
    std::uint32_t half = 0;
  };

  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& transaction, tlm::tlm_dmi& dmi);
  bool access(bool write, std::uint32_t address, std::span<std::byte> bytes);
  bool write_platform_register(std::uint32_t address, std::uint32_t value);
  bool write_control(std::uint32_t offset, std::uint32_t value);
  std::uint32_t read_control(std::uint32_t offset);

  Clock clock_;
  std::uint32_t meshes_;
  Outside& outside_;
  ZeroedArray<std::byte> ram_{rv32::kRamBytes};
  std::vector<std::uint32_t> round_;
  std::uint64_t page_ = 0;
  std::optional<Latch> low_written_;
  std::optional<Latch> high_unread_;
};

}  // namespace ktsim
