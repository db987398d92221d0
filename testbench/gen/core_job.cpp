// Frames random arithmetic with the transfers that feed it and show its results.
#include "testbench/gen/core_job.h"

#include "testbench/gen/arithmetic.h"
#include "testbench/gen/corners.h"

namespace ktsim::gen {
namespace {

void upload_register_writer(Draft& draft, NodeId core) {
  constexpr int kMemoryWalk = 0;
  constexpr int kL1Walk = 1;
  const Options& options = draft.options;
  draft.program
      .describe_memory(core, kMemoryWalk, draft.program.random_fp16(kOperandWords), kOperandWords)
      .describe_l1(core, kL1Walk, kRegisterChunks);
  Kernel kernel{vfill(kMemoryWalk), kVbar};
  for (int index = 0; index < kVectorRegisters; ++index) {
    kernel.add(vld(index, kL1Walk, index % kRegisterChunks));
    if (options.allows(VectorOp::kSetI)) kernel.set_scalar(index, random_scalar(draft.dice));
  }
  if (options.allows(VectorOp::kSetI)) {
    kernel.add({.op = VectorOp::kSetI, .sa = Source::kConstant});
    kernel.words.push_back(random_scalar(draft.dice));
  }
  const std::vector<VectorOp> compares = options.compares();
  for (int pr = 0; pr < 4 && !compares.empty(); ++pr) {
    kernel.add({.op = compares.front(), .va = pr, .vb = pr + 1, .pr = pr});
  }
  draft.program.upload(core, kernel.add(kVhalt));
}

}  // namespace

/// The RUNs have a round to themselves: an upload among read responses can deadlock short queues.
void write_registers(Draft& draft) {
  std::vector<NodeId> cores = draft.options.nodes();
  std::erase_if(cores, [&](NodeId unit) { return draft.options.is_cluster(unit); });
  for (const NodeId core : cores) upload_register_writer(draft, core);
  draft.program.end_round();
  for (const NodeId core : cores) draft.program.send(core, run_from(0));
  draft.program.end_round();
}

VectorCommand CoreJob::upload(int received, const Kernel& tail) {
  describe_walks();
  const auto restore_length = [&](Kernel& kernel) {
    if (draft_.options.allows(VectorOp::kSetVl))
      kernel.set_length(kMaxVectorLength, layout_.spare());
  };
  const int linear = layout_.ad(Role::kLinear);

  const bool is_alone = received == 0 && tail.size() == 0;
  Kernel kernel = is_alone && draft_.chooses(Choice::kTransfer) ? wide_transfer() : Kernel();
  kernel.add(vfill(layout_.ad(Role::kInput), layout_.operands));
  restore_length(kernel);
  if (draft_.careful()) kernel.add(kVbar);
  for (int live = 0; live < kLiveRegisters; ++live) {
    const bool strided = live == 1;
    kernel.add(vld(layout_.registers[live], strided ? layout_.ad(Role::kStrided) : linear,
                   layout_.operands - layout_.origin + (strided ? 0 : 2 * live)));
  }
  if (received > 0) {
    describe_l1(Role::kInbox, 0, {1, received});
    kernel.add(vld(layout_.registers[0], layout_.ad(Role::kInbox), layout_.inbox - layout_.origin));
  }
  kernel.add(random_arithmetic(draft_, layout_));
  restore_length(kernel);
  for (int live = 0; live < kLiveRegisters; ++live) {
    kernel.add(vst(layout_.registers[live], linear,
                   layout_.results - layout_.origin + live * kRegisterChunks));
  }
  kernel.add(vdrain(layout_.ad(Role::kOutput), layout_.results)).add(tail).add(kVhalt);

  const int pc = draft_.dice.one_in(4) ? 0 : draft_.dice.spread(kKernelWords - kernel.size());
  draft_.program.upload(core_, kernel, pc);
  return run_from(pc);
}

/// It has all of L1 to itself, and the descriptors that are for transfers between units.
Kernel CoreJob::wide_transfer() {
  constexpr int kWord = kWordBytes;
  constexpr int kMostStride = 4095;
  constexpr int kMostOffset = 8191;
  Random& dice = draft_.dice;
  Program& program = draft_.program;
  const auto either_sign = [&](int most) {
    return dice.one_in(2) ? dice.spread(most) : -1 - dice.spread(most);
  };
  const int words = dice.one_in(3) ? dice.between(kLongestTransfer / 2, kLongestTransfer)
                                   : std::max(dice.spread(kLongestTransfer), 1);
  const int l1 = std::min(dice.spread(kVectorL1Words - 1), kVectorL1Words - words);

  // Two runs of words, or more if they are short, lie a stride apart.
  const int runs = words <= kRegisterChunks ? words : 2 - words % 2;
  const int run = words / runs;
  const int stride = either_sign(kMostStride);
  const int span = std::abs(stride) * (runs - 1);
  const Address lowest = program.allocate(span + run);
  for (int at = 0; at < runs; ++at)
    program.put_random_fp16(lowest + static_cast<std::uint64_t>(at * std::abs(stride)) * kWordBytes,
                            run);
  program.describe(core_, layout_.ad(Role::kPassed),
                   {lowest + static_cast<std::uint64_t>(stride < 0 ? span : 0) * kWordBytes,
                    {Dimension{kWord, run}, Dimension{stride * kWord, runs}}});
  Kernel kernel{vfill(layout_.ad(Role::kPassed), l1)};
  if (draft_.careful()) kernel.add(kVbar);

  // A base makes up for each offset, so that a register's words lie among those filled.
  const int chunks = std::min(words, kRegisterChunks);
  for (const auto& [op, role] :
       {std::pair(VectorOp::kLd, Role::kInbox), std::pair(VectorOp::kSt, Role::kSpare)}) {
    const int off = either_sign(kMostOffset);
    const int first = l1 + dice.between(0, words - chunks);
    const int again = chunks == kRegisterChunks ? dice.spread(0xFFFF) : kRegisterChunks;
    program.describe(core_, layout_.ad(role),
                     {Address{} + static_cast<std::uint64_t>(first - off),
                      {Dimension{1, chunks}, Dimension{0, again}}});
    kernel.add({.op = op,
                .vd = layout_.registers[0],
                .dt = DataType::kFp16,
                .ad = layout_.ad(role),
                .off = off});
  }
  program.describe_memory(core_, layout_.ad(Role::kPeer), draft_.output(words), words);
  return kernel.add(vdrain(layout_.ad(Role::kPeer), l1));
}

VectorInstruction CoreJob::drain_to_peer(NodeId to, int buffer, int offset, int words, int l1) {
  const Address base{static_cast<std::uint64_t>(draft_.map().agent().packed() << 16 | offset)};
  draft_.program.describe(core_, layout_.ad(Role::kPeer), {base, {Dimension{1, words}}});
  VectorInstruction word = vdrain(layout_.ad(Role::kPeer), l1);
  word.node = word.ack = true;
  word.dst = to;
  word.buffer = buffer;
  return word;
}

void CoreJob::describe_l1(Role role, int skip, Dimension inner, Dimension outer) {
  const Address base{static_cast<std::uint64_t>(layout_.origin + skip)};
  draft_.program.describe(core_, layout_.ad(role), {base, {inner, outer}});
}

/// The input's walk takes all four dimensions to visit each of its words once.
void CoreJob::describe_walks() {
  constexpr int kWord = kWordBytes;
  Random& dice = draft_.dice;
  describe_l1(Role::kLinear, 0, {1, kOperandWords});
  // With one outer step it runs out before a register is full.
  describe_l1(Role::kStrided, 3, {4, 4}, {-1, dice.between(draft_.options.plain ? 2 : 1, 4)});
  const Address input = draft_.input(kOperandWords, dice.one_in(4));
  draft_.program
      .describe(core_, layout_.ad(Role::kInput),
                {input + kWordBytes,
                 {Dimension{4 * kWord, 2}, Dimension{-kWord, 2}, Dimension{8 * kWord, 2},
                  Dimension{2 * kWord, 2}}})
      .describe_memory(core_, layout_.ad(Role::kOutput), draft_.output(kResultWords), kResultWords);
}

}  // namespace ktsim::gen
