// A sparse DRAM of fixed latencies, over the whole 40-bit space. In a machine of several meshes it
// decodes only the bits that are fitted.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include <deque>

#include "sc_models/clock.h"
#include "sc_models/core/dram_timing.h"
#include "sc_models/dram_channel.h"

namespace ktsim {

class Archive;

/// `reads` and `writes` take non-blocking bursts, timed as `DramChannel` describes. `host` takes
/// accesses of either kind, which cost no time. All three offer `transport_dbg`, and DMI a page at
/// a time.
class Dram final : public sc_core::sc_module {
 public:
  tlm_utils::passthrough_target_socket<Dram, kDramBits> reads{"reads"};
  tlm_utils::passthrough_target_socket<Dram, kDramBits> writes{"writes"};
  tlm_utils::passthrough_target_socket_optional<Dram, kDramBits> host{"host"};

  Dram(const sc_core::sc_module_name& name, const Machine& machine)
      : Dram(name, machine, Clock(machine, Domain::kDram)) {}
  Dram(const sc_core::sc_module_name& name, const Machine& machine, Clock clock);

  /// Internal.
  [[nodiscard]] AliasedMemory& memory() { return timing_.memory_at(clock_.now()); }
  void persist_timing(Archive& archive) { timing_.persist(archive); }

 private:
  SC_HAS_PROCESS(Dram);

  struct Read {
    tlm::tlm_generic_payload* transaction;
    Cycle first_beat;
  };

  tlm::tlm_sync_enum take_read(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay);
  tlm::tlm_sync_enum take_write(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                sc_core::sc_time& delay);
  tlm::tlm_sync_enum take_at_once(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                  sc_core::sc_time& delay);
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& transaction);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& transaction, tlm::tlm_dmi& dmi);

  /// A read waits for its first beat, since only then are all the writes that it sees known.
  void respond();
  void schedule();

  Clock clock_;
  DramTiming timing_;
  std::deque<Read> pending_;
  Alarm alarm_{[this] { respond(); }};
  bool responding_ = false;
  bool lent_ = false;  ///< A holder of a DMI pointer must see each write land on time.
};

}  // namespace ktsim
