// The machine description: everything about the hardware that a user can set.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "isa/base/clocks.h"
#include "isa/machine/errata.h"
#include "isa/machine/mesh_map.h"

namespace ktsim {

/// A synchronous FIFO holds this many words more than its depth, in its output registers.
inline constexpr int kFifoOutputStages = 2;

inline constexpr int kMostMeshes = 4;
/// An address names its mesh in the two bits from this one up.
inline constexpr int kMeshShift = 36;

/// Which bits of an entry's number choose its RAM.
enum class Interleave : std::uint8_t { kLow, kHigh };
enum class RamPorts : std::uint8_t { kReadAndWrite, kSingle };

/// The defaults are those of the cards that people own. Each member is a key of a machine file.
struct Machine {
  MeshMap map;
  bool pumped = true;      ///< The array runs at twice the clock, two K blocks an issue.
  double clock_mhz = 300;  ///< The mesh's.
  // Zero stands for the mesh's rate.
  double cluster_clock_mhz = 0;
  double vector_clock_mhz = 0;
  double agent_clock_mhz = 0;
  double dram_clock_mhz = 0;

  // Latencies, in cycles.
  int dram_read_latency = 30;   ///< From a read's address to its first beat.
  int dram_write_latency = 10;  ///< From a write's last beat to its response.
  int host_access_cycles = 8;   ///< From one control-register access to the next.
  int fifo_latency = 3;         ///< From a write into a synchronous FIFO until it can be read.
  int async_fifo_latency = 3;   ///< The same for the FIFOs on the DRAM channels.

  // Queue depths.
  int router_queue_depth = 512;       ///< Each router input.
  int instruction_queue_depth = 512;  ///< A unit's instructions.
  int receive_queue_depth = 512;      ///< A unit's inbound data.
  int signal_queue_depth = 16;        ///< A unit's unsent completions.
  int drain_queue_depth = 128;        ///< A cluster's results; issue stops 16 short of it.
  int memory_queue_depth = 64;        ///< A port's reads, and its writes; busy 4 short of it.
  int write_slots = 16;               ///< Write bursts that a memory port holds at once.
  int dispatch_queue_depth = 16;      ///< The dispatch agent's outbound flits, and its mailbox.

  // Capacities, each a power of two. An index past one wraps.
  int tile_capacity = 4096;   ///< Sub-tiles in a cluster's accumulator.
  int l1_banks = 2;           ///< Banks in each L1 side of a cluster.
  int l1_bank_entries = 256;  ///< Entries in each of them.
  int dram_gib = 4;           ///< An access beyond it is reported, and served all the same.

  // The parts that only the card's builds have.
  int meshes = 1;  ///< Copies of the mesh, each with its own DRAM, joined by the interlink.
  /// The meshes from one end of the line to the other, as they are wired.
  std::array<int, kMostMeshes> mesh_order{0, 1, 3, 2};
  /// Where a mesh differs from `map`.
  std::array<std::optional<MeshMap>, kMostMeshes> mesh_maps{};
  int interlink_latency = 2;     ///< Register stages on the wires between two meshes.
  bool agent_l2 = false;         ///< A staging store in the memory agent.
  bool unit_l2 = false;          ///< An L2 adapter on each unit's link.
  bool unit_crossings = false;   ///< An asynchronous FIFO each way at each unit's port.
  bool agent_crossings = false;  ///< The same at each memory port.
  int crossing_depth = 16;       ///< Of those FIFOs.

  // What if.
  int l1_rams = 1;  ///< That hold the entries of one side of a cluster's L1, of both its banks.
  Interleave l1_interleave = Interleave::kLow;
  RamPorts l1_ports = RamPorts::kReadAndWrite;
  int vector_l1_rams = 1;
  Interleave vector_l1_interleave = Interleave::kLow;
  RamPorts vector_l1_ports = RamPorts::kReadAndWrite;
  int outstanding_reads = 1;      ///< Bursts that a memory port or the mover has asked DRAM for.
  int dram_bytes_per_cycle = 64;  ///< A beat.
  int vector_burst_words = 1;     ///< The most that one request of a VFILL or a VDRAIN moves.
  bool l1_interlock =
      false;              ///< A write to a cluster's L1 waits until the sweep is past its entry.
  int shake_seed = 0;     ///< If not zero, links and DRAM stall at random.
  int shake_cycles = 64;  ///< The longest such stall.

  Errata errata;

  [[nodiscard]] const MeshMap& map_of(int mesh) const {
    const std::optional<MeshMap>& own = mesh_maps.at(static_cast<std::size_t>(mesh));
    return own ? *own : map;
  }
  [[nodiscard]] Rates rates() const {
    Rates all{clock_mhz, cluster_clock_mhz, vector_clock_mhz, agent_clock_mhz, dram_clock_mhz};
    for (double& rate : all) rate = rate != 0 ? rate : clock_mhz;
    return all;
  }

  friend bool operator==(const Machine&, const Machine&) = default;
};

}  // namespace ktsim
