// Fits the accelerator's two DRAM sockets to a memory model's one.
#pragma once

#include <tlm_utils/peq_with_get.h>

#include <array>
#include <optional>
#include <unordered_map>

#include "sc_models/base_protocol.h"
#include "sc_models/payload.h"
#include "sc_models/socket_widths.h"

namespace ktsim {

/// All of an adapter but its sockets.
class MemoryAdapterBase : public sc_core::sc_module, public tlm::tlm_bw_transport_if<> {
 protected:
  /// Serves one of the two target sockets.
  class Side final : public tlm::tlm_fw_transport_if<> {
   public:
    Side(MemoryAdapterBase& adapter, Responder::Port& port)
        : back(port), responder(port), adapter_(adapter) {}

    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& burst, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void b_transport(tlm::tlm_generic_payload& burst, sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& transaction, tlm::tlm_dmi& dmi) override;
    unsigned transport_dbg(tlm::tlm_generic_payload& transaction) override;

    Responder::Port& back;
    Responder responder;

   private:
    MemoryAdapterBase& adapter_;
  };

  /// Throws `InputError` unless `most_bytes` is a power of two.
  MemoryAdapterBase(const sc_core::sc_module_name& name, unsigned most_bytes);

  /// Call it once, from the constructor. It returns what the two target sockets are bound to.
  std::array<Side*, 2> connect(Responder::Port& reads, Responder::Port& writes,
                               Requester::Port& memory);

 private:
  SC_HAS_PROCESS(MemoryAdapterBase);

  struct Piece : tlm::tlm_generic_payload {
    using tlm::tlm_generic_payload::tlm_generic_payload;

    tlm::tlm_generic_payload* burst = nullptr;
  };
  struct Open {
    Side* side;
    int pieces = 0;  ///< Those that memory has yet to answer.
  };

  /// Calls `visit` with each piece of a burst, acquired once.
  template <class Visit>
  void split(tlm::tlm_generic_payload& burst, Visit visit);
  /// Passes a piece's error on to its burst, and releases it.
  static void close(Piece& piece);
  void step();

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& piece, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) final;
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) final;

  unsigned most_bytes_;
  Requester::Port* memory_ = nullptr;
  std::optional<Requester> requester_;
  std::array<std::optional<Side>, 2> sides_;
  PayloadPool<Piece> pool_;
  std::unordered_map<const tlm::tlm_generic_payload*, Open> open_;
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> due_{"due"};
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> answered_{"answered"};
};

/// Memory gets each burst at its annotated time, as pieces whose length is a power of two, no more
/// than `most_bytes`, and divides their address. A burst is answered when its last piece is.
template <unsigned MemoryBits, unsigned DramBits = kDramBits>
class MemoryAdapter final : public MemoryAdapterBase {
 public:
  tlm::tlm_target_socket<DramBits> reads{"reads"};
  tlm::tlm_target_socket<DramBits> writes{"writes"};
  tlm::tlm_initiator_socket<MemoryBits> memory{"memory"};

  explicit MemoryAdapter(const sc_core::sc_module_name& name, unsigned most_bytes = kBeatBytes)
      : MemoryAdapterBase(name, most_bytes) {
    const auto sides = connect(reads.get_base_port(), writes.get_base_port(), memory);
    reads.bind(*sides[0]);
    writes.bind(*sides[1]);
    memory.bind(*this);
  }
};

}  // namespace ktsim
