// A run that reuses rounds gives the same bytes and the same report as one that simulates them all.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "isa/agent/address_map.h"
#include "isa/flit/payloads.h"
#include "testbench/engine/card.h"
#include "testbench/gen/generate.h"
#include "testbench/input/machine_file.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/same_bytes.h"

namespace ktsim::test {
namespace {

std::string without_count_of_reuse(Report report) {
  report.reused_rounds = 0;
  for (Report& mesh : report.other_meshes) mesh.reused_rounds = 0;
  return to_json_text(report);
}

/// Returns the count of reused rounds.
std::int64_t expect_same_both_ways(const Capture& capture) {
  const Replay simulated = run(capture, {.reuse_rounds = false});
  const Replay reusing = run(capture);
  EXPECT_EQ(simulated.report.reused_rounds, 0);
  EXPECT_TRUE(same_bytes(reusing.bytes, simulated.bytes));
  const std::string wanted = without_count_of_reuse(simulated.report);
  if (const std::string got = without_count_of_reuse(reusing.report); got != wanted)
    ADD_FAILURE() << nlohmann::json::diff(nlohmann::json::parse(wanted),
                                          nlohmann::json::parse(got));
  return reusing.report.reused_rounds;
}

/// Moves each address of memory that the round's instructions name.
void move_addresses(Artifact& round, const MeshMap& map,
                    const std::function<Address(Address)>& moved) {
  for (const Step& step : round.steps) {
    const auto* kick = std::get_if<Kick>(&step);
    for (int slot = 0; kick != nullptr && slot < kick->count; ++slot) {
      Word& payload = round.slots.at(static_cast<std::size_t>(kick->base) + slot).payload;
      if (map.kind(kick->node) == NodeKind::kCluster) {
        auto instruction = decode<ClusterInstruction>(payload);
        if (!instruction.dnode) instruction.addr = moved(instruction.addr);
        payload = encode(instruction);
      } else if (auto command = decode<VectorCommand>(payload);
                 command.op == CommandOp::kDesc && command.fld == 0 && command.value >> 31 == 1) {
        command.value = moved({command.value}).value;
        payload = encode(command);
      }
    }
  }
}

/// Appends the operations again, on other memory and with a few bits of the data changed. With
/// `strays`, some instructions move by another distance, and so meet data that is not theirs.
void repeat_elsewhere(Capture& capture, const std::vector<Op>& ops, std::uint64_t distance,
                      gen::Random& random, bool strays) {
  for (Op op : ops) {
    if (const auto* write = std::get_if<WriteOp>(&op)) {
      Bytes bytes(write->bytes.begin(), write->bytes.end());
      for (std::byte& byte : bytes)
        byte ^= random.one_in(64) ? std::byte(random.bits()) : std::byte{};
      capture.add_write(write->address + distance, std::move(bytes));
      continue;
    }
    if (auto* read = std::get_if<ReadOp>(&op)) read->address = read->address + distance;
    if (auto* round = std::get_if<Artifact>(&op)) {
      move_addresses(*round, capture.machine.map, [&](Address address) {
        return address + distance + (strays && random.one_in(8) ? 64 * random.below(32) : 0);
      });
    }
    capture.ops.push_back(op);
  }
}

Capture repeated(Capture capture, std::uint64_t seed) {
  gen::Random random(seed);
  const std::vector<Op> once = capture.ops;
  repeat_elsewhere(capture, once, 0x100'0000, random, false);
  repeat_elsewhere(capture, once, 0x200'0000 + kWordBytes * (seed % 4), random, seed % 3 == 0);
  return capture;
}

struct KeyedMachine {
  const char* name;
  const char* machine;
  std::vector<std::pair<const char*, const char*>> keys{};

  friend std::ostream& operator<<(std::ostream& stream, const KeyedMachine& variant) {
    return stream << variant.name;
  }
};

class RoundReuseOn : public testing::TestWithParam<KeyedMachine> {};

TEST_P(RoundReuseOn, RandomProgramsChangesNothing) {
  gen::Options options{
      .machine = load_machine(GetParam().machine), .rounds = 2, .length = 12, .passes = 5};
  for (const auto& [key, value] : GetParam().keys) set_key(options.machine, key, value);
  std::int64_t reused = 0;
  for (options.seed = 0; options.seed < seeds_of(30); ++options.seed) {
    SCOPED_TRACE(testing::Message() << "seed " << options.seed);
    options.units = static_cast<gen::Units>(options.seed / 2 % 3);
    options.plain = options.seed % 2 == 0;
    options.reckless = options.seed % 5 == 4;
    reused += expect_same_both_ways(repeated(gen::generate(options).capture, options.seed));
  }
  EXPECT_GT(reused, static_cast<std::int64_t>(seeds_of(30)));
}

INSTANTIATE_TEST_SUITE_P(Machines, RoundReuseOn,
                         testing::Values(KeyedMachine{"min", "min"},
                                         KeyedMachine{"shared_ports", "2x2", {{"pumped", "false"}}},
                                         KeyedMachine{"what_ifs",
                                                      "min",
                                                      {{"outstanding_reads", "4"},
                                                       {"vector_burst_words", "4"},
                                                       {"dram_bytes_per_cycle", "128"},
                                                       {"l1_interlock", "true"}}},
                                         KeyedMachine{"clocks",
                                                      "min",
                                                      {{"unit_crossings", "true"},
                                                       {"agent_crossings", "true"},
                                                       {"unit_l2", "true"},
                                                       {"cluster_clock_mhz", "200"},
                                                       {"vector_clock_mhz", "400"},
                                                       {"agent_clock_mhz", "250"}}}),
                         [](const auto& test) { return std::string(test.param.name); });

TEST(RoundReuse, SparesMostOfACompiledModel) {
  EXPECT_GT(expect_same_both_ways(load_capture(example("transformer_block"))), 60);
}

/// Three rounds of the same work for each kind of unit, on one mesh of a machine.
Capture thrice(const Machine& machine,
               const Kernel& kernel = {vfill(0), kVbar, vld(0, 2), vst(0, 2, 8), vdrain(1, 8),
                                       kVhalt}) {
  Program program(machine, 1);
  const NodeId cluster = machine.map.units(NodeKind::kCluster).front();
  const NodeId core = machine.map.units(NodeKind::kVectorCore).front();
  for (int round = 0; round < 3; ++round) {
    program.send(cluster, {fill(Side::kA, program.random_entries(4), 4),
                           fill(Side::kB, program.random_entries(4), 4), gemm(2, 2, 2),
                           drain(program.output(4), 4)});
    program.await(cluster)
        .describe_memory(core, 0, program.random_fp16(8), 8)
        .describe_memory(core, 1, program.output(8), 8)
        .describe_l1(core, 2, 8);
    program.launch(core, kernel).end_round();
  }
  return program.capture();
}

TEST(RoundReuse, LeavesTheRegistersAndCountersThatADriverCanRead) {
  const Capture capture = thrice(load_machine("v6.7"));
  const auto registers_after = [&](bool reuses) {
    Card card(capture.machine, {.run = {.reuse_rounds = reuses}});
    const auto read = [&](Register offset) {
      return card.read_register(static_cast<std::uint64_t>(offset));
    };
    const auto write = [&](Register offset, std::uint64_t value) {
      card.write_register(static_cast<std::uint64_t>(offset), value);
    };
    card.run(capture);
    EXPECT_EQ(card.report().reused_rounds, reuses ? 2 : 0);
    std::vector values{read(Register::kProgStat), read(Register::kSigDone),
                       read(Register::kMoverStatus)};
    for (const NodeId node : capture.machine.map.units()) {
      values.push_back(read(node_status_register(node)));
      for (int index = 0; index < 4; ++index) {
        for (int part = 0; const std::uint64_t limb : encode(Control{0, index}).limbs)
          write(Register::kTxFlit + part++, limb);
        write(Register::kTxFlit + 4,
              Header{node, capture.machine.map.agent(), FlitType::kControl}.packed());
        write(Register::kTxKick, 1);
        for (int part = 0; part < 4; ++part) values.push_back(read(Register::kRxFlit + part));
        write(Register::kRxPop, 1);
      }
    }
    return values;
  };
  EXPECT_EQ(registers_after(true), registers_after(false));
}

TEST(RoundReuse, SimulatesARoundWithARace) {
  const Kernel no_barrier{vfill(0), vld(0, 2), vst(0, 2, 8), vdrain(1, 8), kVhalt};
  EXPECT_EQ(expect_same_both_ways(thrice(Machine(), no_barrier)), 0);
}

TEST(RoundReuse, SimulatesAKernelWhoseCourseDependsOnData) {
  const Kernel sized_by_data{vfill(0),
                             kVbar,
                             vld(0, 2),
                             alu(VectorOp::kSub, 1, 0, 0, 0),
                             {.op = VectorOp::kBcast, .vd = 1, .va = 1},
                             {.op = VectorOp::kLoop, .va = 1, .vb = 1},
                             vst(0, 2, 8),
                             vdrain(1, 8),
                             kVhalt};
  const Capture capture = thrice(Machine(), sized_by_data);
  ASSERT_EQ(run(capture).report.outcome(), Outcome::kOk);
  EXPECT_EQ(expect_same_both_ways(capture), 0);
}

TEST(RoundReuse, SimulatesAllForAnObserverOfFlitsOrWithoutTheChecks) {
  const Capture capture = thrice(Machine());
  const auto rounds = [](EventStream& events) { events.subscribe<RoundBegan>([](const auto&) {}); };
  const auto flits = [](EventStream& events) { events.subscribe<FlitMoved>([](const auto&) {}); };
  EXPECT_EQ(run(capture, {.observe = rounds}).report.reused_rounds, 2);
  EXPECT_EQ(run(capture, {.observe = flits}).report.reused_rounds, 0);
  EXPECT_EQ(run(capture, {.hazards = {.check = false}}).report.reused_rounds, 0);
}

}  // namespace
}  // namespace ktsim::test
