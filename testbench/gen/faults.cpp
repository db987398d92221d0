// The shortest way to each fault, on a random unit and with random operands.
#include "testbench/gen/faults.h"

#include <algorithm>

#include "isa/vector/state.h"
#include "testbench/gen/products.h"

namespace ktsim::gen {
namespace {

using enum VectorOp;

constexpr int kWalk = 0;

/// A host sees only a node's last signal, so each fault ends its round.
class Provoker {
 public:
  explicit Provoker(Draft& draft)
      : draft_(draft), dice_(draft.dice), options_(draft.options), program_(draft.program) {}

  int provoke_all() {
    std::vector<NodeId> units = options_.nodes();
    dice_.shuffle(units);
    for (const bool core : {true, false}) {
      const auto victim =
          std::ranges::find(units, core, [&](NodeId unit) { return options_.is_core(unit); });
      if (victim == units.end()) continue;
      if (core) kernel_faults(*victim);
      if (!options_.plain && units.size() > 1) {
        bad_burst(*victim == units.front() ? units.back() : units.front(), *victim);
      }
    }
    return count_;
  }

 private:
  int reg() { return dice_.below(kVectorRegisters); }

  void provoke(NodeId core, Kernel kernel) {
    program_.launch(core, kernel.add(kVhalt)).end_round();
    ++count_;
    // The mode outlasts the RUN.
    if (options_.allows(kSetMode)) program_.launch(core, {vsetmode(Mode::kFlat), kVhalt});
  }

  void kernel_faults(NodeId core) {
    program_.describe_memory(core, kWalk, program_.allocate(1),
                             kLongestTransfer + dice_.pick({1, 1, 2, 1000}));
    provoke(core, {{.op = dice_.pick({kFill, kDrain}), .ad = kWalk}});
    if (!options_.plain) {
      provoke(core, {{.op = dice_.pick({kLd, kSt, options_.allows(kCvt) ? kCvt : kLd}),
                      .vd = reg(),
                      .dt = static_cast<DataType>(dice_.pick({0, 3, 4, 5, 6, 7}))}});
      chain_faults(core);
    }
    if (options_.allows(kLoop)) provoke(core, Kernel().repeat(2, Kernel().repeat(2, {kVbar})));
    if (options_.allows(kRed)) {
      const VectorInstruction sum{.op = kRed, .vd = reg(), .va = reg()};
      provoke(core, {sum});
      if (options_.allows(kSetVl)) {
        const int chunks = dice_.below(kRegisterChunks);
        const int length = chunks * kChunkLanes + dice_.between(1, kChunkLanes - 1);
        provoke(core, Kernel().set_length(length).add({vsetmode(Mode::kTree), sum}));
      }
    }
    if (options_.allows(kSetVl)) {
      provoke(core, Kernel().set_length(dice_.pick({0, kMaxVectorLength + 1, 1 << 16})));
    }
  }

  void chain_faults(NodeId core) {
    const std::vector<VectorOp> ops =
        options_.allowed([](const VectorOpcode& row) { return row.op_class == OpClass::kAlu; });
    if (ops.empty()) return;
    const VectorInstruction word{.op = dice_.pick(ops), .vd = reg(), .va = reg()};
    VectorInstruction chained = word;
    *dice_.pick({&chained.sa, &chained.sb, &chained.sc}) = Source::kChain;
    provoke(core, {chained});
    if (options_.allows(kSetMode)) {
      provoke(core, {vsetmode(dice_.pick({Mode::kD2, Mode::kD4})), word, word});
    }
  }

  /// The burst names a buffer that no unit has. It has a round to itself, so that no timing decides
  /// which of the receiver's instructions reports it.
  void bad_burst(NodeId sender, NodeId receiver) {
    const int buffer = dice_.between(kBufferTile + 1, 15);
    if (draft_.options.is_cluster(sender)) {
      send_product(draft_, sender, random_product(draft_, {}, 1));
      ClusterInstruction stray = drain_to_node(receiver, buffer, 1, {});
      stray.dflags = 0;
      program_.send(sender, stray);
    } else {
      program_.describe_l1(sender, kWalk, 1)
          .launch(sender,
                  {{.op = kDrain, .node = true, .dst = receiver, .buffer = buffer}, kVhalt});
    }
    program_.end_round();
    if (draft_.options.is_cluster(receiver)) {
      program_.send(receiver, fill(Side::kA, program_.random_entries(1), 1)).end_round();
      ++count_;
    } else {
      provoke(receiver, {});
    }
  }

  Draft& draft_;
  Random& dice_;
  const Options& options_;
  Program& program_;
  int count_ = 0;
};

}  // namespace

int add_faults(Draft& draft) { return Provoker(draft).provoke_all(); }

}  // namespace ktsim::gen
