// The dispatch agent's control registers: their offsets and their fields.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "isa/base/fields.h"
#include "isa/flit/address.h"
#include "isa/flit/payloads.h"

namespace ktsim {

inline constexpr int kStagingSlots = 128;
/// Every coordinate has a `NODE_STATUS`.
inline constexpr int kMeshNodes = 256;
inline constexpr int kRegisterBytes = 8;
inline constexpr int kCommandRegisters = 32;
/// A flit takes five registers: the payload, low part first, then the header.
inline constexpr int kRegistersAFlit = 5;
using FlitRegisters = std::array<std::uint64_t, kRegistersAFlit>;
inline constexpr int kStagingRegisters = kStagingSlots * kRegistersAFlit;

/// A byte offset in the control window. Any offset may be used; one that is not listed reads 0.
enum class Register : std::uint16_t {
  kCtrl = 0x00,
  kStatus = 0x08,
  kCaps = 0x10,
  kIrqStatus = 0x18,
  kIrqEnable = 0x20,
  kProgDst = 0x40,
  kProgLen = 0x48,
  kProgKick = 0x50,
  kProgStat = 0x58,
  kProgCred = 0x60,
  kProgBase = 0x68,
  kSigDone = 0x70,
  kMoverStatus = 0x78,
  kInterlinkStatus = 0x80,
  kDoorbells = 0x90,  ///< By the mesh that rang.
  kTxFlit = 0x100,
  kTxKick = 0x140,
  kTxStatus = 0x148,
  kRxFlit = 0x180,
  kRxPop = 0x1C0,
  kRxStatus = 0x1C8,
  kCommands = 0x800,  ///< The mover's, and then the interlink's.
  kInterlinkCommands = 0x880,
  kNodeStatus = 0x1000,
  kStaging = 0x2000,
  /// The model's stand-in for a card's clock generators: see `rates_after`.
  kClockDividers = 0xFFF8,
};

/// The bits of `kIrqStatus` and `kIrqEnable`. The RTL has both registers, and sets no bit.
enum Interrupt : std::uint8_t {
  kSignalArrived = 1,
  kDispatchEnded = 2,
  kMailArrived = 4,
  kMoveEnded = 8,
  kDoorbellRung = 16,
};

/// The register `index` places after `first`.
constexpr Register operator+(Register first, int index) {
  return static_cast<Register>(static_cast<int>(first) + index * kRegisterBytes);
}

/// The index of `offset` among the `count` registers from `first` on, if it is one of them.
constexpr std::optional<std::size_t> index_in(Register offset, Register first, std::size_t count) {
  if (offset < first) return std::nullopt;
  const auto index =
      (static_cast<std::size_t>(offset) - static_cast<std::size_t>(first)) / kRegisterBytes;
  return index < count ? std::optional(index) : std::nullopt;
}

constexpr bool is_mailbox(Register offset) {
  return offset >= Register::kTxFlit && offset <= Register::kRxStatus;
}

constexpr Register node_status_register(NodeId node) {
  return Register::kNodeStatus + node.packed();
}
constexpr Register staging_register(int slot) {
  return Register::kStaging + slot * kRegistersAFlit;
}

/// What the agent remembers of the signals from one node.
struct NodeStatus {
  SignalCode code{};
  std::uint32_t argument = 0;
  std::uint16_t count = 0;
  bool seen = false;

  static constexpr auto fields() {
    return std::tuple{
        field("code", &NodeStatus::code, 63, 56),
        field("argument", &NodeStatus::argument, 55, 24),
        field("count", &NodeStatus::count, 23, 8),
        field("seen", &NodeStatus::seen, 0),
    };
  }
};

struct ProgramStatus {
  bool running = false;
  std::uint16_t left = 0;  ///< It rests at 1.
  std::uint16_t credit = 0;

  static constexpr auto fields() {
    return std::tuple{
        field("running", &ProgramStatus::running, 0),
        field("left", &ProgramStatus::left, 16, 1),
        field("credit", &ProgramStatus::credit, 32, 17),
    };
  }
};

template <class Record>
constexpr Record decode_register(std::uint64_t value) {
  return decode<Record>({{value}});
}

}  // namespace ktsim
