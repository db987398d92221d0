// Gives each burst its own bytes, and keeps the bursts' order.
#include "sc_models/dram_channel.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/base/error.h"

namespace ktsim {

void check_memory_response(const sc_core::sc_object& socket,
                           const tlm::tlm_generic_payload& transaction) {
  if (transaction.is_response_error()) {
    throw InputError(fmt::format("{}: the memory answers the burst at {:#x} with {}", socket.name(),
                                 transaction.get_address(), transaction.get_response_string()));
  }
}

DramChannel::DramChannel(const char* name, const Context& context, Answered answered)
    : socket(name),
      clock_(context, Domain::kDram),
      answered_(std::move(answered)),
      requester_(socket, [this](tlm::tlm_generic_payload& burst, const sc_core::sc_time& delay) {
        finish(static_cast<Burst&>(burst), clock_.after(delay));
      }) {
  socket.register_nb_transport_bw(this, &DramChannel::nb_transport_bw);
}

DramChannel::Burst& DramChannel::open(tlm::tlm_command command, std::size_t requester,
                                      Address address, std::size_t size, Cycle cycle) {
  Burst& burst = *open_.emplace_back(&pool_.take());
  ++held_;
  burst.bytes.resize(size);
  prepare(burst, command, address.value, burst.bytes);
  burst.address = address;
  burst.into = {};
  burst.requester = requester;
  burst.asked = cycle;
  burst.answered = burst.pace->sent = kNever;
  return burst;
}

void DramChannel::read(std::size_t requester, Address address, std::span<std::byte> into,
                       Cycle cycle) {
  open(tlm::TLM_READ_COMMAND, requester, address, into.size(), cycle).into = into;
  send_waiting();
}

void DramChannel::write(std::size_t requester, Address address, std::span<const std::byte> bytes,
                        Cycle cycle, Cycle sent) {
  Burst& burst = open(tlm::TLM_WRITE_COMMAND, requester, address, bytes.size(), cycle);
  std::ranges::copy(bytes, burst.bytes.begin());
  burst.pace->sent = sent;
  send_waiting();
}

void DramChannel::reset() {
  for (; held_ != 0; --held_, open_.pop_back()) open_.back()->release();
  for (Burst* burst : open_) burst->requester.reset();
}

bool DramChannel::must_wait(const Burst& burst) const {
  const auto overlaps = [&](const Burst* earlier) {
    return !is_known(earlier->answered) &&
           earlier->address.value < burst.address.value + burst.bytes.size() &&
           burst.address.value < earlier->address.value + earlier->bytes.size();
  };
  return burst.is_write() &&
         std::any_of(open_.begin(), open_.end() - static_cast<std::ptrdiff_t>(held_), overlaps);
}

void DramChannel::send_waiting() {
  if (held_ == 0) return requester_.send_waiting();
  while (held_ != 0) {
    Burst& burst = *open_[open_.size() - held_];
    if (must_wait(burst)) return requester_.send_waiting();
    --held_;
    requester_.request(burst, clock_.until(burst.asked));
  }
}

void DramChannel::finish(Burst& burst, Cycle cycle) {
  check_memory_response(socket, burst);
  burst.answered = cycle;
  if (held_ != 0) clock_.notify(unblocked_, true);
  while (!open_.empty() && is_known(open_.front()->answered)) {
    Burst& first = *open_.front();
    open_.pop_front();
    cycle = std::max(cycle, first.answered);
    if (first.requester) {
      std::copy_n(first.bytes.begin(), first.into.size(), first.into.begin());
      answered_(*first.requester, cycle);
    }
    first.release();
  }
}

}  // namespace ktsim
