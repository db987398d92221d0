// The program so far: each instruction, and what the host's awaits guarantee about their order.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "isa/cluster/program_order.h"
#include "isa/machine/context.h"
#include "isa/mesh/l2_window.h"
#include "isa/unit/per_unit.h"
#include "isa/vector/state.h"
#include "testbench/hazards/outbound.h"

namespace ktsim {

class Archive;

/// The mover, another mesh and the host's own flits have no place in this mesh's order of dispatch.
inline bool is_from_outside(const Origin& origin) { return origin.instruction == 0; }

/// Units wait for nothing in one another, so an order between two of them holds under every timing
/// only if the host saw the first one's signal before it kicked the second. Rounds are in order,
/// since the host lets the machine settle between them.
class Program {
 public:
  struct Instruction {
    Word payload;
    NodeId node;
    int slot = 0;
    std::size_t round = 0;
    std::uint32_t image = 0;  ///< For a RUN, a hash of the kernel's words.
  };

  /// A node's signals in this round.
  struct Signals {
    std::vector<std::uint32_t> instructions;  ///< One completion each.
    int acks = 0;
    int awaited = 0;
    /// The completions that the awaited count proves, whichever signals came first.
    [[nodiscard]] int proven_completions() const { return std::max(awaited - acks, 0); }
    [[nodiscard]] int total() const { return static_cast<int>(instructions.size()) + acks; }
  };

  Program(const Context& context, bool timed) : context_(context), timed_(timed) {}

  void on(const RoundBegan& event);
  void on(const HostAccessed& event) { op_ = event.op; }
  void on(const Dispatched& event);
  void on(const AwaitMet& event);
  void sends(const Outbound& outbound);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const Machine& machine() const { return context_.machine(); }
  [[nodiscard]] bool is_other_mesh(int mesh) const {
    return mesh != context_.mesh() && mesh < machine().meshes;
  }
  /// True if the events come at the hardware's cycles, false if in program order.
  [[nodiscard]] bool timed() const { return timed_; }
  /// True in a timed round that has another's timing, and so no race. Its events come in program
  /// order, and accesses have no cycles.
  [[nodiscard]] bool is_reusing() const { return is_reusing_; }
  [[nodiscard]] bool has_begun() const { return !rounds_.empty(); }
  /// What comes before the first round counts as that round's.
  [[nodiscard]] std::size_t round() const { return has_begun() ? rounds_.size() - 1 : 0; }
  [[nodiscard]] Cycle round_start() const { return rounds_.back().start; }
  [[nodiscard]] std::uint32_t first_of_round() const { return first_of_round_; }
  /// The capture's operation that is under way.
  [[nodiscard]] std::size_t op() const { return op_; }
  [[nodiscard]] Cycles in_round(Cycle cycle, std::size_t round) const {
    return has_begun() ? cycle - rounds_[round].start : 0;
  }
  /// A hash that tells the kernels behind instructions apart. A vector core's is known by its
  /// words. A cluster has no such thing, so its instructions go by their round's name or place in
  /// the assembly, or else by their sizes.
  [[nodiscard]] std::uint32_t kernel_of(const Origin& origin) const;

  void follow_l2_windows(std::function<L2Window(NodeId)> windows) { windows_ = std::move(windows); }
  [[nodiscard]] L2Window l2_window(NodeId unit) const {
    return machine().unit_l2 && windows_ ? windows_(unit) : L2Window{};
  }

  [[nodiscard]] const ProgramOrder& order() const { return order_; }

  /// Null for the host's own flits.
  [[nodiscard]] const Instruction* find(const Origin& origin) const;
  /// As in `flit 7  FILL addr=0x1000 n=4`. The unit and the round are named where they differ.
  [[nodiscard]] std::string text(const Origin& origin, NodeId here, std::size_t round) const;

  [[nodiscard]] std::uint32_t next_number() const {
    return static_cast<std::uint32_t>(instructions_.size()) + 1;
  }
  /// The last of a node's instructions that the host has seen complete in this round, or zero.
  [[nodiscard]] std::uint32_t last_awaited(NodeId node) const;
  [[nodiscard]] const Signals& signals(NodeId node) const;
  [[nodiscard]] bool in_this_round(const Origin& origin) const {
    return origin.instruction >= first_of_round_;
  }
  /// True if the host has seen the instruction of `earlier` complete when it kicks `later`.
  [[nodiscard]] bool awaited_before(const Origin& earlier, const Origin& later) const;
  /// True if the instruction of `earlier` is sure to have retired when `later` is kicked.
  [[nodiscard]] bool retired_before(const Origin& earlier, const Origin& later) const;
  /// True if the burst of `earlier` is sure to have reached `receiver` by then.
  [[nodiscard]] bool delivered_before(const Origin& earlier, NodeId receiver,
                                      const Origin& later) const;

  void set_timed(bool timed) { timed_ = timed; }
  void set_reusing(bool is_reusing) { is_reusing_ = is_reusing; }
  void persist(Archive& archive);

 private:
  /// All of one unit's work up to `through` is over before instruction number `before`.
  struct Guarantee {
    Origin through;
    std::uint32_t before = 0;
  };
  struct Node {
    Signals signals;
    std::map<NodeId, Origin> last_acked;  ///< By sender.
    std::vector<Guarantee> retired;
    std::vector<Guarantee> delivered;
  };

  struct Round {
    Cycle start;
    std::uint32_t first = 0;  ///< The number of its first instruction.
    std::uint32_t name = 0;   ///< A hash, or zero if it has none.
  };

  static bool holds(const std::vector<Guarantee>& guarantees, const Origin& earlier,
                    const Origin& later);

  const Context& context_;
  bool timed_;
  bool is_reusing_ = false;
  ProgramOrder order_{context_.machine().map};
  std::deque<Instruction> instructions_;
  std::vector<Round> rounds_;
  std::size_t op_ = 0;
  PerUnit<Indexed<std::uint32_t, kKernelWords>> kernels_;
  std::uint32_t first_of_round_ = 1;
  PerUnit<Node> nodes_;
  std::function<L2Window(NodeId)> windows_;
};

}  // namespace ktsim
