// Races on a cluster's L1 and tile: fills against sweeps, and others' bursts against either.
#pragma once

#include <optional>
#include <vector>

#include "isa/cluster/sweep.h"
#include "testbench/hazards/cluster/cluster_taint.h"
#include "testbench/hazards/l1_cell.h"

namespace ktsim {

class Archive;

class ClusterRaces {
 public:
  ClusterRaces(const Program& program, Findings& findings, ClusterTaint& taint)
      : program_(program), findings_(findings), taint_(taint) {}

  void on(const RoundBegan& event);
  void began(const ClusterInstruction& instruction, const Origin& origin);
  void on(const TileAccessed& event);
  void on(const SweepComputed& event);
  void on(const BankAccessed& event);

  void forget_accesses() { clusters_ = {}; }
  void persist(Archive& archive);

 private:
  /// A kernel can send sums for ever.
  static constexpr std::size_t kRememberedSums = 256;

  /// The cluster's last sweep.
  struct Live {
    Sweep sweep;
    Origin origin;
    int computed = 0;
    Cycle first_read = kNever;   ///< Where its issues would begin at their pace, had none stalled.
    bool closed = false;         ///< An instruction that waits for its reads has begun.
    std::vector<bool> spoilt{};  ///< The sub-tiles that the writes of `spoilt_by` have reached.
    Origin spoilt_by{};

    [[nodiscard]] Cycle read_at(int issue) const {
      return first_read + Cycles{issue} * sweep.pace();
    }
  };
  struct Cluster {
    ClusterInstruction instruction;
    Origin origin;
    std::vector<L1Cell> cells;
    std::optional<Live> live;
    Origin sweep_before;  ///< The one before `live`.
    /// For each GEMM of this round, the first instruction that cannot retire before its reads end.
    std::vector<std::pair<Origin, Origin>> closers;
    std::vector<TileAccessed> own_tile;
    std::vector<TileAccessed> sums;
  };

  L1Cell& cell(Cluster& cluster, L1Place place) const;
  /// Calls `visit` with each entry that a sweep reads.
  template <class Visit>
  void for_each_operand(const Sweep& sweep, Visit visit) const;
  /// The entries from `first` on wrap in their bank.
  void record(NodeId node, L1Place first, int entries, const L1Access& access);
  void compare(NodeId node, L1Place place, const L1Access& earlier, const L1Access& later,
               bool in_order);
  /// A burst that is late for a sweep's start is still in time for an entry that it reads later.
  static void hold_against_first_read(const Live& live, L1Place place, Race& race);
  [[nodiscard]] bool ordered(const Cluster& cluster, const L1Access& earlier,
                             const L1Access& later) const;
  /// Calls `visit(sub_tile)` for each issue that has yet to read the entry.
  template <class Visit>
  static void for_each_late_read(const Live& live, L1Place place, Visit visit);
  void compare_tile(const TileAccessed& sum, const TileAccessed& other);

  const Program& program_;
  Findings& findings_;
  OrderMemo memo_;
  /// Each cluster's latest FILL, and its least slack so far behind a sweep of the same round.
  struct Closest {
    Origin fill;
    bool guarded = false;
    Cycles slack = 0;
  };
  PerUnit<Closest> closest_;
  ClusterTaint& taint_;
  PerUnit<Cluster> clusters_;
};

}  // namespace ktsim
