// A cluster's sequencer, and the order in which its blocks see one another's registers.
#include "sc_models/core/cluster_timing.h"

#include <utility>

namespace ktsim {
namespace {

/// After an instruction's last cycle come a closing state and the register of its completion.
constexpr Cycles kRetireDelay = 2;
/// A sweep starts by a strobe that is a register, and issues from the cycle after that.
constexpr Cycles kDecisionToIssue = 2;

}  // namespace

ClusterTiming::ClusterTiming(const Context& context, NodeId node, Wire& wire,
                             std::vector<BankPort*> banks)
    : UnitTiming(context, node, wire),
      tile_(context, node),
      receiver_(context.machine(), node),
      drain_(context.machine(), tile_, target_, agenda()),
      writer_(target_, agenda()),
      array_(context, std::move(banks), tile_, drain_, agenda()) {}

void ClusterTiming::step(Cycle cycle, bool may_send) {
  const Flags flags{state_ == State::kFillStart || state_ == State::kFilling, drain_.busy(),
                    writer_.idle(), !peer_sub_tile_ && !ack_};
  const bool sets_target =
      state_ == State::kDrainWait || (state_ == State::kGemmWait && instruction_.emit);
  note(activity(cycle, flags), cycle);
  if (sets_target && target_.origin() != origin()) check_target(cycle, flags);

  if (may_send) send_next(cycle);
  array_.step(cycle);
  if (state_from_ <= cycle) sequence(cycle, flags);
  agenda().at(state_from_);
  writer_.step(drain_.step(cycle, writer_.has_room()), flags.drain_busy);
  if (drain_.last_command() > cycle) array_.use_accumulator(drain_.last_command());
  // Words that are still queued follow the new target.
  if (sets_target) target_ = DrainTarget(instruction_, origin(), memory_port());

  add_from_peer(cycle, flags);
  if (const Flit* flit = inbound_ ? nullptr : received(cycle)) receive(*flit, cycle, flags);
  if (inbound_) store(*inbound_, cycle);
}

Activity ClusterTiming::activity(Cycle cycle, const Flags& flags) const {
  if (array_.issuing()) return Activity::kBusy;
  if (inbound_) return Activity::kWaitsForBank;
  if (!flags.writer_idle && !link_is_free(cycle)) return blocked_activity();
  switch (state_) {
    case State::kIdle: return flags.writer_idle ? Activity::kIdle : Activity::kBusy;
    case State::kFillStart:
    case State::kFilling: return Activity::kWaitsForMemory;
    case State::kGemmWait:
    case State::kDrainWait: return Activity::kWaitsForResults;
    case State::kDraining:
      return flags.drain_busy || !flags.writer_idle || !writes_hold_completion(cycle)
                 ? Activity::kBusy
                 : Activity::kWaitsForMemory;
    default: return Activity::kBusy;
  }
}

void ClusterTiming::send_next(Cycle cycle) {
  std::optional<Flit>& flit = ack_ ? ack_ : request_ ? request_ : writer_.flit();
  if (!flit) return;
  send(*flit, cycle);
  flit.reset();
  agenda().again();
}

void ClusterTiming::sequence(Cycle cycle, const Flags& flags) {
  switch (state_) {
    case State::kIdle:
      if (const auto next = take_instruction<ClusterInstruction>(cycle)) begin(*next, cycle);
      break;
    case State::kFillStart:
      if (request_) break;
      request_ = fill_request(instruction_, origin(), memory_port());
      enter(State::kFilling, cycle + 1);
      break;
    case State::kFilling:
      if (entries_received_ != instruction_.count()) break;
      fill_cycles_.stop(cycle + 1);
      finish(cycle);
      break;
    case State::kGemmWait: try_gemm(cycle, flags); break;
    case State::kDrainWait: try_drain(cycle); break;
    case State::kDrainStart:
      drain_.start(instruction_);
      if (!instruction_.fuse) {
        context().emit(
            TileAccessed{cycle, node(), origin(), TileUse::kDrain, 0, instruction_.count()});
      }
      enter(State::kDraining, cycle + 1);
      break;
    case State::kDraining:
      if (!flags.drain_busy && flags.writer_idle && !writes_hold_completion(cycle)) finish(cycle);
      break;
    case State::kRetiring:
      retire({executed_, receiver_.take_fault()}, cycle);
      enter(State::kIdle, cycle + 1);
      break;
  }
}

void ClusterTiming::begin(const ClusterInstruction& instruction, Cycle cycle) {
  instruction_ = instruction;
  switch (instruction_.op) {
    case ClusterOp::kFill:
      entries_received_ = 0;
      fill_cycles_.start(cycle + 1);
      enter(State::kFillStart, cycle + 1);
      break;
    case ClusterOp::kGemm: enter(State::kGemmWait, cycle + 1); break;
    case ClusterOp::kDrain: enter(State::kDrainWait, cycle + 1); break;
    default: enter(State::kRetiring, cycle + kRetireDelay); break;
  }
}

void ClusterTiming::try_gemm(Cycle cycle, const Flags& flags) {
  const Sweep sweep(context(), instruction_);
  // A narrow tile comes round to its first sub-tile before the last sweep's sums are written.
  const Cycle free_at = sweep.is_narrow() ? array_.all_free_at() : array_.array_free_at();
  agenda().at(free_at);
  if (cycle < free_at || (instruction_.emit && flags.drain_busy) || peer_open_) return;
  if (instruction_.emit) drain_.restart();
  array_.start(sweep, origin(), cycle + kDecisionToIssue);
  context().emit(TileAccessed{cycle, node(), origin(), TileUse::kSweep, 0, sweep.sub_tiles()});
  finish(cycle + kDecisionToIssue);
}

void ClusterTiming::try_drain(Cycle cycle) {
  const Cycle free_at = instruction_.fuse ? cycle : array_.all_free_at();
  agenda().at(free_at);
  if (free_at <= cycle && !peer_open_) enter(State::kDrainStart, cycle + 1);
}

void ClusterTiming::enter(State state, Cycle at) {
  state_ = state;
  state_from_ = at;
  agenda().again();
}

void ClusterTiming::finish(Cycle last_cycle) {
  ++executed_;
  enter(State::kRetiring, last_cycle + kRetireDelay);
}

void ClusterTiming::add_from_peer(Cycle cycle, const Flags& flags) {
  const bool wanted = receiver_.tile_burst_open() || peer_sub_tile_;
  if (!wanted && !peer_open_ && !peer_granted_) return;
  const bool granted = peer_open_ && (peer_granted_ || array_.all_free_at() <= cycle);
  agenda().at(array_.all_free_at());
  if (peer_sub_tile_ && peer_granted_ && !flags.drain_busy) {
    tile_.add_raw(*peer_sub_tile_, receiver_.accumulators());
    tile_.report(*peer_sub_tile_, 1, cycle, peer_origin_);
    context().emit(TileAccessed{cycle, node(), peer_origin_, TileUse::kSum, *peer_sub_tile_, 1});
    array_.use_accumulator(cycle + 1);
    peer_sub_tile_.reset();
    agenda().again();
  }
  if (wanted != peer_open_ || granted != peer_granted_) agenda().again();
  peer_open_ = wanted;
  peer_granted_ = granted;
}

void ClusterTiming::receive(const Flit& flit, Cycle cycle, const Flags& flags) {
  if (flit.header.type == FlitType::kReadResponse) {
    if (!flags.filling) return;
    if (entries_received_ == instruction_.count()) {
      context().emit(Collision{Collision::Kind::kEarlyWord, cycle, node(), origin(), flit.origin});
    }
    if (const auto place = receiver_.take_response(flit, instruction_))
      inbound_ = InboundEntry{*place, flit, cycle, origin()};
  } else if (flit.header.type == FlitType::kData) {
    if (!flags.takes_bursts) return;
    const ClusterReceiver::Effect effect = receiver_.take_burst_flit(flit);
    if (effect.entry) {
      inbound_ = InboundEntry{*effect.entry, flit, cycle, std::nullopt, effect.ack};
    } else {
      ack_ = effect.ack;
    }
    peer_sub_tile_ = effect.sub_tile;
    peer_origin_ = flit.origin;
    agenda().again();
  }
  pop_received(cycle);
}

bool ClusterTiming::takes_early(const Flit& response) {
  // Only an entry's last word can end the FILL, or hold up the words behind it.
  if (state_ != State::kFilling || inbound_ || entries_received_ == instruction_.count() ||
      response.header.rsvd % kEntryWords == kEntryWords - 1)
    return false;
  receiver_.take_response(response, instruction_);
  return true;
}

void ClusterTiming::store(InboundEntry& inbound, Cycle cycle) {
  // A sweep that stalls leaves its RAM free sooner than the bank has said.
  if (!inbound.is_written && (inbound.due <= cycle || !array_.issuing())) {
    if (context().machine().l1_interlock && array_.still_reads(inbound.place)) return;
    const Service service = array_.write(inbound.place, receiver_.assembled(inbound.place.side),
                                         inbound.last_word, cycle);
    inbound.due = cycle + service.delay;
    inbound.is_written = !service.held;
  }
  if (inbound.due > cycle) {
    if (inbound.came == cycle) agenda().again();
    return agenda().at(inbound.due);
  }
  if (inbound.came != cycle) {
    context().emit(Collision{Collision::Kind::kHeldWrite, inbound.came, node(), array_.origin(),
                             inbound.last_word.origin, 0, inbound.came - cycle});
    agenda().again();
  }
  if (inbound.fill == origin() && ++entries_received_ == instruction_.count()) agenda().again();
  if (inbound.ack) ack_ = inbound.ack;
  inbound_.reset();
}

void ClusterTiming::check_target(Cycle cycle, const Flags& flags) const {
  if (!array_.emitting() && !flags.drain_busy && flags.writer_idle) return;
  if (target_.is_upset_by(instruction_)) {
    context().emit(
        Collision{Collision::Kind::kEmitTarget, cycle, node(), target_.origin(), origin(), 0, -1});
  }
}

std::optional<Blockage> ClusterTiming::instruction_blockage() const {
  using enum Blockage::Reason;
  if (state_ == State::kFilling) {
    return Blockage{node(), kFillEntries, entries_received_, instruction_.count()};
  }
  if (state_ != State::kDraining) return Blockage{node(), peer_open_ ? kPeerBurst : kDrainQueue};
  if (!drain_.busy()) return Blockage{node(), kWriteAcks, 0, unacknowledged_writes(kNever)};
  if (!instruction_.fuse || drain_.popped() >= instruction_.count()) {
    return Blockage{node(), kDrainQueue};
  }
  return Blockage{node(), kEmittedWords, drain_.popped(), instruction_.count()};
}

bool ClusterTiming::is_upset() const {
  return receiver_.has_fault() || receiver_.tile_burst_open();
}

UnitTiming::Counters ClusterTiming::counters() const {
  return {UnitTiming::counters()[0], array_.busy_counter().total(), fill_cycles_.total()};
}

void ClusterTiming::count_again(const Counters& before, const Counters& after) {
  UnitTiming::count_again(before, after);
  array_.count_busy(after[1] - before[1]);
  fill_cycles_.add(after[2] - before[2]);
}

std::uint64_t ClusterTiming::debug_counter(Cycle cycle) const {
  return static_cast<std::uint64_t>(array_.busy_counter().at(cycle)) << 32 |
         static_cast<std::uint32_t>(fill_cycles_.at(cycle));
}

}  // namespace ktsim
