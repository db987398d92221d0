// Takes a precaution out of a sound program, or shuffles a few instructions together.
#include "tests/testbench/hazards/racy_programs.h"

#include <deque>
#include <functional>

#include "isa/vector/state.h"
#include "tests/support/random_program.h"
#include "tests/testbench/hazards/cases.h"

namespace ktsim::test {
namespace {

using Lapses = std::vector<std::function<void()>>;

/// The host waits for a node only when the round ends.
void find_awaits(Artifact& round, Lapses& lapses) {
  for (std::size_t index = 0; index + 1 < round.steps.size(); ++index) {
    if (!holds_alternative<Await>(round.steps[index]) ||
        !holds_alternative<Kick>(round.steps[index + 1])) {
      continue;
    }
    lapses.emplace_back([&round, index] {
      Await moved = std::get<Await>(std::exchange(round.steps[index], Barrier{}));
      for (Step& step : std::span(round.steps).subspan(index)) {
        const auto* await = std::get_if<Await>(&step);
        if (await == nullptr || await->node != moved.node) continue;
        moved.count += await->count;
        step = Barrier{};
      }
      round.steps.emplace_back(moved);
    });
  }
}

/// A word that waits for fills takes the place of one that only waits for the lanes, or the
/// reverse.
void find_waits(std::span<Artifact::Slot> kick, Lapses& lapses) {
  Mode mode = Mode::kFlat;
  for (Artifact::Slot& slot : kick) {
    auto command = decode<VectorCommand>(slot.payload);
    if (command.op != CommandOp::kImem) continue;
    const auto word = VectorInstruction::unpack(command.word);
    if (word.op == VectorOp::kBar) {
      command.word = vsetmode(Mode::kFlat).packed();
    } else if (word.op == VectorOp::kSetMode && std::exchange(mode, word.mode) == word.mode) {
      command.word = kVbar.packed();
    } else {
      continue;
    }
    lapses.emplace_back([&slot, command] { slot.payload = encode(command); });
  }
}

/// A FILL goes where the last sweep reads, or takes what the round's last DRAIN writes.
void find_fills(std::span<Artifact::Slot> kick, std::optional<Address>& drained, Lapses& lapses) {
  std::optional<ClusterInstruction> sweep;
  for (Artifact::Slot& slot : kick) {
    const auto instruction = decode<ClusterInstruction>(slot.payload);
    const auto offer = [&](const ClusterInstruction& changed) {
      lapses.emplace_back([&slot, changed] { slot.payload = encode(changed); });
    };
    if (instruction.op == ClusterOp::kGemm) sweep = instruction;
    if (instruction.op == ClusterOp::kDrain && !instruction.dnode) drained = instruction.addr;
    if (instruction.op != ClusterOp::kFill) continue;
    if (ClusterInstruction changed = instruction; sweep) {
      changed.fbank = changed.sel == Side::kA ? sweep->abank : sweep->bbank;
      changed.eoff = changed.sel == Side::kA ? sweep->aoff : sweep->boff;
      offer(changed);
    }
    if (ClusterInstruction changed = instruction; drained && !changed.preq) {
      changed.addr = *drained;
      offer(changed);
    }
  }
}

class Scramble {
 public:
  explicit Scramble(std::uint64_t seed)
      : random_(seed), program_("2x2", seed), pool_(program_.random_fp16(2 * kPoolWords)) {
    for (int left = random_.below(3); left > 0; --left) clusters_.pop_back();
    for (int left = random_.below(3); left > 0; --left) cores_.pop_back();
    Machine& machine = program_.machine();
    machine.pumped = random_.one_in(8);
    machine.l1_interlock = random_.one_in(8);
    if (random_.one_in(4)) machine.errata = Errata::none();
    machine.dram_read_latency = random_.pick({1, 30, 30, 100});
    machine.dram_write_latency = random_.pick({1, 10, 10, 100});
    if (random_.one_in(4)) machine.router_queue_depth = 2;
  }

  Capture generate() {
    for (const NodeId cluster : clusters_) {
      multiply(program_, cluster, gemm(kSide, kSide, 1));
      program_.send(cluster, drain(program_.allocate(1), 1));
    }
    for (const NodeId core : cores_) set_up(core);
    std::vector<Thread> threads(static_cast<std::size_t>(random_.between(2, 5)));
    for (Thread& thread : threads) {
      thread = !cores_.empty() && random_.one_in(2) ? kernel(random_.pick(cores_))
                                                    : instructions(random_.pick(clusters_));
    }
    program_.end_round();
    while (!threads.empty()) {
      const auto thread = threads.begin() + random_.below(static_cast<int>(threads.size()));
      thread->front()();
      thread->pop_front();
      if (thread->empty()) threads.erase(thread);
      if (random_.one_in(16)) program_.end_round();
      if (random_.one_in(3)) {
        program_.await(random_.pick(cores_.empty() || random_.one_in(2) ? clusters_ : cores_));
      }
    }
    read_everything();
    return program_.capture();
  }

 private:
  /// Steps of the host, which keep their order.
  using Thread = std::deque<std::function<void()>>;

  static constexpr int kPoolWords = 64;
  static constexpr int kSide = 12;
  static constexpr int kL1Words = 16;
  static constexpr int kWalks = 8;
  static constexpr int kFirstPeerWalk = 5;

  Address somewhere() { return pool_ + kWordBytes * std::uint64_t{8} * (random_.bits() % 8); }
  int offset() { return 4 * random_.below(3); }

  std::function<void()> step(NodeId node, const ClusterInstruction& instruction) {
    return [=, this] { program_.send(node, instruction); };
  }

  /// A DRAIN, to memory or to a unit, and the host's step that counts its acknowledgements.
  std::pair<ClusterInstruction, std::function<void()>> target(int sub_tiles, bool may_add) {
    const int choice = random_.below(4);
    const bool adds = choice == 0 && may_add;
    if (!adds && (choice != 1 || cores_.empty())) return {drain(somewhere(), sub_tiles), [] {}};
    const NodeId to = random_.pick(adds ? clusters_ : cores_);
    const int bursts = (sub_tiles * (adds ? 2 : 1) + kBurstWords - 1) / kBurstWords;
    return {drain_to_node(to, adds ? kBufferTile : 0, sub_tiles, kAgent),
            [=, this] { program_.expect_acks(to, bursts); }};
  }

  Thread instructions(NodeId cluster) {
    ClusterInstruction load =
        fill(random_.pick({Side::kA, Side::kB}), somewhere(), random_.between(1, 4));
    load.eoff = offset();
    ClusterInstruction sweep = gemm(random_.pick({1, 3, 6, kSide}), random_.pick({2, 6, kSide}), 1);
    if (sweep.gm <= kSide / 2 && sweep.gn <= kSide / 2) sweep.nk = 2;
    sweep.acc = true;
    switch (random_.below(8)) {
      case 0:
      case 1: return {step(cluster, load)};
      case 2:
      case 3: return {step(cluster, sweep)};
      case 4: {
        const NodeId peer = random_.pick(clusters_);
        if (peer == cluster) return {step(cluster, sweep), step(cluster, load)};
        return {step(cluster, shared(load, peer)), step(peer, shared(load, cluster))};
      }
      case 5: {
        auto [last, count_acks] = target(sweep.gm * sweep.gn, false);
        last.fuse = true;
        return {both(step(cluster, emitting(sweep, last)), count_acks), step(cluster, last)};
      }
      default: {
        const auto [last, count_acks] = target(random_.pick({1, 4, 16, 40}), true);
        return {both(step(cluster, last), count_acks)};
      }
    }
  }

  static std::function<void()> both(std::function<void()> one, std::function<void()> other) {
    return [one = std::move(one), other = std::move(other)] {
      one();
      other();
    };
  }

  void set_up(NodeId core) {
    set_up_core(program_, core);
    program_.launch(core, {vfill(kInput), kVbar, vld(0, kL1Walk), vld(1, kL1Walk, 8), kVhalt});
    for (int ad = 1; ad < kFirstPeerWalk; ++ad) {
      program_.describe_memory(core, ad, somewhere(), random_.pick({1, 4, 8}));
    }
    for (int ad = kFirstPeerWalk; ad < kWalks; ++ad) {
      const Address base{static_cast<std::uint64_t>(kAgent.packed() << 16 | offset())};
      program_.describe(core, ad, {base, {Dimension{1, random_.pick({4, 8})}}});
    }
  }

  Thread kernel(NodeId core) {
    Kernel words;
    std::vector<NodeId> receivers;
    for (int left = random_.between(1, 3); left > 0; --left) {
      const int walk = random_.between(1, kFirstPeerWalk - 1);
      const int word = offset();
      switch (random_.below(6)) {
        case 0: words.add(vfill(walk, word)); break;
        case 1: words.add({vfill(walk, word), kVbar}); break;
        case 2: words.add(vld(random_.below(2), kL1Walk, word)); break;
        case 3: words.add(vst(random_.below(2), kL1Walk, word)); break;
        case 4: words.add(vdrain(walk, word)); break;
        default:
          VectorInstruction send = vdrain(random_.between(kFirstPeerWalk, kWalks - 1), word);
          send.node = send.ack = true;
          send.dst = receivers.emplace_back(random_.pick(random_.one_in(2) ? clusters_ : cores_));
          words.add(send);
      }
    }
    const int pc = next_pc_;
    next_pc_ += static_cast<int>(words.add(kVhalt).words.size());
    program_.upload(core, words, pc);
    return {[=, this] {
      program_.send(core, run_from(pc));
      for (const NodeId receiver : receivers) program_.expect_acks(receiver, 1);
    }};
  }

  void read_everything() {
    constexpr int kSubTiles = kSide * kSide;
    program_.read(pool_, 2 * kPoolWords);
    for (const NodeId cluster : clusters_) {
      program_.send(cluster, {drain(program_.output(kSubTiles), kSubTiles), gemm(kSide, kSide, 1)})
          .send(cluster, drain(program_.output(kSubTiles), kSubTiles));
    }
    for (const NodeId core : cores_) {
      program_.describe_memory(core, kOutput, program_.output(2 * kL1Words), 2 * kL1Words)
          .launch(core, {vst(0, kL1Walk, kL1Words), vst(1, kL1Walk, kL1Words + 8), vdrain(kOutput),
                         kVhalt});
    }
  }

  Random random_;
  Program program_;
  Address pool_;
  std::vector<NodeId> clusters_{kFarCluster, kCluster, kRowMate};
  std::vector<NodeId> cores_{kCore, {3, 2}};
  int next_pc_ = 0;
};

}  // namespace

Capture program_with_one_lapse(std::uint64_t seed) {
  Capture capture = random_program(seed);
  Lapses lapses;
  for (Op& op : capture.ops) {
    auto* round = std::get_if<Artifact>(&op);
    if (round == nullptr) continue;
    find_awaits(*round, lapses);
    std::optional<Address> drained;
    for (const Step& step : round->steps) {
      const auto* kick = std::get_if<Kick>(&step);
      if (kick == nullptr) continue;
      const std::span slots(round->slots.begin() + kick->base,
                            static_cast<std::size_t>(kick->count));
      capture.machine.map.kind(kick->node) == NodeKind::kCluster
          ? find_fills(slots, drained, lapses)
          : find_waits(slots, lapses);
    }
  }
  Random(seed).pick(lapses)();
  return capture;
}

Capture scramble(std::uint64_t seed) { return Scramble(seed).generate(); }

}  // namespace ktsim::test
