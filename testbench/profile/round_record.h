// A timed round as its instructions: when each was sent and run, and what it waited for.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "isa/cluster/instruction.h"
#include "isa/events/events.h"
#include "testbench/report/cost.h"

namespace ktsim {

/// A unit's cycles since reset, by `Activity`.
using Spent = std::array<Cycles, 6>;

/// The host has seen a signal, which came at `arrived` and goes back to `instruction`.
struct SeenSignal {
  std::size_t instruction = 0;
  Cycle arrived;
  Cycles behind_writes = 0;  ///< Of its way, it waited so long for a port to take writes.
};

/// All cycles are the mesh's. Indices are those of `RoundRecord::instructions`.
struct Issued {
  /// What lies between the flit before and this one.
  enum class Gap : std::uint8_t { kNone, kKick, kCredit };

  int mesh = 0;
  NodeId node;
  NodeKind kind{};
  Cycle dispatched;
  Cycles pace = 0;  ///< What the agent takes to send a flit.
  Gap gap{};
  std::optional<std::size_t> sent_after{};  ///< By the same agent.
  std::optional<std::size_t> runs_after{};  ///< On the same unit.
  std::optional<SeenSignal> awaited{};      ///< The latest before it was sent.

  Cycle began = kNever;
  Cycle ended = kNever;
  bool was_waiting = false;  ///< It was in its unit's queue when the one before ended.
  Spent at_begin{};
  Spent at_end{};
  Cycles queued = 0;  ///< For so long a port served others, and none of its reads.
  Cycles held = 0;    ///< For so long its writes to L1 waited.

  std::optional<ClusterInstruction> cluster{};
  bool is_repeated_upload = false;  ///< Of a word that its unit has already.
  std::int64_t drains = 0;          ///< DRAINs or VDRAINs, each of which ends a piece of work.
  std::int64_t bytes_read = 0;
  std::int64_t bytes_made_by_units = 0;  ///< Of those.
  std::int64_t bytes_just_drained = 0;   ///< Of those, by a cluster in the call before.

  Path on_path{};

  [[nodiscard]] bool is(ClusterOp op) const { return cluster && cluster->op == op; }
  [[nodiscard]] Cycles spent(Activity activity) const {
    const auto index = static_cast<std::size_t>(activity);
    return at_end[index] - at_begin[index];
  }
  /// From its start to its end, if it had its port to itself.
  [[nodiscard]] Cycles own_cycles() const {
    return is_known(ended) ? std::max<Cycles>(ended - began - queued, 0) : 0;
  }
};

struct RoundRecord {
  /// What a host may be waiting for, besides units.
  struct AgentWork {
    Cycle from;
    Cycle until;
    Cause cause{};
  };

  Cycle begin;
  Cycle end;
  std::vector<Issued> instructions{};
  std::optional<SeenSignal> awaited{};
  std::vector<AgentWork> agent_work{};
};

/// Walks back from the round's end, always to what the step in hand was waiting for. Gives each
/// cycle to one cause, and adds each instruction's part to its `on_path`.
Path trace_critical_path(RoundRecord& round);

}  // namespace ktsim
