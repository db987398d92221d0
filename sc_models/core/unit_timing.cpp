// Sorts inbound flits, hands out instructions and shares the outbound link.
#include "sc_models/core/unit_timing.h"

#include "isa/numerics/standard_rounding.h"

namespace ktsim {
namespace {

/// A control request passes no FIFO, only the register that holds its reply. That shortest path
/// through the port is also how far a unit can run ahead of its inputs.
constexpr Cycles kControlLatency = 1;
/// The unit's `ready` and the queue's read strobe are a register each.
constexpr Cycles kReadyDelay = 1;
constexpr Cycles kPopDelay = 2;

TimedQueue<Flit> fifo(const Machine& machine, int depth) {
  return TimedQueue<Flit>(machine.fifo_latency, depth + kFifoOutputStages);
}

}  // namespace

UnitTiming::UnitTiming(const Context& context, NodeId node, Wire& wire)
    : context_(context),
      node_(node),
      memory_port_(context.machine().map.memory_port_of(node)),
      kind_(unit_kind(context.machine().map.kind(node))),
      link_(&wire),
      instructions_(fifo(context.machine(), context.machine().instruction_queue_depth)),
      received_(fifo(context.machine(), context.machine().receive_queue_depth)),
      completions_(fifo(context.machine(), context.machine().signal_queue_depth)),
      control_requests_(kControlLatency) {
  instructions_.report_to(context.events(), node, QueueChanged::Queue::kInstructions);
  received_.report_to(context.events(), node, QueueChanged::Queue::kReceived);
}

Cycle UnitTiming::offer(std::size_t /*port*/, const Flit& flit, Cycle cycle) {
  return link_.offer(flit, cycle,
                     [this](const Flit& offered, Cycle at) { return admit(offered, at); });
}

void UnitTiming::offer_later(std::size_t /*port*/, std::span<const LaterFlit> flits, Cycle cycle) {
  for (const LaterFlit& each : flits) enqueue(each.flit, cycle + each.after);
}

void UnitTiming::accepted(std::size_t /*port*/, Cycle cycle) {
  link_.accepted(cycle);
  agenda_.at(cycle);
}

void UnitTiming::advance(Cycle now) {
  const StandardRounding rounding;
  while (agenda_.next() <= (is_known(link_.free_at()) ? now + kControlLatency : now)) {
    const Cycle cycle = agenda_.begin_step();
    count_busy(cycle);
    latch_control(cycle);
    step(cycle, serve_link(cycle));
    agenda_.at(link_.free_at());
    agenda_.at(received_.ready_at());
    agenda_.at(completions_.ready_at());
    agenda_.at(control_requests_.ready_at());
    if (!running_) agenda_.at(std::max(instructions_.ready_at(), retired_at_ + 1));
    if (!context_.errata().completion_before_data) agenda_.at(last_ack_ + 1);
  }
}

std::optional<Blockage> UnitTiming::blockage() const {
  std::optional<Blockage> blockage;
  if (!is_known(link_.free_at())) {
    blockage = Blockage{node_, Blockage::Reason::kLink};
  } else if (running_) {
    blockage = instruction_blockage();
  } else if (!received_.empty()) {
    blockage = Blockage{node_, Blockage::Reason::kUnclaimedWords, received_.size()};
  }
  if (blockage && link_.holds_up()) {
    const bool by_instructions = instructions_.size() > context_.machine().instruction_queue_depth;
    blockage->full_queue = by_instructions ? "instruction_queue_depth" : "receive_queue_depth";
  }
  return blockage;
}

Cycle UnitTiming::admit(const Flit& flit, Cycle cycle) {
  const bool dropped = flit.header.type == FlitType::kWriteAck && kind_.drops_write_acks;
  const Cycle taken =
      dropped ? cycle : std::max(instructions_.room_at(cycle), received_.room_at(cycle));
  if (is_known(taken)) enqueue(flit, taken);
  return taken;
}

void UnitTiming::enqueue(const Flit& flit, Cycle taken) {
  const FlitType type = flit.header.type;
  if (type == FlitType::kReadResponse && received_.empty() && takes_early(flit))
    return received_.pass(taken);
  if (type == FlitType::kWriteAck && writes_in_flight_ > 0) {
    --writes_in_flight_;
    last_ack_ = taken;
    if (!context_.errata().completion_before_data) agenda_.at(taken + 1);
  }
  if (type == FlitType::kControl) {
    if (wants_control_reply(flit, context_.machine().map)) {
      control_requests_.push({flit, admitted_}, taken);
    }
    agenda_.at(control_requests_.ready_at());
  } else if (type != FlitType::kWriteAck || !kind_.drops_write_acks) {
    TimedQueue<Flit>& queue = type == FlitType::kInstruction ? instructions_ : received_;
    if (type == FlitType::kInstruction) ++admitted_;
    queue.push(flit, taken);
    agenda_.at(queue.ready_at());
  }
}

void UnitTiming::retry_inbound() {
  link_.retry([this](const Flit& held, Cycle at) { return admit(held, at); });
}

void UnitTiming::latch_control(Cycle cycle) {
  if (!control_requests_.ready(cycle)) return;
  // The port samples its registers as the request comes in, and loses one that finds a reply owed.
  const Cycle came = cycle - kControlLatency;
  if (!control_reply_ && replied_at_ < came) {
    const ControlRequest& request = control_requests_.front();
    UnitStatus status = status_in(came, request);
    amend(status);
    control_reply_ = control_reply_flit(node_, request.flit, status);
  } else {
    context_.emit(Mishap{Mishap::Kind::kReplyOwed, node_, 0, came});
  }
  control_requests_.pop(cycle);
}

UnitStatus UnitTiming::status_in(Cycle cycle, const ControlRequest& request) const {
  const std::uint32_t popped =
      retired_ + (running_ ? 1 : 0) - (cycle <= taken_at_ + kPopDelay ? 1 : 0);
  return {kind_.id,
          context_.machine().instruction_queue_depth,
          static_cast<int>(request.instructions_before - popped),
          busy_.at(cycle + 1) != busy_.at(cycle),
          retired_ - (retired_at_ == cycle ? 1 : 0),
          static_cast<std::uint32_t>(busy_.at(cycle)),
          debug_counter(cycle)};
}

bool UnitTiming::serve_link(Cycle cycle) {
  if (!link_.is_free(cycle)) return false;
  if (completions_.ready(cycle)) {
    count_busy(cycle + 1);
    send(completions_.front(), cycle);
    completions_.pop(cycle);
  } else if (control_reply_) {
    send(*control_reply_, cycle);
    control_reply_.reset();
    replied_at_ = cycle;
  } else {
    return true;
  }
  agenda_.again();
  return false;
}

void UnitTiming::count_busy(Cycle cycle) {
  const Cycle from =
      running_ ? taken_at_ : std::min(instructions_.ready_at(), completions_.ready_at());
  if (from < cycle) busy_.cover(from, cycle);
}

std::optional<Word> UnitTiming::take_payload(Cycle cycle) {
  if (running_ || cycle <= retired_at_ || !instructions_.ready(cycle) ||
      completions_.room_at(cycle) != cycle) {
    return std::nullopt;
  }
  const Flit flit = instructions_.front();
  running_ = flit.header;
  taken_at_ = cycle;
  origin_ = {.instruction = flit.origin.instruction, .node = node_};
  instructions_.pop(cycle + kPopDelay);
  retry_inbound();
  return flit.payload;
}

void UnitTiming::announce(const Word& payload, const DecodedInstruction& instruction,
                          Cycle cycle) const {
  context_.emit(
      InstructionBegan{cycle + kReadyDelay, node_, kind_.id, payload, origin_, instruction});
}

void UnitTiming::retire(Result result, Cycle cycle) {
  count_busy(cycle + 1);
  completions_.push(completion_flit(node_, running_header(), result), cycle);
  running_.reset();
  retired_at_ = cycle;
  ++retired_;
  context_.emit(InstructionEnded{cycle, node_, result});
}

void UnitTiming::pop_received(Cycle cycle) {
  received_.pop(cycle);
  retry_inbound();
}

void UnitTiming::send(const Flit& flit, Cycle cycle) {
  if (flit.header.type == FlitType::kWriteRequest) ++writes_in_flight_;
  if (flit.header.type != FlitType::kSignal) {
    blocked_activity_ =
        is_memory_traffic(flit.header.type) ? Activity::kWaitsForMemory : Activity::kWaitsForLink;
  }
  link_.load(flit, cycle);
}

void UnitTiming::note(Activity activity, Cycle from) {
  if (activity == activity_) return;
  activity_ = activity;
  context_.emit(ActivityChanged{from, node_, activity});
}

}  // namespace ktsim
