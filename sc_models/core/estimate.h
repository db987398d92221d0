// Guesses when the fast engine's work would be done, from what that engine tells its observers.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "isa/agent/mover_registers.h"
#include "isa/agent/registers.h"
#include "isa/cluster/instruction.h"
#include "isa/machine/context.h"
#include "sc_models/core/vector_word_timing.h"

namespace ktsim {

/// Each unit has a time of its own, and the memory ports are what they share. Left out are the
/// routers' contention, waits for a burst from another unit, and the work of other kinds of unit.
/// Times are the agent's cycles, with fractions.
class Estimate {
 public:
  /// `now` is the cycle of the dispatch or the command that the engine works on. The context's
  /// stream keeps it alive.
  static std::shared_ptr<Estimate> attach(const Context& context, const Cycle& now);
  Estimate(const Context& context, const Cycle& now);

  void follow(const Cycle& now) { now_ = &now; }
  /// From now on all work takes no time.
  void detach() { is_detached_ = true; }
  void reset();

  /// When the flit that a node sends now gets to the dispatch agent.
  Cycle arrival_from(NodeId node);
  /// For the move that the engine has just made.
  Cycle end_of_move(const MoverControl& control);

 private:
  /// The times at which one of a memory port's two machines is taken.
  class Timeline {
   public:
    /// Takes the first `length` of free time from `from` on, and returns its end. Units are
    /// estimated one after the other, so a later one gets the gaps that the earlier have left.
    double take(double from, double length, double now);

   private:
    std::map<double, double> busy_;  ///< Each start by its end.
  };
  struct Port {
    Timeline entries;
    Timeline words;  ///< Plain reads and all writes.
  };
  struct Unit {
    Port* port = nullptr;
    double travel = 0;      ///< To its memory port, or back.
    double own_cycle = 1;   ///< The length of one of its cycles.
    double time = 0;        ///< Of its sequencer.
    double link_clear = 0;  ///< When its writes no longer hold up what it sends after them.
    double reads = 0;       ///< The port's time for what it has asked since it was last settled.
    double writes = 0;
    double written_flits = 0;
    double written_bursts = 0;
    double filled = 0;
    // A cluster's.
    std::optional<ClusterInstruction> running;
    double array_free = 0;
    double drained = 0;
    std::deque<double> shared_fills;  ///< When those that another cluster fetches for it end.
    // A vector core's.
    std::optional<LaneRehearsal> lanes;
    double step_began = 0;
  };

  void on(const InstructionBegan& event);
  void on(const InstructionEnded& event);
  void on(const KernelStepBegan& event);
  void on(const MemoryAccessed& event);
  void on(const WordMoved& event);
  void end_in_cluster(NodeId node, Unit& unit, const ClusterInstruction& instruction);
  /// Both book the accesses that the unit begins at `from`. This one says when the data is back.
  double settle_reads(Unit& unit, Timeline& timeline, double from);
  void settle_writes(Unit& unit, double from);
  void settle_step(Unit& unit);
  Unit& unit_at(NodeId node);
  [[nodiscard]] double now() const { return static_cast<double>(now_->count); }
  [[nodiscard]] double cycle_of(Domain domain) const;
  [[nodiscard]] double read_trip(Address address, int words) const;
  [[nodiscard]] double write_trip(Address address, int words) const;

  const Context& context_;
  const Cycle* now_;
  bool is_detached_ = false;
  double read_trip_;  ///< Without its words, like the next.
  double write_trip_;
  std::map<NodeId, Port> ports_;
  std::array<std::unique_ptr<Unit>, kMeshNodes> units_;
  // Of the move that is being made.
  double move_reads_ = 0;
  double move_writes_ = 0;
  double moved_words_ = 0;
  Address next_read_;
};

}  // namespace ktsim
