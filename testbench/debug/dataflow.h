// Where each instruction of a machine in the fast mode takes its words from, and where it puts
// them.
#pragma once

#include <deque>
#include <map>

#include "isa/cluster/cluster_access.h"
#include "isa/vector/step.h"
#include "testbench/hazards/outbound.h"
#include "testbench/host/host.h"

namespace ktsim {

/// Sixteen elements, anywhere in a machine.
struct WordPlace {
  enum class Space : std::uint8_t {
    kMemory,
    kL2,
    kL1,
    kEntries,
    kTile,
    kVectors,
    kScalars,
    kPredicates
  };
  /// An entry counts as the eight words of fp16 that it can be made from.
  static constexpr std::uint64_t kAnEntry = kFp16EntryBytes / kWordBytes;

  Space space{};
  int mesh = 0;
  NodeId node{};
  std::uint64_t index = 0;

  /// It leaves the top four bits free.
  [[nodiscard]] std::uint64_t key() const {
    return static_cast<std::uint64_t>(space) << 56 | static_cast<std::uint64_t>(mesh) << 52 |
           std::uint64_t{node.packed()} << 44 | index;
  }
  static WordPlace of_key(std::uint64_t key) {
    return {static_cast<Space>(key >> 56), static_cast<int>(key >> 52 & 15),
            NodeId::unpack(key >> 44), key % (std::uint64_t{1} << 44)};
  }
  [[nodiscard]] WordPlace operator+(std::uint64_t words) const {
    return {space, mesh, node, index + words};
  }
};

/// It turns the events into the calls below, in program order.
class Dataflow {
 public:
  explicit Dataflow(const std::vector<HostedMesh>& meshes);
  /// Follows one unit of mesh 0, in either mode, and nothing that lies outside it.
  Dataflow(const Context& context, NodeId unit);
  Dataflow(const Dataflow&) = delete;
  Dataflow& operator=(const Dataflow&) = delete;
  virtual ~Dataflow() = default;

  [[nodiscard]] WordPlace memory_at(int mesh, Address address) const;
  /// For an address of the host's, which names its mesh.
  [[nodiscard]] WordPlace memory_at(Address address) const;

 protected:
  struct Maker {
    int mesh = 0;
    Origin origin;
    std::optional<ClusterInstruction> cluster{};
  };

  /// The calls that follow are this instruction's.
  virtual void begin(const Maker& /*maker*/) {}
  /// Without `from`, the word is made from nothing that is followed.
  virtual void copy(WordPlace to, std::optional<WordPlace> from) = 0;
  /// A sub-tile is rounded to fp16, or else added to another.
  virtual void drain(WordPlace to, WordPlace sub_tile) = 0;
  /// Without `from`, a burst has written it.
  virtual void fill(WordPlace entry, std::optional<WordPlace> from, bool quantises) = 0;
  virtual void sweep(int mesh, const SweepComputed& event) = 0;
  /// Any but a VFILL and a VDRAIN, before it acts.
  virtual void step(int mesh, const KernelStepBegan& event) = 0;

  [[nodiscard]] const HostedMesh& hosted(int mesh) const {
    return meshes_[static_cast<std::size_t>(mesh)];
  }
  [[nodiscard]] const Machine& machine() const { return hosted(0).context->machine(); }
  [[nodiscard]] WordPlace entry_at(int mesh, NodeId cluster, L1Place place) const;
  [[nodiscard]] WordPlace sub_tile_at(int mesh, NodeId cluster, int index) const;

 private:
  struct Cluster {
    Maker running;
    bool awaits_fetch = false;
    std::deque<Address> fetches;  ///< Shared with it, and not yet taken by a FILL.
  };

  void subscribe(int mesh);
  void on_own(const InstructionBegan& event);
  void on_own(const KernelStepBegan& event);
  void on_own(const BankAccessed& event);
  void on(int mesh, const InstructionBegan& event);
  void on(int mesh, const KernelStepBegan& event);
  void fill_from(const Maker& maker, Address address);
  void send_sub_tiles(const Maker& maker);
  /// In the unit's own L2 store, if its window holds it.
  [[nodiscard]] WordPlace memory_of(int mesh, NodeId unit, Address address) const;
  /// Where word `index` of a burst lands, if anywhere.
  [[nodiscard]] std::optional<WordPlace> landing(int mesh, const Outbound& outbound,
                                                 int index) const;

  std::vector<HostedMesh> meshes_;
  std::map<std::pair<int, NodeId>, Cluster> clusters_;
};

}  // namespace ktsim
