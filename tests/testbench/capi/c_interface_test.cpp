// libktsim.so, through its C functions alone.
#include <gmock/gmock.h>

#include <future>

#include "isa/agent/registers.h"
#include "testbench/capi/ktsim.h"
#include "testbench/cosim/pins.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using Unit = std::unique_ptr<ktsim_unit, void (*)(ktsim_unit*)>;

Unit unit_at(NodeId node, const std::string& settings = "map=min") {
  ktsim_unit* unit = nullptr;
  EXPECT_EQ(ktsim_unit_create(nullptr, settings.c_str(), node.x, node.y, &unit), KTSIM_OK)
      << ktsim_message();
  return {unit, ktsim_unit_destroy};
}

struct Crossing {
  std::int64_t cycle = 0;
  bool out = false;
  Flit flit;
};

std::vector<Crossing> port_of(const Capture& capture, NodeId node) {
  std::vector<Crossing> port;
  RunOptions options;
  options.observe = [&](EventStream& events) {
    events.subscribe<FlitMoved>([&](const FlitMoved& moved) {
      for (const bool out : {false, true}) {
        const LinkEnd& end = out ? moved.link.from : moved.link.to;
        if (end.is_unit() && end.at == node) port.push_back({moved.cycle.count, out, moved.flit});
      }
    });
  };
  run(capture, options);
  std::ranges::stable_sort(port, {}, &Crossing::cycle);
  return port;
}

/// The first status that is not OK.
int play(const Unit& unit, const std::vector<Crossing>& port) {
  for (const auto& [cycle, out, flit] : port) {
    const int status =
        (out ? ktsim_unit_check : ktsim_unit_push)(unit.get(), cycle, words_of(flit).data());
    if (status != KTSIM_OK) return status;
  }
  return ktsim_unit_finish(unit.get());
}

std::uint32_t inspect(const Unit& unit, int place, int index, int element) {
  std::uint32_t value = 0;
  EXPECT_EQ(ktsim_unit_inspect(unit.get(), place, index, element, &value), KTSIM_OK)
      << ktsim_message();
  return value;
}

/// One sub-tile from two K blocks, into bank 1.
Capture small_matmul() {
  Program program;
  const Address a = program.random_entries(2);
  const Address b = program.random_entries(2);
  program.send(kCluster, {fill(Side::kA, a, 2, 1), fill(Side::kB, b, 2, 1), gemm(1, 1, 2, 1),
                          drain(program.output(1), 1)});
  return program.capture();
}

std::vector<std::uint16_t> written(const Capture& capture, std::size_t op) {
  return Replay{{},
                {std::get<WriteOp>(capture.ops[op]).bytes.begin(),
                 std::get<WriteOp>(capture.ops[op]).bytes.end()}}
      .fp16();
}

TEST(CUnit, PassesEveryUnitOfABusyMesh) {
  const Capture capture = load_capture(example("recordings/all_units_at_once"));
  for (const NodeId node : capture.machine.map.units())
    EXPECT_EQ(play(unit_at(node, " map = 3x2 ; pumped=false; errata.shuffle-not-predicated=true"),
                   port_of(capture, node)),
              KTSIM_OK)
        << ktsim_message();
}

TEST(CUnit, GivesAKernelUpAtTheStepLimit) {
  const std::vector<Crossing> port = port_of(load_capture(example("rtl/job")), kCore);
  EXPECT_EQ(play(unit_at(kCore), port), KTSIM_OK) << ktsim_message();
  EXPECT_EQ(play(unit_at(kCore, "map=min; step_limit=3"), port), KTSIM_MISMATCH);
}

TEST(CUnit, NamesTheCycleTheInstructionAndTheElementOfAWrongResult) {
  std::vector<Crossing> port = port_of(small_matmul(), kCluster);
  const auto data = std::ranges::find(port, FlitType::kWriteData,
                                      [](const Crossing& each) { return each.flit.header.type; });
  data->flit.payload.limbs[1] ^= 1;
  EXPECT_EQ(play(unit_at(kCluster), port), KTSIM_MISMATCH);
  EXPECT_THAT(ktsim_message(),
              testing::AllOf(HasSubstr("cluster (1,1) sends a wrong flit at cycle " +
                                       std::to_string(data->cycle)),
                             HasSubstr("its instruction 3: DRAIN"), HasSubstr("fp16 element 4 ")));
}

TEST(CUnit, MissesAFlitOnlyOnceItIsDue) {
  const std::vector<Crossing> port = port_of(small_matmul(), kCluster);
  const Cycles due = std::ranges::find(port, true, &Crossing::out)->cycle;
  const Unit unit = unit_at(kCluster);
  ASSERT_EQ(ktsim_unit_push(unit.get(), port[0].cycle, words_of(port[0].flit).data()), KTSIM_OK);
  EXPECT_EQ(ktsim_unit_overdue(unit.get(), due - 1), KTSIM_OK);
  EXPECT_EQ(ktsim_unit_overdue(unit.get(), due), KTSIM_MISMATCH);
  EXPECT_EQ(ktsim_unit_finish(unit.get()), KTSIM_MISMATCH);
  EXPECT_THAT(ktsim_message(), testing::AllOf(HasSubstr("never sent"), HasSubstr("MEM_RD_REQ")));
}

TEST(CUnit, RefusesAFlitThatChangesWhileTheLinkIsBusy) {
  const Unit unit = unit_at(kCore);
  const FlitWords first{1};
  const FlitWords second{2};
  const auto edge = [&](std::int64_t cycle, const FlitWords& out) {
    return ktsim_unit_clock(unit.get(), cycle, first.data(), 0, 0, out.data(), 1, 1);
  };
  EXPECT_EQ(edge(0, first), KTSIM_OK);
  EXPECT_EQ(edge(1, first), KTSIM_OK);
  EXPECT_EQ(edge(2, second), KTSIM_MISMATCH);
  EXPECT_THAT(ktsim_message(), HasSubstr("breaks the handshake at cycle 2"));
}

TEST(CDatapaths, GiveTheStateAndTheResultOfACluster) {
  const Capture capture = small_matmul();
  const Unit unit = unit_at(kCluster, "pumped=false");
  ASSERT_EQ(play(unit, port_of(capture, kCluster)), KTSIM_OK);
  const auto a = written(capture, 0);
  const auto b = written(capture, 1);
  const auto result = run(capture).fp16();
  for (int element = 0; element < 16; ++element) {
    const int row = element / 4;
    std::uint32_t sum = 0;
    for (int block = 0; block < 2; ++block) {
      std::array<std::int8_t, 32> a_integers{};
      std::array<std::int8_t, 32> b_integers{};
      const std::uint8_t a_scale = ktsim_quantise(&a[128 * block + 32 * row], a_integers.data());
      const std::uint8_t b_scale =
          ktsim_quantise(&b[128 * block + 32 * (element % 4)], b_integers.data());
      sum = ktsim_add_accumulators(
          sum, ktsim_accumulate(0, a_integers.data(), a_scale, b_integers.data(), b_scale, 40));
      EXPECT_EQ(inspect(unit, KTSIM_ENTRY_A, 256 + block, 128 + row), a_scale);
      EXPECT_EQ(inspect(unit, KTSIM_ENTRY_B, 256 + block, 32 * (element % 4) + 5),
                b_integers[5] & 0x7F);
    }
    EXPECT_EQ(inspect(unit, KTSIM_ACCUMULATOR, 0, element), sum);
    EXPECT_EQ(ktsim_drain(sum), result[element]);
  }
}

TEST(CDatapaths, GiveTheStateOfAVectorCore) {
  Program program;
  program.describe_memory(kCore, 0, program.random_fp16(8), 8).describe_l1(kCore, 1, 8);
  program.launch(kCore, Kernel{vfill(0), kVbar, vld(0, 1), alu(VectorOp::kExp2, 1, 0),
                               alu(VectorOp::kLog2, 2, 1), alu(VectorOp::kInv, 3, 0),
                               alu(VectorOp::kRsqrt, 4, 1), alu(VectorOp::kFma, 5, 0, 1, 3),
                               alu(VectorOp::kCmpLt, 0, 0, 3)}
                            .set_scalar(2, 0x123456)
                            .add(kVhalt));
  const Capture capture = program.capture();
  const Unit unit = unit_at(kCore);
  ASSERT_EQ(play(unit, port_of(capture, kCore)), KTSIM_OK) << ktsim_message();
  const auto input = written(capture, 0);
  EXPECT_EQ(inspect(unit, KTSIM_SCALAR, 2, 0), 0x123456);
  for (int at = 0; at < 128; ++at) {
    const std::uint32_t x = ktsim_from_fp16(input[at]);
    EXPECT_EQ(inspect(unit, KTSIM_L1_WORD, at / 16, at % 16), ktsim_to_fp16(x));
    EXPECT_EQ(ktsim_from_fp32(ktsim_to_fp32(x)), x);
    const std::uint32_t power = ktsim_exp2(x);
    const std::array registers{x,
                               power,
                               ktsim_log2(power),
                               ktsim_inv(x),
                               ktsim_rsqrt(power),
                               ktsim_fma(x, power, ktsim_inv(x))};
    for (int index = 0; index < std::ssize(registers); ++index)
      EXPECT_EQ(inspect(unit, KTSIM_VECTOR, index, at), registers[index]) << index;
    std::uint32_t less = 0;
    ASSERT_EQ(ktsim_alu(unit.get(), 11, x, ktsim_inv(x), 0, &less), KTSIM_OK);
    EXPECT_EQ(inspect(unit, KTSIM_PREDICATE, 0, at), less != 0);
  }
}

TEST(CDatapaths, FollowAUnitsErratumSwitches) {
  const std::uint32_t minus_200 = ktsim_from_fp16(0xDA40);
  std::uint32_t wrapped = 0;
  std::uint32_t fixed = 1;
  ktsim_alu(nullptr, 14, minus_200, 0, 0, &wrapped);
  ktsim_alu(unit_at(kCore, "map=min;errata.exp2-wraps=false").get(), 14, minus_200, 0, 0, &fixed);
  EXPECT_NE(wrapped, 0);
  EXPECT_EQ(fixed, 0);
}

TEST(CInterface, TurnsBadInputIntoAStatusAndAMessage) {
  const auto refusal = [](int status) {
    return status == KTSIM_BAD_INPUT ? ktsim_message() : "none";
  };
  ktsim_unit* none = nullptr;
  EXPECT_THAT(refusal(ktsim_unit_create("min", "", 2, 2, &none)), HasSubstr("no unit at (2,2)"));
  EXPECT_THAT(refusal(ktsim_unit_create("min", "", 17, 0, &none)), HasSubstr("(17,0) is no node"));
  EXPECT_THAT(refusal(ktsim_unit_create("min", "pumped", 1, 1, &none)), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(refusal(ktsim_unit_create("no such", "", 1, 1, &none)), HasSubstr("no such"));
  EXPECT_THAT(refusal(ktsim_unit_create("min", "step_limit=0", 1, 1, &none)), HasSubstr("1 up"));
  EXPECT_EQ(none, nullptr);
  EXPECT_THAT(refusal(ktsim_unit_finish(nullptr)), HasSubstr("`unit` is null"));

  const Unit unit = unit_at(kCore);
  const FlitWords flit{};
  std::uint32_t value = 0;
  EXPECT_EQ(ktsim_unit_push(unit.get(), 5, flit.data()), KTSIM_OK);
  EXPECT_THAT(refusal(ktsim_unit_push(unit.get(), 4, flit.data())), HasSubstr("cycle 4"));
  EXPECT_THAT(refusal(ktsim_unit_inspect(unit.get(), KTSIM_VECTOR, 16, 0, &value)),
              HasSubstr("0..15"));
  EXPECT_THAT(refusal(ktsim_unit_inspect(unit.get(), KTSIM_ENTRY_A, 0, 0, &value)),
              HasSubstr("cluster"));
  EXPECT_THAT(refusal(ktsim_unit_inspect(unit.get(), 7, 0, 0, &value)), HasSubstr("places"));
  EXPECT_THAT(refusal(ktsim_alu(nullptr, 18, 0, 0, 0, &value)), HasSubstr("no ALU opcode"));

  ktsim_machine* machine = nullptr;
  EXPECT_THAT(refusal(ktsim_machine_create("", "", 2, &machine)), HasSubstr("mode"));
  ASSERT_EQ(ktsim_machine_create("", "", KTSIM_FAST, &machine), KTSIM_OK);
  EXPECT_THAT(refusal(ktsim_machine_write64(machine, 0x44, 0)), HasSubstr("0x44"));
  EXPECT_THAT(refusal(ktsim_machine_read_block(machine, kAddressSpace - 1, &value, 4)),
              HasSubstr("40-bit"));
  ktsim_machine_destroy(machine);
}

TEST(CUnit, SurvivesAnyFlits) {
  gen::Random random(7);
  for (int trial = 0; trial < 40; ++trial) {
    const Unit unit = unit_at(trial % 2 == 0 ? kCore : kCluster, "map=min; step_limit=5000");
    for (int cycle = 0; cycle < 40; ++cycle) {
      FlitWords flit{};
      for (std::uint32_t& word : flit) word = static_cast<std::uint32_t>(random.bits());
      ASSERT_EQ(ktsim_unit_push(unit.get(), cycle, flit.data()), KTSIM_OK) << ktsim_message();
      ASSERT_EQ(ktsim_unit_check(unit.get(), cycle, flit.data()), KTSIM_MISMATCH)
          << ktsim_message();
    }
  }
}

TEST(CMachine, ItsReportHasTheNamesThatItWasGiven) {
  ktsim_machine* machine = nullptr;
  ASSERT_EQ(ktsim_machine_create("min", nullptr, KTSIM_TIMED, &machine), KTSIM_OK);
  EXPECT_EQ(ktsim_machine_end_region(machine), KTSIM_BAD_INPUT);
  EXPECT_EQ(ktsim_machine_name_tensor(machine, "x", kAddressSpace, 1), KTSIM_BAD_INPUT);
  ktsim_machine_begin_region(machine, "layer 3");
  ktsim_machine_name_kernel(machine, "seed", "main.c:12");
  ktsim_machine_write64(machine, static_cast<std::uint32_t>(Register::kProgCred), 1);
  ktsim_machine_end_region(machine);
  const Sandbox sandbox;
  ASSERT_EQ(ktsim_machine_save_report(machine, sandbox.path("r.json").c_str()), KTSIM_OK);
  for (const char* name :
       {R"("name": "layer 3")", R"("kernel": "seed")", R"("caller": "main.c:12")"})
    EXPECT_THAT(sandbox.read("r.json"), HasSubstr(name));
  ktsim_machine_destroy(machine);
}

TEST(CMachine, IsSavedRestoredAndChangesItsMode) {
  const Sandbox sandbox;
  const std::string file = sandbox.path("c").string();
  const auto credit = static_cast<std::uint32_t>(Register::kProgCred);
  std::array<ktsim_machine*, 3> machines{};
  auto& [first, second, other] = machines;
  ktsim_machine_create("min", nullptr, KTSIM_FAST, &first);
  ktsim_machine_create("min", nullptr, KTSIM_FAST, &second);
  ktsim_machine_create("2x2", nullptr, KTSIM_FAST, &other);
  Word word{{1, 2, 3, 4}};
  ktsim_machine_write_block(first, 64, &word, sizeof word);
  ktsim_machine_write64(first, credit, 7);
  ASSERT_EQ(ktsim_machine_save(first, file.c_str()), KTSIM_OK);
  EXPECT_EQ(ktsim_machine_restore(first, file.c_str()), KTSIM_BAD_INPUT);
  EXPECT_EQ(ktsim_machine_restore(other, file.c_str()), KTSIM_BAD_INPUT);
  ASSERT_EQ(ktsim_machine_restore(second, file.c_str()), KTSIM_OK);
  ASSERT_EQ(ktsim_machine_set_mode(second, KTSIM_TIMED), KTSIM_OK);

  std::uint64_t value = 0;
  ktsim_machine_read64(second, credit, &value);
  EXPECT_EQ(value, 7U);
  ktsim_machine_write64(second, credit, 8);
  word = {};
  ktsim_machine_read_block(second, 64, &word, sizeof word);
  EXPECT_EQ(word, (Word{{1, 2, 3, 4}}));
  std::int64_t cycles = 0;
  ktsim_machine_cycles(second, &cycles);
  EXPECT_EQ(cycles, Machine().host_access_cycles);
  std::ranges::for_each(machines, ktsim_machine_destroy);
}

/// Runs `small_matmul` as a driver does. Returns its result, and its cycles.
std::pair<Bytes, std::int64_t> drive(const Capture& capture, int mode) {
  ktsim_machine* machine = nullptr;
  EXPECT_EQ(ktsim_machine_create("min", nullptr, mode, &machine), KTSIM_OK);
  const auto write = [&](Register offset, std::uint64_t value) {
    ktsim_machine_write64(machine, static_cast<std::uint32_t>(offset), value);
  };
  const auto read = [&](Register offset) {
    std::uint64_t value = 0;
    ktsim_machine_read64(machine, static_cast<std::uint32_t>(offset), &value);
    return value;
  };
  for (const std::size_t op : {0, 1}) {
    const auto& load = std::get<WriteOp>(capture.ops[op]);
    ktsim_machine_write_block(machine, load.address.value, load.bytes.data(), load.bytes.size());
  }
  for (int slot = 0; const Artifact::Slot& flit : std::get<Artifact>(capture.ops[2]).slots) {
    for (int part = 0; part < 4; ++part)
      write(staging_register(slot) + part, flit.payload.limbs[part]);
    write(staging_register(slot) + 4, slot == 3 ? 0x5008 : 0x5000);
    ++slot;
  }
  write(Register::kProgCred, 512);
  read(Register::kProgStat);
  write(Register::kProgDst, kCluster.packed());
  write(Register::kProgBase, 0);
  write(Register::kProgLen, 4);
  write(Register::kProgKick, 1);
  for (int polls = 0; polls < 1000; ++polls) {
    if (decode_register<NodeStatus>(read(node_status_register(kCluster))).count == 4) break;
  }
  std::pair<Bytes, std::int64_t> result{Bytes(kWordBytes), 0};
  ktsim_machine_read_block(machine, std::get<ReadOp>(capture.ops[3]).address.value,
                           result.first.data(), kWordBytes);
  ktsim_machine_cycles(machine, &result.second);
  ktsim_machine_destroy(machine);
  return result;
}

TEST(CMachine, GivesItsVerdictAndFailsTheReadOfASpoiltResult) {
  for (const auto& [settings, status, wanted] :
       {std::tuple{"", KTSIM_WRONG, KTSIM_VERDICT_WRONG},
        {"allow=unwritten-read", KTSIM_OK, KTSIM_VERDICT_SOUND},
        {"check=false", KTSIM_OK, KTSIM_VERDICT_UNCHECKED}}) {
    ktsim_machine* machine = nullptr;
    ASSERT_EQ(ktsim_machine_create("min", settings, KTSIM_FAST, &machine), KTSIM_OK);
    ktsim_machine_write64(machine, static_cast<std::uint32_t>(Register::kProgCred), 512);
    Word word;
    EXPECT_EQ(ktsim_machine_read_block(machine, 0, &word, sizeof word), status) << settings;
    int verdict = -1;
    EXPECT_EQ(ktsim_machine_verdict(machine, &verdict), KTSIM_OK);
    EXPECT_EQ(verdict, wanted);
    ktsim_machine_destroy(machine);
  }
}

TEST(CMachine, GivesAReplaysBytesAndCyclesOnSeveralThreadsAtOnce) {
  Capture capture = small_matmul();
  capture.machine.pumped = true;
  const Replay replay = run(capture);
  EXPECT_EQ(drive(capture, KTSIM_FAST), std::pair(replay.bytes, std::int64_t{-1}));
  std::array<std::future<std::pair<Bytes, std::int64_t>>, 8> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, drive, capture, KTSIM_TIMED);
  for (auto& thread : threads)
    EXPECT_EQ(thread.get(), std::pair(replay.bytes, replay.report.cycles()));
}

TEST(CInterface, IsPlainC) {
  const CommandResult result = Sandbox().shell(
      "${CXX:-c++} -x c -std=c99 -pedantic-errors -Wall -Werror -fsyntax-only '" KTSIM_SOURCE_DIR
      "/testbench/capi/ktsim.h'");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(ktsim_abi_version(), KTSIM_ABI_VERSION);
}

// A simulator that is built without the sanitizers cannot load a library that has them.
#ifndef KTSIM_SANITIZE
TEST(DpiPackage, ItsHeaderAndTheCHeaderCompileInOneFile) {
  const Sandbox sandbox;
  sandbox.write("both.cpp",
                "#include \"Vktsim_scoreboard__Dpi.h\"\n#include \"ktsim.h\"\n"
                "static_assert(sizeof &ktsim_dpi_unit_retire == sizeof &ktsim_unit_retire);\n");
  const CommandResult result = sandbox.shell(
      std::string(kInSource) +
      R"(verilator --cc --dpi-hdr-only --Mdir . --prefix Vktsim_scoreboard "$source"/testbench/rtl/ktsim_pkg.sv "$source"/testbench/rtl/ktsim_scoreboard.sv && )"
      R"(c++ -fsyntax-only -I"$source/testbench/capi" -I"$(verilator --getenv VERILATOR_ROOT)/include/vltstd" both.cpp)");
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST(DpiExample, PassesTheSmallCoreAndCatchesEachPlantedBug) {
  const Sandbox sandbox;
  const CommandResult build =
      sandbox.shell("'" KTSIM_SOURCE_DIR "/examples/dpi/build.sh' . \"$(dirname \"$ktsim\")\"");
  ASSERT_EQ(build.status, 0) << build.err;
  const CommandResult clean = sandbox.shell("timeout 100 ./Vbenches");
  EXPECT_EQ(clean.status, 0);
  EXPECT_THAT(clean.out, testing::AllOf(HasSubstr("port: 55 flits are right"),
                                        HasSubstr("lane: 20000 trials are right"),
                                        HasSubstr("machine: 128 results are right")));
  for (const auto& [bug, message] : {std::pair{"rounding", "makes a wrong write"},
                                     {"rounding +no_retirement", "fp16 element"},
                                     {"drop", "should be 0x4 (MEM_WR_DATA)"},
                                     {"handshake", "breaks the handshake"}}) {
    const CommandResult result =
        sandbox.shell(std::string("ulimit -c 0; timeout 100 ./Vbenches +bug=") + bug);
    EXPECT_NE(result.status, 0) << bug;
    EXPECT_THAT(result.out, HasSubstr(message));
  }
}
#endif

}  // namespace
}  // namespace ktsim::test
