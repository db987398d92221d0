// A simulated card as the host sees it, in either mode.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "isa/agent/registers.h"
#include "isa/base/cycle.h"
#include "isa/events/blockage.h"
#include "isa/machine/context.h"
#include "isa/machine/unit_view.h"
#include "isa/mesh/l2_window.h"

namespace ktsim {

class AliasedMemory;

class Device {
 public:
  virtual ~Device() = default;

  /// These bypass the mesh and take no time.
  virtual void write_memory(Address to, std::span<const std::byte> bytes) = 0;
  virtual void read_memory(Address from, std::span<std::byte> out) = 0;
  /// A write that need not copy, since `owner` keeps the bytes as they are.
  virtual void share_memory(Address to, std::span<const std::byte> bytes,
                            const std::shared_ptr<const void>& /*owner*/) {
    write_memory(to, bytes);
  }

  /// Each takes `host_access_cycles`.
  virtual std::uint64_t read(Register offset) = 0;
  virtual void write(Register offset, std::uint64_t value) = 0;
  /// A write of each of a staging slot's registers.
  virtual void stage(int slot, const FlitRegisters& values) {
    for (Register offset = staging_register(slot); const std::uint64_t value : values)
      write(std::exchange(offset, offset + 1), value);
  }

  /// Polls until no dispatch runs. False if nothing is left that could end it.
  virtual bool await_dispatch() = 0;
  /// Polls until a node's count of signals is `count`. False if nothing is left that could make it
  /// so.
  virtual bool await_signals(NodeId node, std::uint16_t count) = 0;

  /// Sleeps until a register's bits under `mask` change, and then takes up the same grid of
  /// accesses. False if nothing is left that could change them.
  virtual bool await_change(Register /*offset*/, std::uint64_t /*mask*/) { return false; }

  /// The first mesh cycle from the start of the host's next access on, or `kNever` if there is no
  /// time.
  [[nodiscard]] virtual Cycle now() const = 0;
  /// Waits until all clocks rise together and the routers' arbiters point north, which makes a
  /// round's timing repeatable.
  virtual void align() = 0;
  /// Waits until memory is at rest and no flit has crossed a unit's port for a while.
  virtual void settle() = 0;

  /// What each part waits for, after an await has failed.
  [[nodiscard]] virtual std::vector<Blockage> blockages() const = 0;
  /// As it stands now. It is off if the unit has no adapter.
  [[nodiscard]] virtual L2Window l2_window(NodeId /*unit*/) const { return {}; }
  [[nodiscard]] virtual UnitView view(NodeId /*unit*/) { return {}; }

  /// True if no instruction, flit or burst is under way or stuck. What follows needs that.
  [[nodiscard]] virtual bool is_idle() { return false; }
  /// DRAM and the staging store.
  using Memories = std::array<AliasedMemory*, 2>;
  [[nodiscard]] virtual Memories memories() { return {}; }
  /// All else that a program can see, in the same bytes for both modes.
  virtual void persist(Archive& /*archive*/) {}
  /// What decides later cycles besides.
  virtual void persist_timing(Archive& /*archive*/) {}
};

enum class Timing : std::uint8_t {
  kTimed,  ///< The SystemC model, cycle by cycle.
  kFast,   ///< Instruction by instruction, in program order.
};

}  // namespace ktsim
