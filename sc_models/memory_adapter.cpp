// Splits bursts into pieces, and gathers their answers.
#include "sc_models/memory_adapter.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "isa/base/error.h"
#include "sc_models/escaped_exception.h"

namespace ktsim {
namespace {

constexpr std::uint64_t kAnyAddress = std::numeric_limits<std::uint64_t>::max();

}  // namespace

MemoryAdapterBase::MemoryAdapterBase(const sc_core::sc_module_name& name, unsigned most_bytes)
    : sc_core::sc_module(name), most_bytes_(most_bytes) {
  if (!std::has_single_bit(most_bytes)) {
    throw InputError(
        fmt::format("{}: the longest piece is to have {} bytes, which is no power of two",
                    this->name(), most_bytes));
  }
}

std::array<MemoryAdapterBase::Side*, 2> MemoryAdapterBase::connect(Responder::Port& reads,
                                                                   Responder::Port& writes,
                                                                   Requester::Port& memory) {
  memory_ = &memory;
  requester_.emplace(memory,
                     [this](tlm::tlm_generic_payload& piece, const sc_core::sc_time& delay) {
                       answered_.notify(piece, delay);
                     });
  const std::array sides{&sides_[0].emplace(*this, reads), &sides_[1].emplace(*this, writes)};
  SC_METHOD(step);
  sensitive << due_.get_event() << answered_.get_event() << requester_->may_send()
            << sides[0]->responder.may_send() << sides[1]->responder.may_send();
  dont_initialize();
  return sides;
}

template <class Visit>
void MemoryAdapterBase::split(tlm::tlm_generic_payload& burst, Visit visit) {
  std::uint64_t address = burst.get_address();
  for (std::span<std::byte> bytes = bytes_of(burst); !bytes.empty();) {
    const std::size_t size = std::min<std::uint64_t>(
        std::bit_floor(bytes.size()), std::uint64_t{1} << std::countr_zero(address | most_bytes_));
    Piece& piece = pool_.take();
    prepare(piece, burst.get_command(), address, bytes.first(size));
    piece.burst = &burst;
    visit(piece);
    bytes = bytes.subspan(size);
    address += size;
  }
}

void MemoryAdapterBase::close(Piece& piece) {
  if (piece.is_response_error()) piece.burst->set_response_status(piece.get_response_status());
  if (piece.is_dmi_allowed()) piece.burst->set_dmi_allowed(true);
  piece.release();
}

void MemoryAdapterBase::step() {
  keeping_exception([this] {
    for (auto& side : sides_) side->responder.send_waiting();
    requester_->send_waiting();
    while (tlm::tlm_generic_payload* burst = due_.get_next_transaction()) {
      if (!answer(*burst, kAnyAddress)) {
        open_.extract(burst).mapped().side->responder.respond(*burst);
        continue;
      }
      split(*burst, [&](Piece& piece) {
        ++open_.at(burst).pieces;
        requester_->request(piece, sc_core::SC_ZERO_TIME);
      });
    }
    while (auto* piece = static_cast<Piece*>(answered_.get_next_transaction())) {
      tlm::tlm_generic_payload* burst = piece->burst;
      close(*piece);
      if (--open_.at(burst).pieces == 0)
        open_.extract(burst).mapped().side->responder.respond(*burst);
    }
  });
}

tlm::tlm_sync_enum MemoryAdapterBase::nb_transport_bw(tlm::tlm_generic_payload& piece,
                                                      tlm::tlm_phase& phase,
                                                      sc_core::sc_time& delay) {
  return requester_->nb_transport_bw(piece, phase, delay);
}

void MemoryAdapterBase::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  for (auto& side : sides_) side->back->invalidate_direct_mem_ptr(first, last);
}

tlm::tlm_sync_enum MemoryAdapterBase::Side::nb_transport_fw(tlm::tlm_generic_payload& burst,
                                                            tlm::tlm_phase& phase,
                                                            sc_core::sc_time& delay) {
  if (phase == tlm::END_RESP) return responder.end_response(delay);
  burst.acquire();
  adapter_.open_[&burst] = {this};
  adapter_.due_.notify(burst, delay);
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

void MemoryAdapterBase::Side::b_transport(tlm::tlm_generic_payload& burst,
                                          sc_core::sc_time& delay) {
  if (!answer(burst, kAnyAddress)) return;
  adapter_.split(burst, [&](Piece& piece) {
    (*adapter_.memory_)->b_transport(piece, delay);
    close(piece);
  });
}

bool MemoryAdapterBase::Side::get_direct_mem_ptr(tlm::tlm_generic_payload& transaction,
                                                 tlm::tlm_dmi& dmi) {
  return (*adapter_.memory_)->get_direct_mem_ptr(transaction, dmi);
}

unsigned MemoryAdapterBase::Side::transport_dbg(tlm::tlm_generic_payload& transaction) {
  unsigned done = 0;
  bool is_short = false;
  adapter_.split(transaction, [&](Piece& piece) {
    const unsigned moved = is_short ? 0 : (*adapter_.memory_)->transport_dbg(piece);
    is_short = moved != piece.get_data_length();
    done += moved;
    piece.release();
  });
  return done;
}

}  // namespace ktsim
