// A memory that keeps the base protocol, and takes every liberty that it leaves.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/peq_with_cb_and_phase.h>

#include <deque>
#include <map>

#include "isa/agent/address_map.h"
#include "sc_models/payload.h"
#include "tests/support/random.h"

namespace ktsim::test {

/// What its ports share. A page that has been lent moves when it is revoked, so a pointer that is
/// kept dangles.
class HostilePages {
 public:
  static constexpr std::size_t kBytes = 1024;

  explicit HostilePages(const Machine& machine) : span_(dram_span(machine)) {}

  void access(bool write, std::uint64_t address, std::span<std::byte> bytes) {
    while (!bytes.empty()) {
      const auto there = std::span(page(address)).subspan(address % kBytes);
      const std::size_t size = std::min(there.size(), bytes.size());
      std::ranges::copy(write ? bytes.first(size) : there.first(size),
                        write ? there.begin() : bytes.begin());
      bytes = bytes.subspan(size);
      address += size;
    }
  }
  std::vector<std::byte>& page(std::uint64_t address) {
    return pages_.try_emplace(address % span_ / kBytes, kBytes).first->second;
  }
  void lend(std::uint64_t address, std::function<void()> invalidate) {
    loans_.emplace_back(address, std::move(invalidate));
  }
  void revoke_all() {
    for (const auto& [address, invalidate] : loans_) invalidate();
    for (const auto& [address, invalidate] : std::exchange(loans_, {})) {
      std::vector<std::byte> moved = page(address);
      std::ranges::fill(page(address), std::byte{0xEE});
      page(address) = std::move(moved);
      ++revoked;
    }
  }

  int revoked = 0;

 private:
  std::uint64_t span_;
  std::map<std::uint64_t, std::vector<std::byte>> pages_;
  std::vector<std::pair<std::uint64_t, std::function<void()>>> loans_;
};

/// It answers by any path and out of order, and moves the data only as it responds.
template <unsigned Bits>
class HostileMemory : public sc_core::sc_module {
 public:
  tlm_utils::passthrough_target_socket<HostileMemory, Bits> socket{"socket"};
  /// If it is set, only an aligned power of two up to this is served, as by a model of a DRAM.
  unsigned most_bytes = 0;
  int overtaken = 0;

  HostileMemory(const sc_core::sc_module_name& name, HostilePages& pages, std::uint64_t seed)
      : sc_core::sc_module(name), pages_(pages), random_(seed) {
    socket.register_nb_transport_fw(this, &HostileMemory::forward);
    socket.register_b_transport(this, &HostileMemory::blocking);
    socket.register_get_direct_mem_ptr(this, &HostileMemory::lend);
    SC_METHOD(respond);
    sensitive << may_respond_;
    dont_initialize();
  }

 private:
  SC_HAS_PROCESS(HostileMemory);
  using Payload = tlm::tlm_generic_payload;
  using Time = sc_core::sc_time;

  Time some_time() { return {static_cast<double>(random_.spread(250)), sc_core::SC_NS}; }

  void access(Payload& payload) {
    const unsigned length = payload.get_data_length();
    const bool fits = most_bytes == 0 || (std::has_single_bit(length) && length <= most_bytes &&
                                          payload.get_address() % length == 0);
    if (fits) pages_.access(payload.is_write(), payload.get_address(), bytes_of(payload));
    payload.set_response_status(fits ? tlm::TLM_OK_RESPONSE : tlm::TLM_BURST_ERROR_RESPONSE);
  }

  void blocking(Payload& payload, Time& delay) {
    if (random_.one_in(4)) wait(std::exchange(delay, Time()) + Time(1, sc_core::SC_NS));
    if (random_.one_in(16)) pages_.revoke_all();
    access(payload);
    payload.set_dmi_allowed(random_.one_in(2));
    delay += some_time();
  }

  bool lend(Payload& payload, tlm::tlm_dmi& dmi) {
    const std::uint64_t first = payload.get_address() / HostilePages::kBytes * HostilePages::kBytes;
    const std::uint64_t last = first + HostilePages::kBytes - 1;
    dmi.set_start_address(first);
    dmi.set_end_address(last);
    if (random_.one_in(4)) return false;
    dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(pages_.page(first).data()));
    payload.is_read() ? dmi.allow_read() : dmi.allow_write();
    pages_.lend(first, [this, first, last] { socket->invalidate_direct_mem_ptr(first, last); });
    return true;
  }

  tlm::tlm_sync_enum forward(Payload& payload, tlm::tlm_phase& phase, Time& delay) {
    if (phase == tlm::END_RESP) {
      end_response(delay);
      return random_.one_in(2) ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
    }
    const int way = random_.between(responding_ == nullptr ? 0 : 2, 6);
    if (way <= 1) {
      access(payload);
      delay += some_time();
      if (way == 0) return tlm::TLM_COMPLETED;
      payload.acquire();
      responding_ = &payload;
      phase = tlm::BEGIN_RESP;
      return tlm::TLM_UPDATED;
    }
    payload.acquire();
    open_.push_back(&payload);
    due_.notify(payload, way == 2 ? tlm::END_REQ : tlm::BEGIN_RESP, delay + some_time());
    if (way <= 3) return tlm::TLM_ACCEPTED;
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void backward(Payload& payload, const tlm::tlm_phase& due) {
    if (due == tlm::BEGIN_RESP) {
      ready_.push_back(&payload);
      return respond();
    }
    tlm::tlm_phase phase = due;
    Time delay;
    socket->nb_transport_bw(payload, phase, delay);
    due_.notify(payload, tlm::BEGIN_RESP, some_time());
  }

  void respond() {
    while (responding_ == nullptr && !ready_.empty()) {
      responding_ = ready_.front();
      ready_.pop_front();
      overtaken += open_.front() != responding_ ? 1 : 0;
      std::erase(open_, responding_);
      access(*responding_);
      tlm::tlm_phase phase = tlm::BEGIN_RESP;
      Time delay = random_.one_in(2) ? Time() : some_time();
      if (socket->nb_transport_bw(*responding_, phase, delay) != tlm::TLM_ACCEPTED)
        end_response(delay);
    }
  }

  void end_response(const Time& delay) {
    std::exchange(responding_, nullptr)->release();
    may_respond_.notify(delay);
  }

  HostilePages& pages_;
  Random random_;
  tlm_utils::peq_with_cb_and_phase<HostileMemory> due_{this, &HostileMemory::backward};
  std::deque<Payload*> open_;
  std::deque<Payload*> ready_;
  Payload* responding_ = nullptr;
  sc_core::sc_event may_respond_;
};

}  // namespace ktsim::test
