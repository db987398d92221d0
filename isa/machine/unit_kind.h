// A kind of unit: all that the rest of ktsim knows of clusters, of vector cores, or of your own.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "isa/events/events.h"
#include "isa/machine/instruction_set.h"
#include "isa/machine/machine.h"

namespace ktsim {

class Context;
// The fast mode's, in isa/unit/.
class Fabric;
class FastUnit;
class BankPort;
class UnitModel;
// The timed mode's, in sc_models/core/.
class UnitTiming;
class Wire;
// The hazard checks', in testbench/hazards/.
class CheckHub;
class UnitChecks;

/// One side of an L1: the banks that instructions name, and the RAMs that hold their entries.
struct BankShape {
  BankSide side = BankSide::kVector;
  int banks = 1;
  int entries = 0;
  std::size_t entry_bytes = kWordBytes;
  int entry_bits = 8 * kWordBytes;  ///< In the hardware.
  int rams = 1;
  Interleave interleave{};
  RamPorts ports{};
  int turns = 1;  ///< The accesses that a port serves in one of the unit's cycles.

  [[nodiscard]] int depth() const { return banks * entries / rams; }
  /// An `index` counts the entries through all banks.
  [[nodiscard]] int index_of(int bank, int entry) const { return bank * entries + entry; }
  [[nodiscard]] int ram_of(int index) const {
    return rams == 1 ? 0 : interleave == Interleave::kLow ? index % rams : index / depth();
  }
  [[nodiscard]] int row_of(int index) const {
    return interleave == Interleave::kLow ? index / rams : index % depth();
  }
};

struct StorageBits {
  std::int64_t ram = 0;
  std::int64_t queues = 0;  ///< With the registers at the RAMs' ports.
};

/// A factory that hands its arguments to a constructor of `Class`.
template <class Class>
inline constexpr auto construct = []<class... Arguments>(Arguments&&... arguments) {
  return std::make_unique<Class>(std::forward<Arguments>(arguments)...);
};

/// It may return null, for no model.
using MakeUnitModel = std::function<std::unique_ptr<UnitModel>(int mesh, NodeId)>;

struct UnitKind {
  using MakeFast = std::function<std::unique_ptr<FastUnit>(const Context&, NodeId, Fabric&)>;
  using MakeTimed = std::function<std::unique_ptr<UnitTiming>(const Context&, NodeId, Wire&,
                                                              const std::vector<BankPort*>&)>;
  using MakeChecks = std::function<std::unique_ptr<UnitChecks>(CheckHub&)>;

  std::string token;       ///< Its word in a map: up to 16 lower-case letters and digits.
  std::string name;        ///< In messages and reports, as `vector core`.
  std::string module;      ///< In SystemC's hierarchy and in waveforms, as `vector`.
  std::string list;        ///< What assembly calls the list of all such units, as `cores`.
  std::uint16_t code = 0;  ///< The type that it gives when a driver enumerates the mesh.
  InstructionSet instructions;
  std::function<std::vector<BankShape>(const Machine&)> banks = [](const Machine& /*machine*/) {
    return std::vector<BankShape>();
  };

  /// The layers above isa/ hold the last two for the kinds that are built in.
  MakeFast fast{};
  MakeTimed timed{};
  MakeChecks checks{};  ///< Without it, all that a unit writes counts as made from all it has read.

  /// What a fault's code means. `step` names the word at which a kernel has stopped.
  std::function<std::string(std::uint32_t code, std::string_view step)> fault_text{};
  /// Whether it stores a `CU_DATA` burst. Without this it stores none.
  std::function<bool(const BurstDescriptor&, const Machine&)> stores{};
  bool acknowledges_refused_bursts = false;
  /// In front of its port, so that they pass when that is busy.
  bool drops_write_acks = false;
  /// It has a vector core's instruction memory, descriptors and registers.
  bool runs_kernels = false;
  std::function<std::int64_t(const Machine&)> peak_macs{};  ///< In a cycle.
  std::function<StorageBits(const Machine&)> storage{};     ///< Besides its L1 and its port.
  Domain clock = Domain::kMesh;                             ///< Behind its crossing.
  Address l2_base{};                                        ///< Of its L2 window, at reset.
  bool is_token = false;  ///< It comes from `add_token`, and its instructions are opaque.
  MakeUnitModel model{};

  NodeKind id{};  ///< Set when it is added.
};

/// Call it before a map that has the token is read, and before other threads use ktsim. Throws
/// `InputError` if a name is taken or a part is missing.
NodeKind add_unit_kind(UnitKind kind);

/// Clusters, vector cores, and then those that were added.
const std::deque<UnitKind>& unit_kinds();
/// `id` is that of a unit.
const UnitKind& unit_kind(NodeKind id);
/// Where there is no unit, flits are read as a cluster's.
const InstructionSet& instruction_set(NodeKind id);

/// Throws `InputError`.
[[noreturn]] void refuse_to_persist(const UnitKind& kind);

/// In the order of the kind's sides.
std::vector<BankId> banks_of(const Machine& machine, NodeId unit);
/// The first bank of each.
std::vector<BankId> sides_of(const Machine& machine, NodeId unit);
BankShape shape_of(const Machine& machine, BankId bank);

/// The two that are built in. Each is defined in its own folder.
UnitKind cluster_kind();
UnitKind vector_core_kind();

/// True if all of its units are clusters and vector cores.
bool has_only_built_in_units(const Machine& machine);

}  // namespace ktsim
