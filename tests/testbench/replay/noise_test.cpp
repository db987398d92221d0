// No bits, however senseless, crash the model or keep it running for ever.
#include <gtest/gtest.h>

#include <numeric>

#include "isa/agent/registers.h"
#include "isa/mesh/flit.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"

namespace ktsim::test {
namespace {

constexpr std::int64_t kStepLimit = 1500;

/// Any value that a machine file allows, but small.
void randomise(Machine& machine, Random& random) {
  machine.pumped = random.one_in(2);
  machine.l1_interlock = random.one_in(4);
  if (random.one_in(4)) machine.errata = Errata::none();
  if (random.one_in(4)) machine.shake_seed = random.between(1, 1000);
  if (random.one_in(2)) return;
  for (int* latency : {&machine.fifo_latency, &machine.async_fifo_latency,
                       &machine.dram_read_latency, &machine.dram_write_latency}) {
    *latency = random.between(1, 8);
  }
  for (int* depth :
       {&machine.router_queue_depth, &machine.instruction_queue_depth, &machine.receive_queue_depth,
        &machine.signal_queue_depth, &machine.dispatch_queue_depth}) {
    *depth = random.between(2, 20);
  }
  machine.drain_queue_depth = random.between(24, 40);
  machine.memory_queue_depth = random.between(5, 10);
  machine.write_slots = random.between(1, 8);
  machine.tile_capacity = 1 << random.between(0, 8);
  machine.l1_banks = random.between(1, 2);
  machine.l1_bank_entries = 1 << random.between(0, 8);
}

/// Cuts the counts of a cluster's instruction, which could otherwise ask for millions of issues.
Word affordable(Word payload) {
  auto instruction = decode<ClusterInstruction>(payload);
  instruction.n %= 300;
  instruction.gm %= 32;
  instruction.gn %= 32;
  instruction.nk %= 4;
  return encode(instruction);
}

/// Whatever the outcome, the run has to end with a report that holds together.
void expect_a_sound_report(const Capture& capture, Random& random) {
  const Numerics numerics = random.one_in(4) ? Numerics::kReference : Numerics::kRtl;
  for (const Timing timing : kBothModes) {
    const Report report =
        run(capture, {.timing = timing, .numerics = numerics, .step_limit = kStepLimit}).report;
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
  for (std::uint64_t seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed) {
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

/// `TX_FLIT` sends any flit of any type, from any source, to any coordinate.
TEST(Noise, RawFlitsAndRegisterWrites) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    for (const Timing timing : kBothModes) {
      SCOPED_TRACE(testing::Message() << "seed " << seed);
      Random random(seed);
      Machine machine = Program(random.pick(kRandomMeshes)).machine();
      randomise(machine, random);
      Context context(machine, Numerics::kRtl, kStepLimit);
      const std::unique_ptr<Device> device = make_device(timing, context);
      const auto node = [&] {
        if (random.one_in(8)) return NodeId::unpack(random.bits());
        return random.pick(random.one_in(3) ? machine.map.memory_ports() : machine.map.units());
      };
      const std::uint64_t capabilities = device->read(Register::kCaps);
      for (int left = 30; left > 0; --left) {
        Header header = Header::unpack(random.bits());
        header.dst = node();
        header.src = node();
        if (!random.one_in(8)) header.type = static_cast<FlitType>(random.below(9));
        Word payload = random.word();
        if (header.type == FlitType::kInstruction) payload.set({255, 254}, 0);
        if (header.type == FlitType::kData) payload.set({255, 224}, random.bits() & 0x0301'FF03);
        if (header.type == FlitType::kInstruction) payload = affordable(payload);
        for (int part = 0; const std::uint64_t limb : payload.limbs) {
          device->write(Register::kTxFlit + part++, limb);
        }
        device->write(Register::kTxFlit + 4, header.packed());
        device->write(Register::kTxKick, 1);
        device->write(Register::kCtrl + random.below(64), random.bits() % 256);
        device->read(Register::kCtrl + random.below(2048));
      }
      device->settle();
      ASSERT_EQ(device->read(Register::kCaps), capabilities);
    }
  }
}

}  // namespace
}  // namespace ktsim::test
