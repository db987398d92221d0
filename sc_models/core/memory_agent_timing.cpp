// Steps the memory ports and shares their links.
#include "sc_models/core/memory_agent_timing.h"

#include <algorithm>

#include "sc_models/core/mover_timing.h"

namespace ktsim {

MemoryAgentTiming::MemoryAgentTiming(const Context& context, std::span<Wire* const> wires,
                                     DramChannels& channels)
    : context_(context),
      // Every input crosses a FIFO first, and the dispatch agent writes its own in this very cycle.
      lookahead_(std::min(context.machine().fifo_latency, context.machine().async_fifo_latency) -
                 1),
      dram_(context, channels, agenda_),
      dispatch_wire_(*wires.back()),
      dispatch_link_(wires.back()),
      dispatched_(context.machine().fifo_latency,
                  context.machine().dispatch_queue_depth + kFifoOutputStages) {
  for (const NodeId node : context.machine().map.memory_ports()) {
    Wire* wire = wires[stations_.size()];
    stations_.push_back({.port = std::make_unique<MemoryPort>(context, node, dram_, agenda_),
                         .wire = wire,
                         .link = LinkPort(wire)});
  }
}

MemoryAgentTiming::~MemoryAgentTiming() = default;

MoverTiming& MemoryAgentTiming::mover() {
  if (!mover_) mover_ = std::make_unique<MoverTiming>(context_, dram_, agenda_);
  // The host's commands and flits for the interlink cross no FIFO, and the host reads the status.
  lookahead_ = 0;
  return *mover_;
}

InterlinkTiming& MemoryAgentTiming::add_interlink(InterlinkWires& wires) {
  MoverTiming& first = mover();
  interlink_ = std::make_unique<InterlinkTiming>(context_, dram_, agenda_, wires);
  first.split_writes_with(*interlink_);
  return *interlink_;
}

std::uint64_t MemoryAgentTiming::status(Register offset, Cycle now) {
  if (mover_) mover_->publish(now);
  if (interlink_) interlink_->publish(now);
  if (offset != Register::kMoverStatus) return interlink_ ? interlink_->state().read(offset) : 0;
  MoverStatus status = mover_ ? mover_->state().status() : MoverStatus{};
  for (std::size_t port = 0; port < stations_.size(); ++port)
    status.count_port_bursts(dram_.reads(port), dram_.writes(port));
  return encode(status).limbs[0];
}

void MemoryAgentTiming::command(Register offset, std::uint64_t value, Cycle cycle) {
  // The dispatch agent passes it on through a register.
  const Cycle acts = std::max(cycle, stepped_) + 1;
  if (is_mover_command(offset)) {
    mover().write(offset, value, acts);
  } else if (interlink_) {
    interlink_->write(offset, value, acts);
  }
}

Cycle MemoryAgentTiming::offer(std::size_t port, const Flit& flit, Cycle cycle) {
  if (port == stations_.size()) {
    return dispatch_link_.offer(flit, cycle, [this](const Flit& offered, Cycle at) {
      return admit_dispatched(offered, at);
    });
  }
  Station& station = stations_[port];
  if (interlink_ && far_mesh(flit.header)) {
    station.outward = flit;
    station.outward_from = std::max(cycle, stepped_ + 1);
    agenda_.at(station.outward_from);
    return kNever;
  }
  if (is_memory_traffic(flit.header.type)) {
    if (interlink_) interlink_->state().check_request(flit);
    return station.link.offer(flit, cycle, [&](const Flit& offered, Cycle at) {
      return station.port->admit(offered, at);
    });
  }
  // Whose turn it is depends on what the other ports are offered for the same cycle.
  station.upward = flit;
  station.upward_from = cycle;
  next_upward_ = std::min(next_upward_, cycle);
  return kNever;
}

void MemoryAgentTiming::accepted(std::size_t port, Cycle cycle) {
  if (port == stations_.size()) return;
  stations_[port].link.accepted(cycle);
  agenda_.at(cycle);
}

void MemoryAgentTiming::advance(Cycle now) {
  if (next_upward_ <= now) pass_upward(now);
  const auto is_unsure = [this](const Station& station) {
    static const Flit kAny;
    return !is_known(station.link.free_at()) ||
           (context_.machine().agent_crossings && !is_known(station.wire->room_at(kAny)));
  };
  while (agenda_.next() <= now ||
         (agenda_.next() <= now + lookahead_ && std::ranges::none_of(stations_, is_unsure))) {
    step(agenda_.begin_step());
  }
}

std::vector<Turn*> MemoryAgentTiming::turns() {
  std::vector<Turn*> all{&upward_turn_};
  for (Turn& turn : dram_.turns()) all.push_back(&turn);
  return all;
}

bool MemoryAgentTiming::busy() const { return is_known(agenda_.next()) || dram_.awaits_memory(); }

void MemoryAgentTiming::add_blockages(std::vector<Blockage>& all) const {
  for (const Station& station : stations_) {
    if (const auto blockage = station.port->blockage()) all.push_back(*blockage);
  }
}

void MemoryAgentTiming::step(Cycle cycle) {
  stepped_ = cycle;
  dram_.step(cycle);
  for (Station& station : stations_) {
    if (cycle < station.port->due_at()) {
      agenda_.at(station.port->due_at());
      continue;
    }
    const bool is_free =
        !station.reply && (station.sender != nullptr || station.link.is_free(cycle));
    if (auto flit = station.port->step(cycle, is_free)) station.reply = flit;
    station.link.retry([&](const Flit& held, Cycle at) { return station.port->admit(held, at); });
  }
  if (!dispatch_.flit && dispatched_.ready(cycle) && has_left(dispatch_, cycle)) {
    hold(dispatch_, dispatched_.front());
    dispatched_.pop(cycle);
    dispatch_link_.retry([this](const Flit& held, Cycle at) { return admit_dispatched(held, at); });
  }
  agenda_.at(dispatched_.ready_at());
  if (mover_) step_mover_and_interlink(cycle);
  const bool shares_links = dispatch_.flit || !dispatched_.empty() || interlink_;
  for (Station& station : stations_) {
    if ((station.reply || shares_links) && station.link.is_free(cycle)) serve_link(station, cycle);
    if (station.reply || shares_links || station.port->due_at() <= station.link.free_at())
      agenda_.at(station.link.free_at());
  }
}

void MemoryAgentTiming::serve_link(Station& station, Cycle cycle) {
  Outbound* shared = dispatch_.flit && dispatch_.station == &station   ? &dispatch_
                     : injected_.flit && injected_.station == &station ? &injected_
                                                                       : nullptr;
  std::optional<Flit>& flit = shared != nullptr ? shared->flit : station.reply;
  if (!flit) return;
  if (const Cycle room = station.wire->room_at(*flit); room > cycle + 1)
    return agenda_.at(room - 1);
  station.link.load(*flit, cycle);
  flit.reset();
  station.sender = shared;
}

bool MemoryAgentTiming::has_left(const Outbound& outbound, Cycle cycle) {
  const Station* last = outbound.station;
  return last == nullptr || last->sender != &outbound || last->link.is_free(cycle);
}

void MemoryAgentTiming::hold(Outbound& outbound, const Flit& flit) {
  outbound = {flit, &stations_.front()};
  for (Station& station : stations_) {
    if (station.port->node().y == flit.header.dst.y) outbound.station = &station;
  }
}

void MemoryAgentTiming::step_mover_and_interlink(Cycle cycle) {
  if (mover_->is_active()) mover_->step(cycle);
  if (interlink_) {
    pass_outward(cycle);
    interlink_->step(cycle);
    const Flit* flit = interlink_->inbound_flit(cycle);
    if (flit != nullptr && !injected_.flit && has_left(injected_, cycle)) {
      hold(injected_, *flit);
      interlink_->flit_injected(cycle);
    }
  }
  if (mover_->take_change()) changes_ |= kMoveEnded;
  if (interlink_ && interlink_->take_change()) changes_ |= kDoorbellRung;
}

void MemoryAgentTiming::pass_outward(Cycle cycle) {
  for (const Station& station : stations_) agenda_.at(station.outward_from);
  for (std::size_t tried = 0; tried < stations_.size(); ++tried) {
    Station& station = stations_[(outward_turn_ + tried) % stations_.size()];
    if (!station.outward || cycle < station.outward_from) continue;
    if (!interlink_->take_flit(*station.outward, cycle)) continue;
    outward_turn_ = (outward_turn_ + tried + 1) % stations_.size();
    station.outward.reset();
    station.outward_from = kNever;
    station.wire->take(cycle);
    return;
  }
}

Cycle MemoryAgentTiming::admit_dispatched(const Flit& flit, Cycle cycle) {
  const Cycle taken = dispatched_.room_at(cycle);
  if (is_known(taken)) {
    dispatched_.push(flit, taken);
    agenda_.at(dispatched_.ready_at());
  }
  return taken;
}

void MemoryAgentTiming::pass_upward(Cycle cycle) {
  const std::size_t winner = upward_turn_.grant(
      stations_.size(), [&](std::size_t index) { return stations_[index].upward_from <= cycle; });
  if (winner != stations_.size()) {
    Station& station = stations_[winner];
    dispatch_wire_.send(station.upward, cycle);
    station.upward_from = kNever;
    station.wire->take(cycle);
  }
  next_upward_ = kNever;
  for (const Station& station : stations_) {
    next_upward_ = std::min(next_upward_, std::max(station.upward_from, cycle + 1));
  }
}

}  // namespace ktsim
