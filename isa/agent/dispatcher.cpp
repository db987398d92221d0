// What each control register does.
#include "isa/agent/dispatcher.h"

#include <algorithm>
#include <span>

#include "isa/mesh/topology.h"

namespace ktsim {
namespace {

Flit to_flit(std::span<const std::uint64_t, kRegistersAFlit> parts) {
  return {Header::unpack(parts[4]), {{parts[0], parts[1], parts[2], parts[3]}}};
}

std::uint64_t flag(bool set, int bit) { return static_cast<std::uint64_t>(set) << bit; }

}  // namespace

std::uint64_t Dispatcher::read(Register offset) const {
  // The node table answers in all of its 4 KiB page, so it appears there twice.
  if (const auto node = index_in(offset, Register::kNodeStatus, 2 * kMeshNodes)) {
    return encode(nodes_[*node % kMeshNodes]).limbs[0];
  }
  if (const auto part = index_in(offset, Register::kRxFlit, kRegistersAFlit)) {
    if (mailbox_.empty()) return 0;
    const Flit& head = mailbox_.front();
    return *part < head.payload.limbs.size() ? head.payload.limbs[*part] : head.header.packed();
  }
  switch (offset) {
    case Register::kCtrl: return ctrl_;
    case Register::kStatus: return flag(true, 2) | flag(running(), 0);
    case Register::kCaps: return capabilities();
    case Register::kIrqStatus: return irq_status_;
    case Register::kIrqEnable: return irq_enable_;
    case Register::kProgDst: return destination_.packed();
    case Register::kProgLen: return length_;
    case Register::kProgStat: return encode(program_).limbs[0];
    case Register::kProgCred: return program_.credit;
    case Register::kProgBase: return base_;
    case Register::kSigDone: return signals_;
    case Register::kRxStatus: return flag(mailbox_overflowed_, 17) | flag(mailbox_.empty(), 16);
    default: return 0;
  }
}

std::optional<Mishap> Dispatcher::mishap_of(Register offset, std::uint64_t value) const {
  const auto mishap = [&](Mishap::Kind kind) {
    return Mishap{kind, machine_.map.agent(), static_cast<int>(offset)};
  };
  if (offset == Register::kProgKick || offset == Register::kTxKick)
    return mishap(Mishap::Kind::kKickIgnored);
  bool changes = offset == Register::kProgDst && NodeId::unpack(value) != destination_;
  if (const auto index = index_in(offset, Register::kStaging, kStagingRegisters)) {
    const std::size_t slot = *index / kRegistersAFlit;
    const int ahead = static_cast<int>(slot) - slot_;
    changes =
        ahead >= 0 && ahead < program_.left && staging_[slot][*index % kRegistersAFlit] != value;
  }
  return changes ? std::optional(mishap(Mishap::Kind::kDispatchChanged)) : std::nullopt;
}

void Dispatcher::tell(const Mishap& mishap) const {
  if (events_ != nullptr) events_->emit(mishap);
}

void Dispatcher::write(Register offset, std::uint64_t value, Cycle cycle) {
  if (auto mishap = running() ? mishap_of(offset, value) : std::nullopt) {
    mishap->cycle = cycle;
    tell(*mishap);
  }
  if (const auto index = index_in(offset, Register::kStaging, kStagingRegisters)) {
    staging_[*index / kRegistersAFlit][*index % kRegistersAFlit] = value;
    return;
  }
  if (const auto part = index_in(offset, Register::kTxFlit, kRegistersAFlit)) {
    raw_[*part] = value;
    return;
  }
  switch (offset) {
    case Register::kCtrl: ctrl_ = value; break;
    case Register::kIrqStatus: irq_status_ &= ~value; break;
    case Register::kIrqEnable: irq_enable_ = value; break;
    case Register::kProgDst: destination_ = NodeId::unpack(value); break;
    case Register::kProgLen: length_ = static_cast<std::uint16_t>(value); break;
    case Register::kProgKick: kick(); break;
    case Register::kProgCred: program_.credit = static_cast<std::uint16_t>(value); break;
    case Register::kProgBase: base_ = static_cast<std::uint16_t>(value); break;
    case Register::kSigDone: signals_ = 0; break;
    case Register::kTxKick:
      if (!running()) raw_ready_ = to_flit(raw_);
      break;
    case Register::kRxPop:
      if (!mailbox_.empty()) mailbox_.pop_front();
      break;
    default: break;
  }
}

void Dispatcher::kick() {
  if (running() || length_ == 0) return;
  program_.running = true;
  program_.left = length_;
  slot_ = base_;
}

Dispatcher::Staged Dispatcher::take_staged() {
  if (program_.left == 1) {
    program_.running = false;
    raise(kDispatchEnded);
  } else {
    --program_.left;
  }
  const int slot = slot_++;
  if (slot >= kStagingSlots) tell({Mishap::Kind::kPastStaging, machine_.map.agent(), slot});
  static constexpr FlitRegisters kNothing{};
  Staged staged{slot,
                to_flit(slot < kStagingSlots ? staging_[static_cast<std::size_t>(slot)] : kNothing),
                program_.credit};
  staged.flit.header.dst = destination_;
  staged.flit.header.src = machine_.map.agent();
  staged.flit.origin.instruction = ++dispatched_;
  staged.flit.origin.node = exit_node(machine_.map, destination_);
  return staged;
}

void Dispatcher::spend_credit() {
  if (program_.credit != 0) --program_.credit;
}

void Dispatcher::receive(const Flit& flit) {
  if (flit.header.type != FlitType::kSignal) {
    if (std::ssize(mailbox_) < machine_.dispatch_queue_depth + kFifoOutputStages) {
      mailbox_.push_back(flit);
      raise(kMailArrived);
    } else {
      mailbox_overflowed_ = true;
      tell({Mishap::Kind::kMailboxFull, machine_.map.agent()});
    }
    return;
  }
  const auto signal = decode<Signal>(flit.payload);
  NodeStatus& node = nodes_[flit.header.src.packed()];
  node = {signal.code, signal.argument, static_cast<std::uint16_t>(node.count + 1), true};
  ++signals_;
  raise(kSignalArrived);
  // The flit that ends a kick, and one that faults, return no credit.
  if (signal.code == SignalCode::kDone) ++program_.credit;
}

void Dispatcher::reset() {
  program_ = {};
  destination_ = {};
  length_ = base_ = signals_ = 0;
  ctrl_ = irq_enable_ = irq_status_ = 0;
  raw_ = {};
  raw_ready_.reset();
  mailbox_.clear();
  mailbox_overflowed_ = false;
}

std::optional<Blockage> Dispatcher::blockage() const {
  if (!running() || can_dispatch()) return std::nullopt;
  return Blockage{destination_, Blockage::Reason::kCredit, 0, program_.left};
}

std::uint64_t Dispatcher::capabilities() const {
  constexpr std::uint64_t kFlitBits = 288;
  constexpr std::uint64_t kCoordinateBits = 4;
  constexpr std::uint64_t kFirstRouter = 1;
  const auto last_router = static_cast<std::uint64_t>(
      std::max(machine_.map.router_columns(), machine_.map.router_rows()));
  return last_router << 32 | kFirstRouter << 24 | kCoordinateBits << 16 | kFlitBits;
}

}  // namespace ktsim
