// Builds a random program from episodes, each of which has a few units to itself for a round.
#include "tests/support/random_program.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "isa/mesh/payloads.h"
#include "isa/vector/state.h"
#include "tests/support/program.h"
#include "tests/support/random_kernel.h"

namespace ktsim::test {
namespace {

constexpr int kBankEntries = 256;
constexpr int kLongestEpisode = 48;

// A kernel's descriptors besides the two that walk L1, and its places in L1.
constexpr int kInputWalk = 2;
constexpr int kOutputWalk = 3;
constexpr int kPeerWalk = 4;
constexpr int kResults = 64;
constexpr int kResultRegisters = 3;
constexpr int kResultWords = kResultRegisters * kRegisterChunks;
constexpr int kInbox = 256;

int bursts_in(int words) { return (words + kBurstWords - 1) / kBurstWords; }

struct Shape {
  int gm = 1;
  int gn = 1;
  int nk = 1;

  [[nodiscard]] int sub_tiles() const { return gm * gn; }
};

/// The instructions that leave a product in a cluster's tile. The last is a GEMM.
using Product = std::vector<ClusterInstruction>;

class Generator {
 public:
  Generator(std::uint64_t seed, Care care, std::string_view map)
      : dice_{Random(seed), care}, program_(map, seed), map_(program_.machine().map) {}

  Capture generate() {
    for (int phases = map_.units().size() > 2 ? 2 : 3; phases > 0; --phases) phase();
    return program_.capture();
  }

 private:
  /// Kernels are uploaded first, so that all units of the mesh can then run side by side.
  void phase() {
    for (const NodeId unit : map_.units()) {
      std::vector<NodeId>& pool = map_.kind(unit) == NodeKind::kCluster ? clusters_ : cores_;
      pool.insert(pool.begin() + dice_.between(0, static_cast<int>(pool.size())), unit);
    }
    std::vector<std::function<void()>> episodes;
    while (!clusters_.empty() || !cores_.empty()) episodes.push_back(plan());
    program_.end_round();
    for (const auto& episode : episodes) {
      program_.reserve(kLongestEpisode);
      episode();
    }
    program_.end_round();
    settled_ = outputs_.size();
  }

  std::function<void()> plan() {
    const int choice = dice_.below(8);
    if (choice == 0 && clusters_.size() >= 2) return peer_add(take(clusters_));
    if (choice == 1 && clusters_.size() >= 2) return shared_fill();
    if (choice == 2 && cores_.size() >= 2) return core_to_core(take(cores_));
    if (!clusters_.empty() && !cores_.empty()) {
      if (choice == 3) return cluster_to_core(take(clusters_));
      if (choice == 4) return core_to_cluster(take(cores_));
    }
    if (clusters_.empty() || (!cores_.empty() && dice_.one_in(2))) {
      const NodeId core = take(cores_);
      upload_kernel(core);
      return [=, this] { program_.send(core, run_from(0)); };
    }
    return [cluster = take(clusters_), this] {
      for (int left = dice_.between(1, 2); left > 0; --left) {
        const Shape size = shape();
        finish_to_memory(cluster, product(size, 2), size);
      }
    };
  }

  std::function<void()> peer_add(NodeId sender) {
    return [=, receiver = take(clusters_), this] {
      const Shape size = shape();
      send(receiver, product(size));
      send(sender, product(size));
      await(receiver);
      program_.send(sender, drain_to_node(receiver, kBufferTile, size.sub_tiles(), map_.agent()));
      program_.expect_acks(receiver, bursts_in(2 * size.sub_tiles()));
      await(receiver);
      program_.send(receiver, drain(output(size.sub_tiles()), size.sub_tiles()));
    };
  }

  /// The leader is kicked last, so that the others are in their FILL when its words come.
  std::function<void()> shared_fill() {
    std::vector<NodeId> group;
    for (int left = dice_.between(2, 4); left > 0 && !clusters_.empty(); --left) {
      group.push_back(take(clusters_));
    }
    if (dice_.careful()) {
      std::ranges::sort(group, [](NodeId a, NodeId b) { return a.packed() > b.packed(); });
    }
    return [=, this] {
      const Shape size = shape();
      const Product model = product(size, 1);
      for (const NodeId cluster : group) {
        Product own = model;
        for (const NodeId peer : group) {
          if (peer != cluster) own[0].peers |= std::uint32_t{peer.packed()} << (8 * own[0].npeer++);
        }
        own[1].addr = operand(own[1]);
        finish_to_memory(cluster, own, size);
      }
    };
  }

  std::function<void()> cluster_to_core(NodeId cluster) {
    const NodeId core = take(cores_);
    const Shape size = shape();
    upload_kernel(core, size.sub_tiles());
    return [=, this] {
      ClusterInstruction last = drain_to_node(core, 0, size.sub_tiles(), map_.agent());
      last.addr = {kInbox * kWordBytes};
      finish(cluster, product(size), last);
      program_.expect_acks(core, bursts_in(size.sub_tiles()));
      await(core);
      program_.send(core, run_from(0));
    };
  }

  std::function<void()> core_to_core(NodeId sender) {
    const NodeId receiver = take(cores_);
    const int words = dice_.between(1, kResultWords);
    // A round trip to memory shows that the last drain's words have left, and so keep their route.
    Kernel tail = dice_.careful() ? Kernel{vfill(kInputWalk), kVbar} : Kernel{};
    upload_kernel(sender, 0, tail.add(drain_to_peer(sender, receiver, 0, kInbox, words, kResults)));
    upload_kernel(receiver, words);
    return [=, this] {
      program_.send(sender, run_from(0)).expect_acks(receiver, 1);
      await(receiver);
      program_.send(receiver, run_from(0));
    };
  }

  /// The core passes on an operand that is MXFP7 in memory.
  std::function<void()> core_to_cluster(NodeId core) {
    constexpr int kPassedWalk = 5;
    const NodeId cluster = take(clusters_);
    const Shape size = shape();
    Product steps = product(size, 1);
    const ClusterInstruction replaced = steps.front();
    steps.erase(steps.begin());
    const int words = replaced.n * int{kEntryWords};
    const int offset = (replaced.fbank * kBankEntries + replaced.eoff) * int{kEntryWords};
    program_.describe_memory(core, kPassedWalk, prequantised(replaced.n), words);
    Kernel tail{vfill(kPassedWalk, kInbox)};
    if (dice_.careful()) tail.add(kVbar);
    tail.add(drain_to_peer(core, cluster, static_cast<int>(replaced.sel), offset, words, kInbox));
    upload_kernel(core, 0, tail);
    return [=, this] {
      program_.send(core, run_from(0)).expect_acks(cluster, 1);
      await(cluster);
      finish_to_memory(cluster, steps, size);
    };
  }

  /// A large tile now and then gives a sweep that outlasts the next FILL.
  Shape shape() {
    if (dice_.one_in(5)) return {dice_.between(6, 14), dice_.between(6, 14), dice_.between(1, 2)};
    return {dice_.between(1, 4), dice_.between(1, 4), dice_.between(1, 4)};
  }

  Product product(Shape size, int most_chunks = 3) {
    Product steps;
    const int anchor = ClusterInstruction::kNeutralAnchor + dice_.pick({0, 0, 0, -9, -2, 3});
    ClusterInstruction sweep = gemm(size.gm, size.gn, size.nk);
    sweep.anchor = anchor;
    sweep.abank = dice_.below(2);
    for (int chunk = dice_.between(1, most_chunks); chunk > 0; --chunk) {
      if (steps.empty() || dice_.careful()) {
        sweep.abank ^= 1;
        sweep.bbank ^= 1;
        sweep.aoff = dice_.between(0, kBankEntries - size.gm * size.nk);
        sweep.boff = dice_.between(0, kBankEntries - size.gn * size.nk);
      }
      sweep.acc = !steps.empty();
      std::array fills{load(Side::kA, size.gm * size.nk, sweep.abank, sweep.aoff),
                       load(Side::kB, size.gn * size.nk, sweep.bbank, sweep.boff)};
      if (dice_.one_in(2)) std::swap(fills[0], fills[1]);
      steps.insert(steps.end(), {fills[0], fills[1], sweep});
    }
    return steps;
  }

  ClusterInstruction load(Side side, int entries, int bank, int offset) {
    ClusterInstruction instruction = fill(side, {}, entries, bank);
    instruction.eoff = offset;
    instruction.preq = dice_.one_in(4);
    instruction.addr = operand(instruction);
    return instruction;
  }

  Address operand(const ClusterInstruction& load) {
    return load.preq ? prequantised(load.n) : input(load.n * kFp16EntryWords);
  }

  /// Random integers, under scales near those of the fp16 data.
  Address prequantised(int entries) {
    Bytes bytes;
    for (int left = entries * int{kEntryWords}; left > 0; --left) {
      Word word = dice_.word();
      word.set({31, 0}, 0x7070'7070 | (dice_.bits() & 0x0F0F'0F0F));
      bytes.insert(bytes.end(), word.bytes().begin(), word.bytes().end());
    }
    return program_.data(bytes);
  }

  void finish_to_memory(NodeId cluster, const Product& steps, Shape size) {
    finish(cluster, steps, drain(output(size.sub_tiles()), size.sub_tiles()));
  }

  /// Sends a product and its drain, fused with the last sweep where that can emit even if pumped.
  void finish(NodeId cluster, Product steps, ClusterInstruction last) {
    ClusterInstruction& sweep = steps.back();
    last.fuse = (sweep.acc || sweep.nk > 2) && dice_.one_in(2);
    if (last.fuse) {
      sweep.emit = true;
      sweep.addr = last.addr;
      sweep.dnode = last.dnode;
      sweep.dst = last.dst;
      sweep.dflags = last.dflags;
      sweep.dack = last.dack;
    }
    send(cluster, steps);
    program_.send(cluster, last);
  }

  VectorInstruction drain_to_peer(NodeId core, NodeId to, int buffer, int offset, int words,
                                  int l1) {
    const Address base{static_cast<std::uint64_t>(map_.agent().packed() << 16 | offset)};
    program_.describe(core, kPeerWalk, {base, {Dimension{1, words}}});
    VectorInstruction word = vdrain(kPeerWalk, l1);
    word.node = word.ack = true;
    word.dst = to;
    word.buffer = buffer;
    return word;
  }

  /// With `received` words in its inbox, a kernel works on those too. `tail` comes last.
  void upload_kernel(NodeId core, int received = 0, const Kernel& tail = {}) {
    constexpr int kInboxWalk = 6;
    constexpr int kWord = kWordBytes;
    program_.describe_l1(core, kLinearWalk, kOperandWords)
        .describe(core, kStridedWalk, {{3}, {Dimension{4, 4}, Dimension{-1, dice_.between(1, 4)}}})
        .describe(core, kInputWalk,
                  {input(kOperandWords) + kWordBytes,
                   {Dimension{4 * kWord, 2}, Dimension{-kWord, 2}, Dimension{8 * kWord, 2},
                    Dimension{2 * kWord, 2}}})
        .describe_memory(core, kOutputWalk, output(kResultWords), kResultWords);

    Kernel kernel{vfill(kInputWalk)};
    kernel.set_length(kMaxVectorLength);
    if (dice_.careful()) kernel.add(kVbar);
    for (int vd = 0; vd < 4; ++vd) kernel.add(vld(vd, vd % 2, vd == 2 ? kRegisterChunks : 0));
    if (received > 0) {
      program_.describe_l1(core, kInboxWalk, received);
      kernel.add(vld(0, kInboxWalk, kInbox));
    }
    kernel.add(random_arithmetic(dice_)).set_length(kMaxVectorLength);
    // Each result is a sum of two registers, so that all six are seen.
    for (int vd = 0; vd < kResultRegisters; ++vd) {
      kernel.add({alu(VectorOp::kAdd, 8, vd, vd, vd + kResultRegisters),
                  vst(8, kLinearWalk, kResults + vd * kRegisterChunks)});
    }
    program_.upload(core, kernel.add(vdrain(kOutputWalk, kResults)).add(tail).add(kVhalt));
  }

  /// Fresh data, or what an earlier phase wrote, or recklessly what this one is writing.
  Address input(int words) {
    const bool careful = dice_.careful();
    if (!careful || dice_.one_in(4)) {
      const auto found = careful ? written(0, settled_, words)
                                 : written(settled_, outputs_.size(), std::min(words, 8));
      if (found) return *found;
    }
    return program_.random_fp16(words);
  }

  Address output(int words) {
    if (!dice_.careful() && dice_.one_in(2)) {
      if (const auto found = written(settled_, outputs_.size(), words)) return *found;
    }
    return outputs_.emplace_back(program_.output(words), words).first;
  }

  /// One of the outputs from `first` up to `end`, if the one chosen is long enough.
  std::optional<Address> written(std::size_t first, std::size_t end, int words) {
    if (first == end) return std::nullopt;
    const auto [address, size] = outputs_[first + dice_.bits() % (end - first)];
    return size >= words ? std::optional(address) : std::nullopt;
  }

  void send(NodeId cluster, const Product& steps) {
    for (const ClusterInstruction& step : steps) program_.send(cluster, step);
  }

  void await(NodeId node) {
    if (dice_.careful()) program_.await(node);
  }

  static NodeId take(std::vector<NodeId>& pool) {
    const NodeId node = pool.back();
    pool.pop_back();
    return node;
  }

  Dice dice_;
  Program program_;
  MeshMap map_;
  std::vector<NodeId> clusters_;  ///< With `cores_`, the units that no episode has yet.
  std::vector<NodeId> cores_;
  std::vector<std::pair<Address, int>> outputs_;
  std::size_t settled_ = 0;  ///< The outputs before this are in memory.
};

}  // namespace

Capture random_program(std::uint64_t seed, Care care, std::string_view map) {
  if (map.empty()) map = kRandomMeshes[seed % kRandomMeshes.size()];
  return Generator(seed, care, map).generate();
}

}  // namespace ktsim::test
