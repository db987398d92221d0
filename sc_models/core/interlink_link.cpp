// Grants the wires to credit and to packets.
#include "sc_models/core/interlink_link.h"

#include <algorithm>
#include <utility>

namespace ktsim {
namespace {

constexpr int kCreditBatch = 8;
/// From a link's grant to its first beat on the wires: the data state, and the output register.
constexpr Cycles kGrantToWires = 2;
/// A link samples its wires into a register.
constexpr Cycles kInputRegister = 1;
/// Past those of the mesh's links and of DRAM.
constexpr std::uint64_t kFirstLinkSite = 1 << 17;

}  // namespace

LinkEndTiming::LinkEndTiming(const Context& context, LinkSide side, Agenda& agenda,
                             InterlinkWires& wires)
    : context_(context),
      side_(side),
      agenda_(agenda),
      wires_(wires),
      jitter_(context.machine(),
              kFirstLinkSite + 2 * static_cast<std::uint64_t>(context.mesh()) + index_of(side)) {}

void LinkEndTiming::receive(const Packet& packet, Cycle cycle) {
  const Cycle ready = cycle + kInputRegister + context_.machine().fifo_latency;
  received(packet.to != context_.mesh()).push_back({packet, ready});
  agenda_.at(ready);
}

void LinkEndTiming::receive_credit(bool passing, int beats, Cycle cycle) {
  const Cycle counted = cycle + kInputRegister + 1;
  channel(passing).returned.push_back({counted, beats});
  agenda_.at(counted);
}

void LinkEndTiming::free_beats(bool passing, int beats, Cycle first) {
  for (int beat = 0; beat < beats; ++beat) channel(passing).freed.push_back({first + beat + 1, 1});
  agenda_.at(first + 1);
}

bool LinkEndTiming::takes(bool passing, bool forwarded, bool contested, Cycle cycle) {
  const Channel& wanted = channel(passing);
  agenda_.at(wanted.free_at);
  return wanted.free_at <= cycle && (!contested || forwarded == wanted.prefers_forwarded);
}

void LinkEndTiming::take(bool passing, Launch launch, Cycle cycle) {
  Channel& taker = channel(passing);
  taker.prefers_forwarded = !launch.forwarded;
  taker.header = std::move(launch);
  taker.free_at = kNever;
  agenda_.at(cycle + 1);
}

void LinkEndTiming::collect(std::deque<Credit>& credits, int& total, Cycle cycle) {
  for (; !credits.empty() && credits.front().cycle <= cycle; credits.pop_front())
    total += credits.front().beats;
  if (!credits.empty()) agenda_.at(credits.front().cycle);
}

Cycle LinkEndTiming::arrival(Cycle cycle, int beats) {
  const Cycle first =
      std::max(cycle + kGrantToWires + context_.machine().interlink_latency + jitter_.next(),
               wires_free_at_);
  wires_free_at_ = first + beats;
  idle_at_ = cycle + beats + 1;
  agenda_.at(idle_at_);
  return first;
}

std::optional<LinkEndTiming::Launch> LinkEndTiming::transmit(Cycle cycle) {
  for (Channel& each : channels_) {
    collect(each.freed, each.owed, cycle);
    collect(each.returned, each.credit, cycle);
  }
  agenda_.at(idle_at_);
  if (cycle < idle_at_) return std::nullopt;

  // A whole batch of credit goes before packets, and less than that only if none waits.
  const bool has_header = channel(false).header || channel(true).header;
  for (const int least : {kCreditBatch, has_header ? kCreditBatch : 1}) {
    for (const bool passing : {false, true}) {
      if (channel(passing).owed < least) continue;
      wires_.return_credit(side_, passing, std::exchange(channel(passing).owed, 0),
                           arrival(cycle, 1));
      return std::nullopt;
    }
  }
  for (Channel& each : channels_) {
    if (!each.header || each.credit < each.header->packet.beats()) continue;
    const Packet& packet = each.header->packet;
    each.credit -= packet.beats();
    wires_.send(side_, packet, arrival(cycle, packet.beats()));
    each.free_at = idle_at_;
    return std::exchange(each.header, std::nullopt);
  }
  return std::nullopt;
}

}  // namespace ktsim
