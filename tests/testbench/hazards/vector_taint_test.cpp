// Holds taint against the datapath: whatever changes with an input must carry that input's taint.
#include "testbench/hazards/vector/vector_taint.h"

#include <gtest/gtest.h>

#include "testbench/engine/devices.h"
#include "tests/support/instructions.h"
#include "tests/support/program.h"

namespace ktsim::test {
namespace {

constexpr int kUsed = 4;  ///< Registers of each file.
constexpr int kInputWords = 2 * kUsed * kRegisterChunks;
constexpr int kOutputWords = kInputWords + 3 * kUsed * kRegisterChunks;

/// Follows one core, with no finding of its own to spoil anything.
class TaintRig final : public CheckHub {
 public:
  explicit TaintRig(const Machine& machine) : context_(machine) {
    context_.events().attach<RoundBegan, Dispatched>(program_);
    context_.events().subscribe<KernelStepBegan>(
        [this](const auto& event) { taint_.step(event, 0); });
  }

  Bytes run(const Capture& capture) {
    Bytes out;
    replay(capture, *make_device(Timing::kFast, context_), context_,
           [&](auto bytes) { out.insert(out.end(), bytes.begin(), bytes.end()); });
    return out;
  }

  const ktsim::Program& program() override { return program_; }
  Findings& findings() override { return findings_; }
  MemoryTaint& memory() override { return memory_; }
  const LandedFills& landed_fills() override { throw std::logic_error("unused"); }
  UnitChecks& checks_at(NodeId /*unit*/) override { throw std::logic_error("unused"); }
  void sends(const Outbound& /*outbound*/, Cycle /*cycle*/) override { ADD_FAILURE(); }
  void deliver(const Outbound& /*outbound*/, int /*index*/, Taint /*taint*/) override {
    ADD_FAILURE();
  }

 private:
  Context context_;
  ktsim::Program program_{context_, false};
  Findings findings_{program_, {}};
  MemoryTaint memory_{program_, findings_};
  VectorTaint taint_{*this};
};

VectorInstruction any_word(gen::Random& dice, OpClass op_class, Source usual) {
  VectorInstruction word{.vd = dice.below(kUsed),
                         .va = dice.below(kUsed),
                         .vb = dice.below(kUsed),
                         .vc = dice.below(kUsed),
                         .pr = dice.below(kUsed),
                         .pm = dice.below(3),
                         .dt = dice.pick({DataType::kFp16, DataType::kFp32}),
                         .ad = 1,
                         .off = dice.below(kInputWords - 2 * kRegisterChunks),
                         .kind = static_cast<Reduction>(dice.below(kReductions.size()))};
  for (Source* source : {&word.sa, &word.sb, &word.sc})
    *source = dice.pick({usual, usual, Source::kScalar, Source::kConstant});
  do {
    word.op = static_cast<VectorOp>(dice.below(kVectorOpcodes.size()));
  } while (word.op_class() != op_class);
  return word;
}

void add_any_step(Kernel& kernel, gen::Random& dice) {
  using enum OpClass;
  const OpClass op_class = dice.pick({kAlu, kAlu, kMove, kMove, kReduce, kReduce, kLoad, kStore});
  kernel.set_length(op_class == kReduce ? kChunkLanes * dice.between(1, kRegisterChunks)
                                        : dice.between(1, kMaxVectorLength));
  const int depth = op_class == kAlu ? dice.pick({1, 2, 4}) : 1;
  kernel.add(vsetmode(op_class == kReduce ? Mode::kTree : static_cast<Mode>(depth / 2)));
  for (int stage = 0; stage < depth; ++stage)
    kernel.add(any_word(dice, op_class, stage == 0 ? Source::kVector : Source::kChain));
}

/// Sets every register from the input, takes a few random steps, and drains all state.
Kernel kernel_for(gen::Random& dice) {
  Kernel kernel{vfill(0), kVbar};
  for (int index = 0; index < kUsed; ++index) kernel.add(vld(index, 1, index * kRegisterChunks));
  for (int index = 0; index < kUsed; ++index) {
    kernel.add({{.op = VectorOp::kBcast, .vd = index, .va = index},
                {.op = VectorOp::kCmpLt, .va = index, .sb = Source::kConstant, .pr = index}});
  }
  for (int left = dice.between(1, 3); left > 0; --left) add_any_step(kernel, dice);
  kernel.set_length(kMaxVectorLength).add(vsetmode(Mode::kFlat));
  for (int index = 0, word = kInputWords; index < kUsed; ++index, word += 3 * kRegisterChunks) {
    kernel.add(
        {vst(index, 1, word),
         {.op = VectorOp::kBcast, .vd = 8, .va = index, .sa = Source::kScalar},
         vst(8, 1, word + kRegisterChunks),
         {.op = VectorOp::kMov, .vd = 8, .va = 0, .sa = Source::kConstant},
         {.op = VectorOp::kMov, .vd = 8, .va = 1, .sa = Source::kConstant, .pr = index, .pm = 1},
         vst(8, 1, word + 2 * kRegisterChunks)});
  }
  return kernel.add({vdrain(2), kVhalt});
}

TEST(VectorTaint, CoversEveryElementThatATaintedInputChanges) {
  int changed = 0;
  int tainted = 0;
  constexpr int kTrials = 1500;
  for (int trial = 0; trial < kTrials; ++trial) {
    gen::Random dice(trial);
    const Kernel kernel = kernel_for(dice);
    // Few elements are negative, so that one more or less can turn an ANY.
    std::vector<std::uint16_t> input(kInputWords * kLanes);
    for (std::uint16_t& each : input)
      each = dice.between(0x3000, 0x4400) | (dice.one_in(200) ? 0x8000 : 0);
    const auto victim =
        static_cast<std::size_t>(dice.below(dice.pick({1, 1, 2}) * kInputWords / 2 * kLanes));

    std::array<Bytes, 2> outputs;
    std::vector<LaneMask> taints(kOutputWords);
    for (Bytes& output : outputs) {
      Program program;
      if (trial % 2 == 0) program.machine().errata = Errata::none();
      const auto bytes = std::as_bytes(std::span(input));
      const Address from = program.data({bytes.begin(), bytes.end()});
      const Address to = program.output(kOutputWords);
      program.describe_memory(kCore, 0, from, kInputWords)
          .describe_l1(kCore, 1, 2 * kRegisterChunks)
          .describe_memory(kCore, 2, to, kOutputWords)
          .launch(kCore, kernel);
      TaintRig rig(program.machine());
      rig.memory().write_clean(from, bytes.size());
      rig.memory().write(from + victim / kLanes * kWordBytes,
                         {1, static_cast<LaneMask>(1U << victim % kLanes)});
      output = rig.run(program.capture());
      ASSERT_EQ(output.size(), kOutputWords * kWordBytes);
      for (std::size_t word = 0; word < taints.size(); ++word)
        taints[word] = rig.memory().read(to + word * kWordBytes, nullptr).lanes;
      input[victim] ^= 0x8555;
    }
    for (std::size_t element = 0; element < kOutputWords * kLanes; ++element) {
      const bool differs = std::memcmp(&outputs[0][2 * element], &outputs[1][2 * element], 2) != 0;
      const bool has_taint = (taints[element / kLanes] >> element % kLanes & 1) != 0;
      ASSERT_TRUE(has_taint || !differs) << "trial " << trial << ", element " << element;
      changed += differs ? 1 : 0;
      tainted += has_taint ? 1 : 0;
    }
  }
  // Tainting everything would pass the test above.
  EXPECT_GT(changed, 2 * kTrials);
  EXPECT_LT(tainted, 6 * changed);
}

}  // namespace
}  // namespace ktsim::test
