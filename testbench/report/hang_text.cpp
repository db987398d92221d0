// Says who waits for what.
#include "testbench/report/hang_text.h"

#include <fmt/format.h>

#include "isa/machine/instruction_text.h"

namespace ktsim {
namespace {

std::string describe(const Blockage& blockage, const MeshMap& map) {
  using enum Blockage::Reason;
  const std::string unit = node_text(map, blockage.node);
  switch (blockage.reason) {
    case kFillEntries:
      return fmt::format("{} waits in a FILL, with {} of its {} entries", unit, blockage.have,
                         blockage.want);
    case kEmittedWords:
      return fmt::format("{} waits in a fused DRAIN, with {} of its {} words", unit, blockage.have,
                         blockage.want);
    case kDrainQueue: return unit + " waits for drained words that were counted but never come";
    case kPeerBurst: return unit + " waits for the end of a burst into its tile";
    case kLink: return unit + " waits for the mesh to take its flits";
    case kFillWords:
      return fmt::format("{} waits at pc {} for {} words of a VFILL", unit, blockage.pc,
                         blockage.want);
    case kWriteAcks:
      return fmt::format("{} waits for {} writes to be acknowledged", unit, blockage.want);
    case kWedgedRegister:
      return fmt::format(
          "{} waits at pc {} for a register that an ALU word in TREE mode never wrote", unit,
          blockage.pc);
    case kStepLimit:
      return fmt::format("{} is at pc {} after {} steps with no VHALT, which is the step limit",
                         unit, blockage.pc, blockage.have);
    case kNoHalt: return unit + " runs round and round its kernel's memory, which has no VHALT";
    case kWriteSlots:
      return fmt::format(
          "{} is blocked: each of its {} write_slots waits for words that are queued behind "
          "another "
          "write. It needs a slot for each unit that writes through it at once",
          unit, blockage.want);
    case kStrayWord: return unit + " is blocked by a word to write that has no descriptor";
    case kUnclaimedWords:
      return fmt::format("{} holds {} flits of read data, and is in no FILL to take them", unit,
                         blockage.have);
    case kCredit: break;
  }
  return fmt::format("the dispatch agent has {} more flits for {} and no credit", blockage.want,
                     unit);
}

}  // namespace

HangReport describe(const Hang& hang, const MeshMap& map) {
  HangReport report{hang.round, {}, {}};
  if (const auto* await = std::get_if<Await>(&hang.step)) {
    report.host = fmt::format("the host awaits exactly {} signals from {}, which has sent {}",
                              hang.signals_wanted, node_text(map, await->node), hang.signals_seen);
  } else if (const auto node = index_in(hang.polled, Register::kNodeStatus, kMeshNodes)) {
    report.host = fmt::format("the host polls for a signal that {} never sends",
                              node_text(map, NodeId::unpack(*node)));
  } else if (std::holds_alternative<Barrier>(hang.step)) {
    report.host = fmt::format("the host polls register {:#x}, which never changes",
                              static_cast<int>(hang.polled));
  } else {
    report.host = fmt::format("the host cannot kick {}, since the dispatch before never ends",
                              node_text(map, std::get<Kick>(hang.step).node));
  }
  for (const Blockage& blockage : hang.blockages) {
    report.waits.push_back({blockage.node, describe(blockage, map)});
    if (blockage.full_queue != nullptr) {
      report.waits.back().message +=
          fmt::format(", and blocks the link into it, as its {} is used up", blockage.full_queue);
    }
  }
  return report;
}

}  // namespace ktsim
