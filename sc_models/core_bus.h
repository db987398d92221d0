// The control core's RAM, and its interconnect.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <optional>

#include "isa/base/zeroed_array.h"
#include "isa/machine/machine.h"
#include "isa/rv32/image.h"
#include "sc_models/socket_widths.h"

namespace ktsim {

/// docs/control-core.md has the map. It takes blocking accesses, and RAM offers DMI.
class CoreBus final : public sc_core::sc_module {
 public:
  template <unsigned Bits>
  using Socket = tlm_utils::simple_initiator_socket<CoreBus, Bits>;

  tlm_utils::passthrough_target_socket<CoreBus> core{"core"};
  /// One for each mesh. It gets whole registers, at their offsets.
  sc_core::sc_vector<Socket<kControlBits>> control;
  /// It gets the memory window's accesses, at the device's addresses.
  Socket<kDramBits> memory{"memory"};
  /// It gets all others, such as the console's and the exit's, at the core's addresses.
  Socket<32> others{"others"};

  CoreBus(const sc_core::sc_module_name& name, const Machine& machine);

  void load(const rv32::Image& image);

 private:
  /// Half of a control register, on its way in or out.
  struct Latch {
    std::uint32_t offset = 0;
    std::uint32_t half = 0;
  };

  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& transaction, tlm::tlm_dmi& dmi);
  tlm::tlm_response_status write_control(std::uint32_t offset, std::uint32_t value,
                                         sc_core::sc_time& delay);
  tlm::tlm_response_status read_control(std::uint32_t offset, std::uint32_t& value,
                                        sc_core::sc_time& delay);
  tlm::tlm_response_status access_register(tlm::tlm_command command, std::uint32_t offset,
                                           std::uint64_t& value, sc_core::sc_time& delay);

  ZeroedArray<std::byte> ram_{rv32::kRamBytes};
  std::uint64_t page_ = 0;
  std::optional<Latch> low_written_;
  std::optional<Latch> high_unread_;
  tlm::tlm_generic_payload whole_;
};

}  // namespace ktsim
