// Mirrors the staging slots and the dispatch registers.
#include "testbench/card/driver_log.h"

#include <algorithm>
#include <utility>

namespace ktsim {

bool DriverLog::steps_a_round(Register offset) {
  using enum Register;
  return offset == kProgCred || offset == kProgDst || offset == kProgBase || offset == kProgLen ||
         offset == kProgKick;
}

void DriverLog::wrote(Register offset, std::uint64_t value) {
  const auto low = static_cast<std::uint16_t>(value);
  if (const auto index = index_in(offset, Register::kStaging, kStagingRegisters)) {
    Artifact::Slot& slot = staging_[*index / kRegistersAFlit];
    const std::size_t part = *index % kRegistersAFlit;
    if (part < slot.payload.limbs.size()) {
      slot.payload.limbs[part] = value;
    } else {
      slot.header = static_cast<std::uint32_t>(value);
    }
  }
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

bool DriverLog::saw(NodeId node, std::uint16_t count) {
  const auto found = counts_.find(node);
  if (found == counts_.end()) return false;
  const auto seen = static_cast<std::uint16_t>(count - found->second.baseline);
  if (std::exchange(found->second.seen, seen) == seen) return false;
  std::erase(polled_, node);
  polled_.push_back(node);
  return true;
}

std::vector<AwaitMet> DriverLog::take_awaits() {
  std::vector<AwaitMet> met;
  for (const NodeId node : std::exchange(polled_, {})) {
    Count& count = counts_.at(node);
    round_.steps.emplace_back(Await{node, static_cast<std::uint16_t>(count.seen - count.awaited)});
    count.awaited = count.seen;
    met.push_back({node, count.seen});
  }
  return met;
}

Artifact DriverLog::take_round() { return std::exchange(round_, {}); }

}  // namespace ktsim
