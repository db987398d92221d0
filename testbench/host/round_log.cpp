// Mirrors the staging slots and the dispatch registers.
#include "testbench/host/round_log.h"

#include <algorithm>
#include <utility>

namespace ktsim {
namespace {

void set_part(Artifact::Slot& flit, std::size_t part, std::uint64_t value) {
  if (part < flit.payload.limbs.size()) {
    flit.payload.limbs[part] = value;
  } else {
    flit.header = static_cast<std::uint32_t>(value);
  }
}

}  // namespace

std::optional<PollOp> poll_ended_by(int mesh, Register offset, std::uint64_t value) {
  using enum Register;
  const auto poll = [&](std::uint64_t mask) {
    return PollOp{mesh, static_cast<std::uint16_t>(offset), mask, value & mask};
  };
  if (index_in(offset, kNodeStatus, kMeshNodes))
    return poll(encode(NodeStatus{.count = UINT16_MAX}).limbs[0]);
  if (offset == kSigDone) return poll(UINT16_MAX);
  if (index_in(offset, kDoorbells, kMostMeshes)) return poll(UINT32_MAX);
  // Bit 0 says that they are busy.
  const bool rests = (offset == kProgStat || offset == kMoverStatus) && value % 2 == 0;
  return rests ? std::optional(poll(1)) : std::nullopt;
}

RoundLog::Effect RoundLog::effect_of(Register offset) const {
  using enum Register;
  if (offset == kProgCred || offset == kProgDst || offset == kProgBase || offset == kProgLen ||
      offset == kProgKick) {
    return Effect::kDispatches;
  }
  if (offset == kTxKick) {
    const bool asks = Header::unpack(raw_.header).type == FlitType::kControl &&
                      decode<Control>(raw_.payload).op != Control::kWrite;
    return asks ? Effect::kPrepares : Effect::kStartsWork;
  }
  if (index_in(offset, kCommands, kCommandRegisters)) return Effect::kStartsWork;
  return is_mailbox(offset) || offset >= kStaging ? Effect::kPrepares : Effect::kNone;
}

void RoundLog::wrote(Register offset, std::uint64_t value) {
  if (const auto index = index_in(offset, Register::kStaging, kStagingRegisters))
    set_part(staging_[*index / kRegistersAFlit], *index % kRegistersAFlit, value);
  if (const auto part = index_in(offset, Register::kTxFlit, kRegistersAFlit))
    set_part(raw_, *part, value);
  const auto low = static_cast<std::uint16_t>(value);
  switch (offset) {
    case Register::kProgCred: round_.steps.emplace_back(Seed{low}); break;
    case Register::kProgDst: kick_.node = NodeId::unpack(value); break;
    case Register::kProgBase: kick_.base = low; break;
    case Register::kProgLen: kick_.count = low; break;
    case Register::kProgKick: {
      // What lies past the staging slots is no instruction.
      Kick kick = kick_;
      kick.count = std::min(kick.count, kStagingSlots - kick.base);
      if (kick.count <= 0) break;
      round_.steps.emplace_back(kick);
      const auto end = std::max<std::ptrdiff_t>(kick.base + kick.count, std::ssize(round_.slots));
      round_.slots.assign(staging_.begin(), staging_.begin() + end);
      break;
    }
    default: break;
  }
}

void RoundLog::saw(NodeId node, std::uint16_t count) {
  const auto found = counts_.find(node);
  if (found == counts_.end()) return;
  const auto seen = static_cast<std::uint16_t>(count - found->second.baseline);
  if (std::exchange(found->second.seen, seen) == seen) return;
  std::erase(polled_, node);
  polled_.push_back(node);
}

std::vector<AwaitMet> RoundLog::take_awaits() {
  std::vector<AwaitMet> met;
  for (const NodeId node : std::exchange(polled_, {})) {
    Count& count = counts_.at(node);
    round_.steps.emplace_back(Await{node, static_cast<std::uint16_t>(count.seen - count.awaited)});
    count.awaited = count.seen;
    met.push_back({node, count.seen});
  }
  return met;
}

Artifact RoundLog::take_round() { return std::exchange(round_, {}); }

}  // namespace ktsim
