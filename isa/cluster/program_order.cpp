// Gives each instruction its turn as it is dispatched.
#include "isa/cluster/program_order.h"

#include <utility>

#include "isa/cluster/cluster_access.h"
#include "isa/flit/payloads.h"

namespace ktsim {

void ProgramOrder::dispatched(const Origin& origin, const Word& payload) {
  const std::uint32_t number = origin.instruction;
  instructions_.push_back({.maker = number, .finisher = number});
  if (map_.kind(origin.node) != NodeKind::kCluster) {
    instructions_.back().turn = ++turns_;
    return;
  }
  const auto instruction = decode<ClusterInstruction>(payload);
  Cluster& cluster = clusters_[origin.node];
  link_to_emitter(cluster, number, instruction);
  cluster.waiting.emplace_back(origin, instruction);
  run(origin.node);
}

void ProgramOrder::link_to_emitter(Cluster& cluster, std::uint32_t number,
                                   const ClusterInstruction& instruction) {
  if (instruction.op == ClusterOp::kGemm && instruction.emit) {
    cluster.emitter = number;
    cluster.emitted_words = instruction.sub_tiles();
    instructions_[number].finisher = kNotYet;
  }
  if (instruction.op != ClusterOp::kDrain || cluster.emitter == 0) return;
  if (instruction.fuse) {
    instructions_[number].maker = cluster.emitter;
    in_dispatch_order_ &= cluster.emitter + 1 == number;
  }
  if (waits_for_all_words(instruction, cluster.emitted_words)) {
    instructions_[std::exchange(cluster.emitter, 0)].finisher = number;
  }
}

void ProgramOrder::run(NodeId node) {
  Cluster& cluster = clusters_[node];
  std::vector<NodeId> woken;
  for (; !cluster.waiting.empty(); cluster.waiting.pop_front()) {
    const auto& [origin, instruction] = cluster.waiting.front();
    const FillAccess fill(instruction, node);
    const bool shared = instruction.op == ClusterOp::kFill && fill.is_shared();
    if (shared && fill.fetches()) {
      for (const NodeId peer : fill.sharers(map_)) {
        woken.push_back(peer);
        ++clusters_[peer].fetches;
      }
    } else if (shared && cluster.fetches == 0) {
      in_dispatch_order_ = false;
      break;
    } else if (shared) {
      --cluster.fetches;
    }
    instructions_[origin.instruction].turn = ++turns_;
  }
  for (const NodeId peer : woken) run(peer);
}

Origin ProgramOrder::maker(Origin origin) const {
  origin.instruction = instructions_[origin.instruction].maker;
  return origin;
}

Origin ProgramOrder::finisher(Origin origin) const {
  origin.instruction = instructions_[maker(origin).instruction].finisher;
  return origin;
}

}  // namespace ktsim
