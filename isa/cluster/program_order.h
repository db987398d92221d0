// The order in which the fast mode runs the instructions, against which every race is judged.
#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <vector>

#include "isa/cluster/instruction.h"
#include "isa/flit/origin.h"
#include "isa/machine/mesh_map.h"
#include "isa/unit/per_unit.h"

namespace ktsim {

class Archive;

/// It is the order of dispatch, but for two things that only clusters do. A FILL that waits for a
/// shared fetch holds its cluster back until the leader's is dispatched. And a fused DRAIN, which
/// takes over the words that are still on their way, stands where the GEMM does that emits them.
class ProgramOrder {
 public:
  explicit ProgramOrder(const MeshMap& map) : map_(map) {}

  /// Takes every instruction, in the order of their numbers.
  void dispatched(const Origin& origin, const Word& payload);

  [[nodiscard, gnu::always_inline]] bool precedes(const Origin& one, const Origin& other) const {
    if (in_dispatch_order_ || one.instruction == other.instruction) return one < other;
    return place(one) < place(other);
  }
  /// The instruction that has made the words which carry this origin.
  [[nodiscard]] Origin maker(Origin origin) const;
  /// The one that retires only when they have all left. If there is none, it comes after all.
  [[nodiscard]] Origin finisher(Origin origin) const;

  void persist(Archive& archive);

 private:
  static constexpr std::uint32_t kNotYet = std::numeric_limits<std::uint32_t>::max();

  struct Instruction {
    std::uint32_t turn = kNotYet;
    std::uint32_t maker = 0;
    std::uint32_t finisher = 0;
  };
  struct Cluster {
    std::deque<std::pair<Origin, ClusterInstruction>> waiting;
    int fetches = 0;  ///< Those shared with it that no FILL has taken yet.
    std::uint32_t emitter = 0;
    int emitted_words = 0;
  };

  void link_to_emitter(Cluster& cluster, std::uint32_t number,
                       const ClusterInstruction& instruction);
  /// Gives turns to a cluster's instructions until one has to wait, and then to those it wakes.
  void run(NodeId node);
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> place(const Origin& origin) const {
    return {instructions_[instructions_[origin.instruction].maker].turn, origin.instruction};
  }

  const MeshMap& map_;
  std::vector<Instruction> instructions_{{.turn = 0}};  ///< By number. The first is the host.
  PerUnit<Cluster> clusters_;
  std::uint32_t turns_ = 0;
  bool in_dispatch_order_ = true;
};

}  // namespace ktsim
