// Deals the units out to episodes, and orders the transfers between them.
#include "testbench/gen/episodes.h"

#include <algorithm>
#include <functional>

#include "isa/flit/payloads.h"
#include "testbench/gen/core_job.h"
#include "testbench/gen/products.h"

namespace ktsim::gen {
namespace {

constexpr int kLongestEpisode = 48;
/// A burst's offset counts through both banks of a side, as the instruction fields number them.
constexpr int kEntriesABank = 256;

int bursts_in(int words) { return (words + kBurstWords - 1) / kBurstWords; }

NodeId take(std::vector<NodeId>& pool) {
  const NodeId node = pool.back();
  pool.pop_back();
  return node;
}

/// Planning an episode uploads its kernels. Calling it sends the instructions that do the work.
using Episode = std::function<void()>;

class Planner {
 public:
  explicit Planner(Draft& draft) : draft_(draft), dice_(draft.dice), program_(draft.program) {
    std::vector<NodeId> units = draft.options.nodes();
    dice_.shuffle(units);
    for (const NodeId unit : units)
      (draft.options.is_cluster(unit) ? clusters_ : cores_).push_back(unit);
  }

  [[nodiscard]] bool done() const { return clusters_.empty() && cores_.empty(); }

  Episode plan() {
    if (!draft_.options.plain) {
      const int choice = dice_.below(8);
      const bool both = !clusters_.empty() && !cores_.empty();
      if (choice == 0 && clusters_.size() >= 2) return peer_add(take(clusters_));
      if (choice == 1 && clusters_.size() >= 2) return shared_fill();
      if (choice == 2 && cores_.size() >= 2) return core_to_core(take(cores_));
      if (choice == 3 && both) return cluster_to_core(take(clusters_));
      if (choice == 4 && both) return core_to_cluster(take(cores_));
    }
    if (clusters_.empty() || (!cores_.empty() && dice_.one_in(2))) {
      const NodeId core = take(cores_);
      return [core, run = CoreJob(draft_, core).upload(), this] { program_.send(core, run); };
    }
    return [cluster = take(clusters_), this] {
      for (int left = dice_.between(1, 2); left > 0; --left) {
        const Shape size = random_shape(draft_, true);
        finish_to_memory(draft_, cluster, random_product(draft_, size, 2), size);
      }
    };
  }

 private:
  Episode peer_add(NodeId sender) {
    return [=, receiver = take(clusters_), this] {
      const Shape size = random_shape(draft_);
      send_product(draft_, receiver, random_product(draft_, size));
      send_product(draft_, sender, random_product(draft_, size));
      await(receiver);
      program_.send(sender,
                    drain_to_node(receiver, kBufferTile, size.sub_tiles(), draft_.map().agent()));
      program_.expect_acks(receiver, bursts_in(2 * size.sub_tiles()));
      await(receiver);
      program_.send(receiver, drain(draft_.output(size.sub_tiles()), size.sub_tiles()));
    };
  }

  /// The leader is kicked last, so that the others are in their FILL when its words come.
  Episode shared_fill() {
    std::vector<NodeId> group;
    for (int left = dice_.between(2, 4); left > 0 && !clusters_.empty(); --left) {
      group.push_back(take(clusters_));
    }
    if (draft_.careful()) {
      std::ranges::sort(group, [](NodeId a, NodeId b) { return a.packed() > b.packed(); });
    }
    return [=, this] {
      const Shape size = random_shape(draft_);
      const Product model = random_product(draft_, size, 1);
      for (const NodeId cluster : group) {
        Product own = model;
        for (const NodeId peer : group) {
          if (peer != cluster) own[0].peers |= std::uint32_t{peer.packed()} << (8 * own[0].npeer++);
        }
        own[1].addr = random_operand(draft_, own[1]);
        finish_to_memory(draft_, cluster, own, size);
      }
    };
  }

  Episode cluster_to_core(NodeId cluster) {
    const NodeId core = take(cores_);
    const Shape size = random_shape(draft_);
    CoreJob job(draft_, core);
    ClusterInstruction last = drain_to_node(core, 0, size.sub_tiles(), draft_.map().agent());
    last.addr = {static_cast<std::uint64_t>(job.layout().inbox) * kWordBytes};
    return [=, run = job.upload(size.sub_tiles()), this] {
      finish(draft_, cluster, random_product(draft_, size), last);
      program_.expect_acks(core, bursts_in(size.sub_tiles()));
      await(core);
      program_.send(core, run);
    };
  }

  Episode core_to_core(NodeId sender) {
    const NodeId receiver = take(cores_);
    const int words = dice_.between(1, kResultWords);
    CoreJob sending(draft_, sender);
    CoreJob receiving(draft_, receiver);
    const Layout& from = sending.layout();
    Kernel tail;
    // A round trip to memory shows that the last drain's words have left, and so keep their route.
    if (draft_.careful()) tail.add({vfill(from.ad(Role::kInput), from.operands), kVbar});
    tail.add(sending.drain_to_peer(receiver, 0, receiving.layout().inbox, words, from.results));
    const VectorCommand first = sending.upload(0, tail);
    return [=, second = receiving.upload(words), this] {
      program_.send(sender, first).expect_acks(receiver, 1);
      await(receiver);
      program_.send(receiver, second);
    };
  }

  /// The core passes on an operand that is MXFP7 in memory.
  Episode core_to_cluster(NodeId core) {
    const NodeId cluster = take(clusters_);
    const Shape size = random_shape(draft_);
    Product steps = random_product(draft_, size, 1);
    ClusterInstruction replaced = steps.front();
    steps.erase(steps.begin());
    replaced.preq = true;
    const int words = replaced.n * int{kEntryWords};
    const int offset = (replaced.fbank * kEntriesABank + replaced.eoff) * int{kEntryWords};
    CoreJob job(draft_, core);
    const Layout& layout = job.layout();
    program_.describe_memory(core, layout.ad(Role::kPassed), random_operand(draft_, replaced),
                             words);
    Kernel tail{vfill(layout.ad(Role::kPassed), layout.inbox)};
    if (draft_.careful()) tail.add(kVbar);
    tail.add(
        job.drain_to_peer(cluster, static_cast<int>(replaced.sel), offset, words, layout.inbox));
    return [=, run = job.upload(0, tail), this] {
      program_.send(core, run).expect_acks(cluster, 1);
      await(cluster);
      finish_to_memory(draft_, cluster, steps, size);
    };
  }

  void await(NodeId node) {
    if (draft_.careful()) program_.await(node);
  }

  Draft& draft_;
  Random& dice_;
  Program& program_;
  std::vector<NodeId> clusters_;  ///< With `cores_`, the units that no episode has yet.
  std::vector<NodeId> cores_;
};

}  // namespace

void add_round_of_work(Draft& draft) {
  Planner planner(draft);
  std::vector<Episode> episodes;
  while (!planner.done()) episodes.push_back(planner.plan());
  draft.program.end_round();
  for (const Episode& episode : episodes) {
    draft.program.reserve(kLongestEpisode);
    episode();
  }
  draft.settle();
}

}  // namespace ktsim::gen
