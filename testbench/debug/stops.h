// Watches a machine's events for the place at which a debugger wants to stop.
#pragma once

#include <deque>
#include <map>

#include "testbench/debug/traps.h"

namespace ktsim {

/// All that is given must hold. The last that is given, in this order, says at which kind of event.
struct Until {
  std::optional<int> mesh{};
  std::optional<NodeId> node{};
  std::string region{};  ///< Any of those that a round lies in.
  std::string kernel{};
  std::optional<std::size_t> round{};

  bool step = false;  ///< The next instruction, or word of a kernel.
  std::optional<int> flit{};
  std::string opcode{};
  std::optional<int> pc{};
  std::optional<Cycles> cycle{};  ///< Within its round.
  std::optional<Address> address{};
  std::uint64_t size = 1;
  std::optional<bool> write{};
  std::optional<std::string> finding{};  ///< An id, or empty for any.
  TrapKinds traps{};
};

struct Stop {
  std::size_t round = 0;
  std::optional<Cycles> cycle;
  Names names;
  int mesh = 0;
  std::optional<NodeId> node;
  std::optional<int> flit;
  std::optional<int> pc;
  std::string text;
};

class Stops {
 public:
  /// `stop` is called in the middle of an event, and may take its time. The machine's mode must
  /// stay as it is.
  Stops(const std::vector<HostedMesh>& meshes, bool timed, std::function<void(const Stop&)> stop);
  Stops(const Stops&) = delete;
  Stops& operator=(const Stops&) = delete;

  /// Throws `InputError` for what could never come.
  void await(const Until& until);
  /// Stops at the next instruction, whatever it awaits, whenever this says so.
  void interrupt_if(std::function<bool()> asks) { interrupts_ = std::move(asks); }
  /// The latest that has begun on a cluster.
  [[nodiscard]] std::optional<ClusterInstruction> last_gemm(int mesh, NodeId node) const;

 private:
  enum class Kind : std::uint8_t { kNone, kRound, kInstruction, kCycle, kAccess, kFinding, kTrap };

  void subscribe(int mesh);
  void on(const RoundBegan& event);
  void began(int mesh, const Origin& origin, Cycle cycle, const std::function<std::string()>& text);
  void accessed(int mesh, std::optional<Origin> origin, Cycle cycle, bool write, Address address,
                std::uint64_t bytes);
  void passed(int mesh, Cycle cycle);
  [[nodiscard]] bool is_within(int mesh, std::optional<NodeId> node) const;
  [[nodiscard]] std::optional<int> flit_of(int mesh, const Origin& origin) const;
  void halt(int mesh, std::optional<Origin> origin, Cycle cycle, std::string text);

  std::vector<HostedMesh> meshes_;
  bool timed_;
  std::function<void(const Stop&)> stop_;
  std::function<bool()> interrupts_;
  std::deque<Traps> traps_;
  Until until_;
  Kind kind_ = Kind::kNone;
  OpNamed named_;
  Stop here_;  ///< Its round and its names.
  Cycle round_began_ = kNever;
  std::map<std::pair<int, std::uint32_t>, int> slots_;  ///< Of this round's instructions.
  std::map<std::pair<int, NodeId>, ClusterInstruction> gemms_;
};

}  // namespace ktsim
