// No bits, however senseless, crash the model or keep it running for ever.
#include <gtest/gtest.h>

#include <numeric>

#include "isa/mesh/topology.h"
#include "tests/support/noise.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"

namespace ktsim::test {
namespace {

/// Whatever the outcome, the run has to end with a report that holds together.
void expect_a_sound_report(const Capture& capture, Random& random) {
  const Numerics numerics = random.one_in(4) ? Numerics::kReference : Numerics::kRtl;
  for (const Timing timing : kBothModes) {
    const Report report =
        run(capture, {.timing = timing, .numerics = numerics, .step_limit = kNoiseStepLimit})
            .report;
    EXPECT_FALSE(summary_text(report).empty());
    EXPECT_FALSE(to_json_text(report).empty());
    if (report.outcome() != Outcome::kOk) {
      EXPECT_FALSE(problems_text(report).empty());
    }
    if (!report.profile) continue;
    for (const UnitProfile& unit : report.profile->units) {
      EXPECT_EQ(std::reduce(unit.cycles.begin(), unit.cycles.end()), report.cycles());
    }
  }
}

template <class Make>
void for_each_seed(std::uint64_t seeds, Make make) {
  for (std::uint64_t seed = 0; seed < seeds_of(seeds) && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    Capture capture = make(random);
    randomise(capture.machine, random);
    expect_a_sound_report(capture, random);
  }
}

TEST(Noise, RandomFlits) {
  for_each_seed(300, [](Random& random) {
    Program program(random.pick(kRandomMeshes));
    const MeshMap map = program.machine().map;
    for (int left = 24; left > 0; --left) {
      const NodeId node = random.pick(map.units());
      Word payload = random.word();
      if (!random.one_in(8)) payload.set({255, 254}, 0);
      program.send(node, map.kind(node) == NodeKind::kCluster ? affordable(payload) : payload);
    }
    return program.capture();
  });
}

TEST(Noise, RandomKernelWords) {
  for_each_seed(300, [](Random& random) {
    Program program(random.pick(kRandomMeshes));
    for (int ad = 0; ad < 8; ++ad) {
      program.describe(kCore, ad,
                       {Address::unpack(random.bits()),
                        {Dimension{random.between(-99, 99), random.below(20)},
                         Dimension{random.between(-9999, 9999), random.below(4)}}});
    }
    constexpr int kWords = 60;
    Kernel kernel;
    for (int left = kWords; left > 0; --left) {
      kernel.words.push_back(static_cast<std::uint32_t>(random.bits()));
    }
    // Most words soon fault, so the kernel is entered at many places.
    program.upload(kCore, kernel.add(kVhalt));
    for (int left = 20; left > 0; --left) program.send(kCore, run_from(random.below(kWords)));
    return program.capture();
  });
}

TEST(Noise, WorkingProgramsWithBitsFlipped) {
  for_each_seed(200, [](Random& random) {
    Capture capture = random_program(random.bits(), Care::kReckless);
    for (Op& op : capture.ops) {
      auto* round = std::get_if<Artifact>(&op);
      if (round == nullptr) continue;
      for (Artifact::Slot& slot : round->slots) {
        if (!random.one_in(12)) continue;
        const int bit = random.one_in(2) ? random.below(32) : random.below(256);
        slot.payload.set({bit, bit}, ~slot.payload.get({bit, bit}));
        // A header's bits are ORed into the flit, and can make it another type.
        if (random.one_in(20)) slot.header = static_cast<std::uint32_t>(random.bits());
      }
    }
    return capture;
  });
}

TEST(Noise, FlitsOfEveryTypeAndRegisterWritesOnAllParts) {
  int with_hazards = 0;
  int with_packets = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    std::string noise(30 * sizeof(Noise), '\0');
    for (char& byte : noise) byte = static_cast<char>(random.bits());
    for (const Timing timing : kBothModes) {
      SCOPED_TRACE(testing::Message() << "seed " << seed);
      const Report report = run_noise(noise, timing);
      ASSERT_FALSE(to_json_text(report).empty());
      with_hazards += report.hazards.empty() ? 0 : 1;
      with_packets += report.used_links ? 1 : 0;
    }
  }
  EXPECT_GT(with_hazards, 100);
  EXPECT_GT(with_packets, 0);
}

TEST(Noise, AnAdapterThatIsCalledByAnotherNameDoesNotAnswerItselfForEver) {
  Machine machine = Program("xxx vec xxx/mag mat vec/xxx nul xxx").machine();
  machine.unit_l2 = true;
  const NodeId alias{5, 0};
  ASSERT_EQ(machine.map.kind(exit_node(machine.map, alias)), NodeKind::kVectorCore);
  for (const Timing timing : kBothModes) {
    NoisyHost host(machine, timing);
    host.send({{alias, alias, FlitType::kControl}, encode(Control{0, kL2Base})});
    EXPECT_EQ(host.finish().outcome(), Outcome::kOk);
  }
}

/// The counts that `affordable` cuts, all but a sweep's blocks, which would take seconds.
TEST(Noise, TheLargestInstructions) {
  for (const ClusterOp op : {ClusterOp::kFill, ClusterOp::kGemm, ClusterOp::kDrain}) {
    auto instruction = decode<ClusterInstruction>({{~0ULL, ~0ULL, ~0ULL, ~0ULL}});
    instruction.op = op;
    instruction.nk = 1;
    instruction.fuse = instruction.dnode = false;
    Random random(1);
    expect_a_sound_report(Program().send(kCluster, instruction).capture(), random);
  }
}

}  // namespace
}  // namespace ktsim::test
