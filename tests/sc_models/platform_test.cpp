// The accelerator in both timings, between initiators and targets that do all that TLM allows.
#include "tests/support/platform.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "examples/embedding/protocol_checker.h"
#include "isa/agent/mover_registers.h"
#include "isa/base/error.h"
#include "sc_models/memory_adapter.h"
#include "tests/support/hostile_memory.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

/// None of its sockets has the hardware's width, and each is under the protocol's assertions.
struct HostilePlatform {
  static constexpr unsigned kCpuBits = 32;
  static constexpr unsigned kBusBits = 128;
  template <unsigned Bits>
  using Checker = embedding::ProtocolChecker<Bits>;

  struct Mesh {
    Mesh(const Machine& machine, int number, Timing timing, std::uint64_t seed)
        : context(machine, Numerics::kRtl, kDefaultStepLimit, number),
          accelerator(name("tpu"), context, timing),
          pages(machine) {
      control.out.bind(accelerator.control);
      accelerator.dram_reads.bind(checkers.emplace_back(name("reads")).in);
      accelerator.dram_writes.bind(checkers.emplace_back(name("writes")).in);
      if (seed % 3 == 0) {
        adapter.emplace(name("adapter"), 64);
        checkers[0].out.bind(adapter->reads);
        checkers[1].out.bind(adapter->writes);
        adapter->memory.bind(checkers.emplace_back(name("memory")).in);
      }
      for (std::size_t last = adapter ? 2 : 0; last < checkers.size(); ++last) {
        checkers[last].out.bind(ports.emplace_back(name("port"), pages, 8 * seed + last).socket);
        ports.back().most_bytes = adapter ? 64 : 0;
      }
    }
    static const char* name(const char* kind) { return sc_core::sc_gen_unique_name(kind); }

    Context context;
    AcceleratorOf<kCpuBits, kBusBits> accelerator;
    HostilePages pages;
    Checker<kCpuBits> control{name("control")};
    std::deque<Checker<kBusBits>> checkers;
    std::optional<MemoryAdapter<kBusBits, kBusBits>> adapter;
    std::deque<HostileMemory<kBusBits>> ports;
  };

  /// Every third seed has an adapter, and a memory that needs it.
  HostilePlatform(const Machine& machine, Timing timing, std::uint64_t seed)
      : cpu("cpu", machine, {.quantum_ns = 3000, .seed = seed}) {
    for (int number = 0; number < machine.meshes; ++number) {
      Mesh& mesh = meshes.emplace_back(machine, number, timing, seed);
      cpu.sockets[meshes.size() - 1].bind(mesh.control.in);
      mesh.accelerator.reset.bind(reset);
      cpu.add_mesh(mesh.context, mesh.accelerator, [&mesh](bool write, Address at, auto bytes) {
        mesh.pages.access(write, at.value, bytes);
      });
    }
    join_all(meshes);
  }

  void run(std::function<void()> program) {
    cpu.program = std::move(program);
    sc_core::sc_start();
    EXPECT_TRUE(cpu.has_ended);
    for (const Mesh& mesh : meshes) {
      EXPECT_THAT(mesh.control.violations(), testing::IsEmpty());
      for (const auto& checker : mesh.checkers)
        EXPECT_THAT(checker.violations(), testing::IsEmpty());
    }
  }

  KernelScope kernel;
  KernelScope::Active active{kernel};
  sc_core::sc_signal<bool> reset;
  PlatformCpu<kCpuBits> cpu;
  std::deque<Mesh> meshes;
};

std::vector<Recording> untimed_bundled_recordings() {
  std::vector<Recording> all = recordings();
  std::ranges::copy(card_recordings(), std::back_inserter(all));
  std::erase_if(all, [](const Recording& each) {
    return each.name.starts_with("corpus_") || each.expectation().timing_dependent;
  });
  return all;
}

class OnHostileTargets : public testing::TestWithParam<Recording> {};

TEST_P(OnHostileTargets, ARecordingGivesItsBytes) {
  const Capture capture = load_capture(GetParam().directory);
  const bool hangs = GetParam().expectation().outcome == "hang";
  for (const Timing timing : kBothModes) {
    for (const std::uint64_t seed : {1, 2, 3}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", fast " << (timing == Timing::kFast));
      HostilePlatform platform(capture.machine, timing, seed);
      Bytes bytes;
      platform.run([&] { EXPECT_EQ(platform.cpu.play(capture, bytes).has_value(), hangs); });
      if (hangs) continue;
      EXPECT_TRUE(same_bytes(bytes, read_bytes(GetParam().expected("rtl.bin"))));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, OnHostileTargets, testing::ValuesIn(untimed_bundled_recordings()),
                         [](const auto& test) { return test.param.name; });

constexpr Address kMoved{0x20'0000};

/// Starts a copy of words from address 0. A stride of zero puts them all in one place.
void start_move(Device& mesh, int words, int stride, Address to = kMoved) {
  for (const bool writes : {false, true}) {
    mesh.write(kMoverWalker, encode(MoverWalker{writes, writes ? to : Address{}, 1}).limbs[0]);
    mesh.write(kMoverDimension,
               encode(MoverDimension{writes, 0, words, writes ? stride : 32}).limbs[0]);
    mesh.write(kMoverAxisStep, 0);
  }
  mesh.write(kMoverControl, encode(MoverControl{.go = true}).limbs[0]);
}

class Timings : public testing::TestWithParam<Timing> {
 protected:
  static std::vector<Word> put_words(Device& mesh, std::size_t count) {
    std::vector<Word> words(count);
    Random random(1);
    for (Word& word : words) word = random.word();
    mesh.write_memory({}, std::as_bytes(std::span(words)));
    return words;
  }
  static Word word_at(Device& mesh, Address address) {
    Word word;
    mesh.read_memory(address, word.bytes());
    return word;
  }
  /// Gives the cluster one instruction that does nothing.
  static void start_nothing(Device& mesh) {
    mesh.write(staging_register(0) + 4, Header{.type = FlitType::kInstruction}.packed());
    mesh.write(Register::kProgCred, 1);
    mesh.write(Register::kProgDst, kCluster.packed());
    mesh.write(Register::kProgLen, 1);
    mesh.write(Register::kProgKick, 1);
  }
};

INSTANTIATE_TEST_SUITE_P(Both, Timings, testing::ValuesIn(kBothModes), [](const auto& test) {
  return test.param == Timing::kFast ? "loose" : "timed";
});

TEST_P(Timings, MovedWordsOutliveAnswersThatOvertakeAndDmiThatIsRevoked) {
  Machine machine;
  machine.meshes = 2;
  HostilePlatform platform(machine, GetParam(), 1);
  platform.run([&] {
    Device& mesh = platform.cpu.mesh();
    const std::vector<Word> words = put_words(mesh, 128);
    for (std::size_t to = 0; to < 2; ++to) {
      const Address first = dram_base(static_cast<int>(to)) + kMoved.value;
      for (const int stride : {64, 0}) {
        start_move(mesh, 128, stride, first);
        mesh.settle();
        for (std::size_t index = stride != 0 ? 0 : 127; index < words.size(); ++index)
          EXPECT_EQ(word_at(platform.cpu.mesh(to), first + index * stride), words[index]) << index;
      }
    }
  });
  for (const auto& mesh : platform.meshes)
    EXPECT_GT(GetParam() == Timing::kFast ? mesh.pages.revoked : mesh.ports[1].overtaken, 0);
}

TEST_P(Timings, ADecoupledDriverSeesTheSameAtAnyQuantum) {
  for (const char* name : {"recordings/all_units_at_once", "card/link_mover_doorbell"}) {
    const Capture capture = load_capture(example(name));
    const auto play = [&](double quantum_ns, int* synchronisations = nullptr) {
      PlainPlatform platform(capture.machine, GetParam(), {quantum_ns, {}, false});
      std::vector<std::int64_t> ends;
      platform.meshes[0].context.events().subscribe<InstructionEnded>(
          [&](const InstructionEnded& event) { ends.push_back(event.cycle.count); });
      platform.play(capture);
      std::ranges::sort(ends);
      if (synchronisations != nullptr) *synchronisations = platform.cpu.synchronisations;
      return std::tuple(platform.cycles, platform.cpu.seen, ends);
    };
    int in_step = 0;
    int far_ahead = 0;
    const auto wanted = play(0, &in_step);
    EXPECT_GT(std::get<0>(wanted), 0);
    for (const double quantum_ns : {7.0, 100.0, 1234.0, 1e6})
      EXPECT_TRUE(play(quantum_ns, &far_ahead) == wanted) << name << ", " << quantum_ns;
    EXPECT_LT(10 * far_ahead, in_step);
  }
}

TEST_P(Timings, AReadDoesNotBringAnnotatedWritesForward) {
  PlainPlatform platform({}, GetParam(), {.quantum_ns = 1e6});
  sc_core::sc_time signalled;
  platform.run([&] {
    Device& mesh = platform.cpu.mesh();
    platform.cpu.pass(1500);
    mesh.write(Register::kIrqEnable, kSignalArrived);
    start_nothing(mesh);
    EXPECT_EQ(sc_core::sc_time_stamp().value(), 0U);
    EXPECT_EQ(mesh.read(Register::kSigDone), 0U);
    sc_core::wait(platform.meshes[0].interrupt.posedge_event());
    signalled = sc_core::sc_time_stamp();
  });
  EXPECT_NEAR(signalled.to_seconds(), 5.3e-6, 0.1e-6);
}

TEST_P(Timings, TheInterruptFollowsTheEnabledCausesUntilTheyAreCleared) {
  Machine machine;
  machine.meshes = 2;
  PlainPlatform platform(machine, GetParam());
  platform.run([&] {
    Device& mesh = platform.cpu.mesh();
    const auto expect_cause = [&](std::size_t at, std::uint64_t causes) {
      mesh.settle();
      EXPECT_EQ(platform.meshes[at].interrupt.read(), causes != 0);
      EXPECT_EQ(platform.cpu.mesh(at).read(Register::kIrqStatus), causes);
      platform.cpu.mesh(at).write(Register::kIrqStatus, causes);
      mesh.settle();
      EXPECT_FALSE(platform.meshes[at].interrupt.read());
    };
    start_nothing(mesh);
    expect_cause(0, 0);
    for (const std::size_t at : {0U, 1U}) platform.cpu.mesh(at).write(Register::kIrqEnable, 0xFF);
    start_nothing(mesh);
    expect_cause(0, kSignalArrived | kDispatchEnded);
    start_move(mesh, 4, 32);
    expect_cause(0, kMoveEnded);
    mesh.write(kInterlinkRing, 1);
    expect_cause(1, kDoorbellRung);
    mesh.write(Register::kTxFlit + 4, Header{kCluster, kAgent, FlitType::kControl}.packed());
    mesh.write(Register::kTxKick, 1);
    expect_cause(0, kMailArrived);
  });
}

TEST_P(Timings, AResetAtAnyMomentLeavesAMachineThatWorks) {
  const Capture capture = recording("all_units_at_once");
  const Bytes wanted = run(capture).bytes;
  Machine machine = capture.machine;
  machine.unit_l2 = machine.unit_crossings = machine.agent_crossings = true;
  Capture cut = capture;
  cut.ops.erase(std::ranges::find_if(
                    cut.ops, [](const Op& op) { return std::holds_alternative<Artifact>(op); }),
                cut.ops.end());
  Artifact round = std::get<Artifact>(capture.ops[cut.ops.size()]);
  std::erase_if(round.steps, [](const Step& step) { return std::holds_alternative<Await>(step); });

  HostilePlatform platform(machine, GetParam(), 2);
  platform.run([&] {
    Device& mesh = platform.cpu.mesh();
    Bytes bytes;
    platform.cpu.play(cut, bytes);
    for (const Cycles after : {0, 40, 300}) {
      mesh.write(Register::kIrqEnable, 0xFF);
      for (int slot = 0; const Artifact::Slot& flit : round.slots) {
        Register next = staging_register(slot++);
        for (const std::uint64_t limb : flit.payload.limbs)
          mesh.write(std::exchange(next, next + 1), limb);
        mesh.write(next, Header{.type = FlitType::kInstruction}.packed());
      }
      mesh.write(Register::kProgCred, 512);
      for (const Step& step : round.steps) {
        const auto* kick = std::get_if<Kick>(&step);
        if (kick == nullptr || !mesh.await_dispatch()) continue;
        mesh.write(Register::kProgDst, kick->node.packed());
        mesh.write(Register::kProgBase, static_cast<std::uint64_t>(kick->base));
        mesh.write(Register::kProgLen, static_cast<std::uint64_t>(kick->count));
        mesh.write(Register::kProgKick, 1);
      }
      platform.cpu.pass(after);
      platform.cpu.synchronise();
      EXPECT_FALSE(platform.meshes[0].accelerator.at_rest());
      platform.reset.write(true);
      sc_core::wait(50, sc_core::SC_NS);
      EXPECT_THROW(mesh.read(Register::kCaps), std::runtime_error);
      platform.cpu.synchronise();
      platform.reset.write(false);
      sc_core::wait(50, sc_core::SC_NS);
      EXPECT_TRUE(platform.meshes[0].accelerator.at_rest());
      EXPECT_TRUE(mesh.blockages().empty());
      sc_core::wait(5, sc_core::SC_US);
      for (const Register offset :
           {Register::kProgStat, Register::kSigDone, Register::kIrqEnable, Register::kIrqStatus})
        EXPECT_EQ(mesh.read(offset), 0U);
    }
    EXPECT_FALSE(platform.cpu.play(capture, bytes));
    EXPECT_TRUE(same_bytes(bytes, wanted));
  });
}

TEST_P(Timings, NarrowAccessesReachTheirBytesAlone) {
  PlainPlatform platform({}, GetParam());
  platform.run([&] {
    Device& mesh = platform.cpu.mesh();
    const auto access = [&](tlm::tlm_command command, Register offset, int lane, auto value,
                            std::span<unsigned char> enables = {}) {
      platform.cpu.pass(3);
      EXPECT_EQ(platform.cpu.transport(0, command, static_cast<std::uint64_t>(offset) + lane,
                                       std::as_writable_bytes(std::span(&value, 1)), enables),
                tlm::TLM_OK_RESPONSE);
      return value;
    };
    constexpr auto kWrite = tlm::TLM_WRITE_COMMAND;
    constexpr auto kRead = tlm::TLM_READ_COMMAND;
    std::array<unsigned char, 2> every_other{TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};
    mesh.write(Register::kCtrl, 0x1111'1111'1111'1111);
    access(kWrite, Register::kCtrl, 4, std::uint32_t{0x2222'2222});
    access(kWrite, Register::kCtrl, 0, std::uint32_t{0x3333'3333}, every_other);
    EXPECT_EQ(mesh.read(Register::kCtrl), 0x2222'2222'1133'1133U);
    EXPECT_EQ(access(kRead, Register::kCtrl, 2, std::uint32_t{0xAAAA'AAAA}, every_other),
              0xAA22'AA33U);
    // Two registers, and only the low sixteen bits of the address.
    EXPECT_EQ(access(kRead, Register::kStatus, 0x80'0004, std::uint64_t{}), 0x0104'0120'0000'0000U);

    // A 32-bit driver leaves the high halves of narrow registers out, or else they do nothing.
    mesh.write(staging_register(0) + 4, Header{.type = FlitType::kInstruction}.packed());
    access(kWrite, Register::kProgCred, 0, std::uint32_t{8});
    access(kWrite, Register::kProgDst, 0, std::uint32_t{kCluster.packed()});
    access(kWrite, Register::kProgLen, 0, std::uint32_t{1});
    access(kWrite, Register::kProgKick, 0, std::uint32_t{1});
    mesh.settle();
    access(kWrite, Register::kProgKick, 4, std::uint32_t{0});
    mesh.settle();
    EXPECT_EQ(mesh.read(Register::kSigDone), 1U);
  });
}

TEST_P(Timings, WhatIsNotModelledGetsAnErrorResponseOrAShortCount) {
  Machine machine;
  machine.meshes = 2;
  PlainPlatform platform(machine, GetParam());
  platform.run([&] {
    const Accelerator& accelerator = platform.meshes[0].accelerator;
    std::array<std::byte, 256> page{};
    tlm::tlm_generic_payload debug;
    prepare(debug, tlm::TLM_READ_COMMAND, 0, page);
    const unsigned count = platform.cpu.sockets[0]->transport_dbg(debug);
    EXPECT_THAT(count, testing::AllOf(testing::Gt(0x90U), testing::Lt(256U)));
    EXPECT_THAT(accelerator.refusal(), HasSubstr("counters of stalls"));
    debug.set_write();
    EXPECT_EQ(platform.cpu.sockets[0]->transport_dbg(debug), 0U);

    Device& mesh = platform.cpu.mesh();
    const std::vector<Word> words = put_words(mesh, 128);
    start_move(mesh, 128, 32);
    EXPECT_TRUE(decode_register<MoverStatus>(mesh.read(Register::kMoverStatus)).busy);
    EXPECT_EQ(
        platform.cpu.transport(0, tlm::TLM_WRITE_COMMAND, static_cast<std::uint64_t>(kMoverSeed),
                               std::span(page).first(8)),
        tlm::TLM_GENERIC_ERROR_RESPONSE);
    EXPECT_THAT(accelerator.refusal(), HasSubstr("during a move"));
    mesh.settle();
    EXPECT_EQ(decode_register<MoverStatus>(mesh.read(Register::kMoverStatus)).moves, 1U);
    EXPECT_EQ(word_at(mesh, kMoved + 127 * kWordBytes), words.back());
  });
}

TEST(LooselyTimed, TheEstimateIsNearTheCyclesOfCompiledKernels) {
  for (const char* name : {"linear_swish", "matmul_32x128x32", "softmax_32x64"}) {
    const Capture capture = recording(name);
    PlainPlatform platform(capture.machine, Timing::kFast);
    platform.play(capture);
    const auto cycles = static_cast<double>(run(capture).report.cycles());
    EXPECT_NEAR(static_cast<double>(platform.cycles), cycles, cycles / 10) << name;
  }
}

TEST(CoarseResolution, KeepsTheRateOrIsRefused) {
  const KernelScope kernel;
  const KernelScope::Active active(kernel);
  sc_core::sc_set_time_resolution(1, sc_core::SC_NS);
  EXPECT_EQ(Clock(Machine{}).until({300'000}), sc_core::sc_time(1, sc_core::SC_MS));
  EXPECT_THAT(
      [] { Clock({.clock_mhz = 1500}); },
      testing::ThrowsMessage<InputError>(HasSubstr("1 ns is too coarse for a clock of 1500")));
}

}  // namespace
}  // namespace ktsim::test
