// Follows taint through a cluster, and finds its reads of what nothing wrote.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "isa/cluster/cluster_access.h"
#include "isa/cluster/sweep.h"
#include "testbench/hazards/memory/memory_taint.h"
#include "testbench/hazards/unit_checks.h"

namespace ktsim {

class Archive;

/// What a DRAIN or an emitting GEMM sends to a unit, if it does.
std::optional<Outbound> outbound_of(const Context& context, const ClusterInstruction& instruction,
                                    const Origin& origin);

class ClusterTaint {
 public:
  explicit ClusterTaint(CheckHub& hub)
      : hub_(hub), program_(hub.program()), findings_(hub.findings()), memory_(hub.memory()) {}

  /// `spoilt` marks all that the instruction produces.
  void began(const ClusterInstruction& instruction, const Origin& origin, Labels spoilt);
  void on(const BankAccessed& event);
  void on(const TileAccessed& event);
  void on(const NonFiniteQuantised& event);
  void receive(const Outbound& outbound, int index, Taint taint);
  void write_clean(const BankAccessed& event);
  /// The word is unpacked for the wrong FILL's side, which matters if a sweep reads its entry.
  void took_early_word(const Collision& event);
  /// The running sweep gets a sub-tile wrong.
  void spoil_sub_tile(NodeId node, int index, Labels labels, LaneMask elements = kAllLanes);

  void persist(Archive& archive);

 private:
  struct Running {
    ClusterInstruction instruction;
    Origin origin;
    Labels spoilt = 0;
  };
  struct Cluster {
    Running running;
    Running sweep;
    std::vector<bool> filled;
    std::vector<Taint>
        entries;              ///< A lane of the mask for each of an entry's four. Empty if clean.
    std::vector<Taint> tile;  ///< Empty if clean.
    int opened = 0;           ///< The sub-tiles that the present tile covers.
    Origin opener;
    std::optional<std::pair<Side, Sighting>> early_word;
    std::map<std::size_t, Sighting> scrambled;  ///< By the entry's index.
  };

  void fill(Cluster& cluster);
  /// Taints the entry that the cluster's FILL, if it runs one, takes from that address.
  void spoil_filled(Cluster& cluster, Address entry, Taint taint) const;
  void sweep(Cluster& cluster, Cycle cycle);
  /// The taint of each row or each column of sub-tiles, or nothing if all are clean.
  std::vector<Taint> read_operand(Cluster& cluster, const Sweep& sweep, Side side, Cycle cycle);
  /// Reports the sub-tiles that the present tile has not opened.
  void check_opened(Cluster& cluster, const TileAccessed& event);
  void send(const Running& sender, int first, int end, const Cluster& cluster);

  void set_entry(Cluster& cluster, L1Place place, Taint taint) const;
  static Taint sub_tile(const Cluster& cluster, int index);
  void set_sub_tile(Cluster& cluster, int index, Taint taint) const;

  CheckHub& hub_;
  const Program& program_;
  Findings& findings_;
  MemoryTaint& memory_;
  PerUnit<Cluster> clusters_;
  /// The entries of shared fetches that are not finite, since a sharer's FILL may begin later.
  std::map<Address, Taint> shared_non_finite_;
  std::size_t shared_round_ = 0;
};

}  // namespace ktsim
