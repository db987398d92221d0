// The mover, the staging store and the interlink, driven as a driver would, in both modes.
#include <gmock/gmock.h>

#include <numeric>

#include "isa/agent/address_map.h"
#include "isa/agent/interlink.h"
#include "isa/agent/mover_registers.h"
#include "isa/agent/philox.h"
#include "isa/base/error.h"
#include "testbench/engine/card.h"
#include "tests/support/program.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using enum Register;
using Numbers = std::vector<std::uint64_t>;

constexpr Address kSource{0x1'0000};
constexpr Address kTarget{0x8'0000};
constexpr int kStep = kWordBytes;
constexpr std::uint64_t kFp16Ones = 0x3C00'3C00'3C00'3C00;
/// MXFP7 holds 1 as 513/512, so 32 products of ones make 32.125.
constexpr std::uint64_t kProduct = 0x5004'5004'5004'5004;
constexpr std::uint64_t kTwoProducts = 0x5404'5404'5404'5404;

/// From Random123's known-answer tests.
constexpr PhiloxBlock kPhiloxOfZero{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8};
static_assert(philox({}, 0) == kPhiloxOfZero);
static_assert(philox({~0U, ~0U, ~0U, ~0U}, ~0ULL) ==
              PhiloxBlock{0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD});
static_assert(philox({0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344}, 0x299F31D0'A4093822) ==
              PhiloxBlock{0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1});

Address in_mesh(int mesh, Address address) { return dram_base(mesh) + address.value; }

Numbers counting(int count, std::uint64_t first = 1) {
  Numbers numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

class CardParts : public testing::TestWithParam<Timing> {
 protected:
  void SetUp() override { make({}); }

  void make(Machine machine, RunOptions options = {}) {
    machine.map = Program().machine().map;
    options.timing = GetParam();
    card_.emplace(machine, CardOptions{options});
  }
  [[nodiscard]] bool timed() const { return GetParam() == Timing::kTimed; }

  std::uint64_t get(Register offset, int mesh = 0) {
    return card_->read_register(static_cast<std::uint64_t>(offset), mesh);
  }
  void set(Register offset, std::uint64_t value, int mesh = 0) {
    card_->write_register(static_cast<std::uint64_t>(offset), value, mesh);
  }
  template <class Record>
  void put(Register offset, const Record& record) {
    set(offset, encode(record).limbs[0], mover_mesh_);
  }

  /// A word for each number, which fills all its limbs.
  void store(Address to, const Numbers& numbers) {
    std::vector<Word> words;
    for (const std::uint64_t each : numbers) words.push_back({{each, each, each, each}});
    card_->write_memory(to.value, std::as_bytes(std::span(words)));
  }
  Numbers load(Address from, int count) {
    std::vector<Word> words(static_cast<std::size_t>(count));
    card_->read_memory(from.value, std::as_writable_bytes(std::span(words)));
    Numbers numbers;
    for (const Word& word : words) {
      EXPECT_THAT(word.limbs, Each(word.limbs[0]));
      numbers.push_back(word.limbs[0]);
    }
    return numbers;
  }

  struct Loop {
    int count;
    int stride = kStep;
    MoverAxisStep axis{};
  };
  void walk(bool destination, Address base, const std::vector<Loop>& loops) {
    put(kMoverWalker, MoverWalker{destination, base, loops.size()});
    for (std::size_t index = 0; const Loop& loop : loops) {
      put(kMoverDimension, MoverDimension{destination, index++, loop.count, loop.stride});
      put(kMoverAxisStep, loop.axis);
    }
  }
  MoverStatus move(MoverControl control = {}) {
    control.go = true;
    put(kMoverControl, control);
    MoverStatus status{.busy = true};
    while (status.busy) status = decode_register<MoverStatus>(get(kMoverStatus, mover_mesh_));
    return status;
  }
  MoverStatus copy(Address from, Address to, int words, MoverControl control = {}) {
    walk(false, from, {{words}});
    walk(true, to, {{words}});
    return move(control);
  }

  void run_on(int mesh, const Program& program) {
    Capture capture = program.capture();
    for (Op& op : capture.ops) {
      if (auto* round = std::get_if<Artifact>(&op)) round->mesh = mesh;
    }
    card_->run(capture);
  }
  /// Leaves `kProduct` in the tile's first `sub_tiles`.
  Program ones_times_ones(int mesh, int sub_tiles) {
    const Address ones = in_mesh(mesh, kSource);
    store(ones, Numbers(static_cast<std::size_t>(sub_tiles * kFp16EntryWords), kFp16Ones));
    Program program;
    program.send(kCluster,
                 {fill(Side::kA, ones, sub_tiles), fill(Side::kB, ones, 1), gemm(sub_tiles, 1, 1)});
    return program;
  }
  /// The vector core takes `words` through its L1.
  static Program through_core(Address from, Address to, int words) {
    Program program;
    program.describe_memory(kCore, 0, from, words).describe_memory(kCore, 1, to, words);
    program.launch(kCore, {vfill(0), kVbar, vdrain(1), kVhalt});
    return program;
  }
  /// Returns the staging slot in which its RUN is left.
  std::size_t run_and_find_run(int mesh, const Program& program) {
    run_on(mesh, program);
    std::size_t slot = 0;
    const Capture capture = program.capture();
    for (const Op& op : capture.ops) {
      if (const auto* round = std::get_if<Artifact>(&op)) slot = round->slots.size() - 1;
    }
    return slot;
  }
  /// Within the round that is open.
  void kick_core(int mesh, std::size_t slot) {
    set(kProgCred, 512, mesh);
    set(kProgDst, kCore.packed(), mesh);
    set(kProgBase, slot, mesh);
    set(kProgLen, 1, mesh);
    set(kProgKick, 1, mesh);
  }
  /// Runs a kernel that reads ten words, which `rerun_core` runs again and awaits.
  void prepare_core(int mesh, Address from) {
    run_slot_ = run_and_find_run(mesh, through_core(from, in_mesh(mesh, {0x20'0000}), 10));
  }
  void rerun_core(int mesh) {
    set(kProgCred, 512, mesh);
    const std::uint64_t before = get(node_status_register(kCore), mesh);
    kick_core(mesh, run_slot_);
    while (get(node_status_register(kCore), mesh) == before) continue;
  }
  /// The ids of all findings in all meshes, but for those that only cost cycles.
  std::vector<std::string> findings() {
    Report report = card_->report();
    std::vector<std::string> ids;
    for (const Finding& finding : report.hazards) {
      if (finding.hazard_class != HazardClass::kPerformance)
        ids.emplace_back(entry_of(finding.hazard).id);
    }
    return ids;
  }

  std::optional<Card> card_;
  int mover_mesh_ = 0;
  std::size_t run_slot_ = 0;
};

using MoverTest = CardParts;
using StagingTest = CardParts;
using InterlinkTest = CardParts;

TEST_P(MoverTest, MoreOutstandingReadsSpeedUpAStridedMove) {
  const auto cycles = [&](int reads) {
    make({.dram_read_latency = 200, .outstanding_reads = reads});
    store(kSource, counting(64));
    walk(false, kSource, {{2}, {32, 2 * kStep}});
    walk(true, kTarget, {{2}, {32, 2 * kStep}});
    const Cycles before = card_->cycles();
    move();
    const Cycles taken = card_->cycles() - before;
    EXPECT_EQ(load(kTarget, 64), counting(64));
    return taken;
  };
  const Cycles one = cycles(1);
  EXPECT_LE(cycles(8), timed() ? one / 2 : one);
}

TEST_P(MoverTest, CopiesAcrossPagesWithEveryBurstSetting) {
  store(kSource + 96, counting(700));
  std::uint32_t moves = 0;
  for (const bool merge : {false, true}) {
    for (const int cap : {0, 1, 4}) {
      const Address to = kTarget + (moves * 0x1'0000 + 32);
      const MoverStatus status =
          copy(kSource + 96, to, 700, {.merge_writes = merge, .burst_cap = cap});
      EXPECT_EQ(status.moves, ++moves);
      EXPECT_EQ(load(to, 700), counting(700));
      EXPECT_THAT(load(to + 700 * kWordBytes, 1), ElementsAre(0));
    }
  }
  EXPECT_THAT(uncalibrated_parts(card_->report()), testing::IsEmpty());
}

TEST_P(MoverTest, AFillOfOneBurstIsDoneEarlyAndTakesTheNextValue) {
  for (const bool has_erratum : {true, false}) {
    make({.errata = {.fill_done_early = has_erratum}});
    set(kMoverFillValue, 0x11);
    walk(true, kTarget, {{60}});
    move({.mode = MoverMode::kFill, .width = 0, .merge_writes = true});
    set(kMoverFillValue, 0x22);
    const Numbers words = load(kTarget, 60);
    const bool spoilt = has_erratum && timed();
    EXPECT_EQ(words.front(), 0x1111'1111'1111'1111U);
    EXPECT_EQ(words.back() != words.front(), spoilt);
    EXPECT_EQ(card_->report().verdict(), spoilt ? Verdict::kWrong : Verdict::kSound);
    EXPECT_EQ(findings(), std::vector<std::string>(spoilt ? 1 : 0, "fill-done-early"));
  }
}

TEST_P(MoverTest, AUnitThatDoesNotWaitForAMoveRacesWithIt) {
  for (const bool waits : {false, true}) {
    make({});
    store(kSource, counting(200));
    store(kTarget, counting(200, 1000));
    prepare_core(0, kTarget + 190 * kWordBytes);
    walk(false, kSource, {{200}});
    walk(true, kTarget, {{200}});
    waits ? static_cast<void>(move()) : put(kMoverControl, MoverControl{.go = true});
    rerun_core(0);
    EXPECT_EQ(findings(), std::vector<std::string>(waits ? 0 : 1, "read-overtakes-write"));
    if (waits) continue;
    EXPECT_THAT(card_->report().hazards[0].message, HasSubstr("the mover"));
  }
}

TEST_P(InterlinkTest, AFarMoversWordsNeedADoorbellBehindThem) {
  for (const bool rings : {false, true}) {
    make({.meshes = 2});
    store(kSource, counting(10));
    store(in_mesh(1, kTarget), counting(10, 1000));
    prepare_core(1, in_mesh(1, kTarget));
    copy(kSource, in_mesh(1, kTarget), 10);
    if (rings) set(kInterlinkRing, 1);
    while (rings && get(kDoorbells, 1) == 0) continue;
    rerun_core(1);
    // The core's fill is slow enough for the words to land, so a timed run shows only a margin.
    const bool races = !rings && !timed();
    EXPECT_EQ(findings(), std::vector<std::string>(races ? 1 : 0, "read-overtakes-write"));
    EXPECT_EQ(card_->report().other_meshes[0].margins.empty(), rings || !timed());
  }
}

TEST_P(InterlinkTest, ABurstFromAnotherMeshRacesWithAKernelThatDoesNotAwaitIt) {
  for (const bool awaits : {false, true}) {
    make({.meshes = 2});
    store(kSource, counting(10));
    const Address far{std::uint64_t{kCore.packed()} << 26 | 1U << 24 | kAgent.packed() << 16U};
    VectorInstruction send = vdrain(1);
    send.node = send.ack = true;
    send.dst = kAgent;
    const std::size_t sender =
        run_and_find_run(0, Program()
                                .describe_memory(kCore, 0, kSource, 10)
                                .describe_memory(kCore, 1, far, 10)
                                .launch(kCore, {vfill(0), kVbar, send, kVhalt}));
    const std::size_t reader =
        run_and_find_run(1, Program()
                                .describe_memory(kCore, 0, in_mesh(1, kTarget), 10)
                                .launch(kCore, {vdrain(0), kVhalt}));

    const std::uint64_t before = get(node_status_register(kCore), 1);
    kick_core(0, sender);
    while (awaits && get(node_status_register(kCore), 1) == before) continue;
    kick_core(1, reader);
    const std::vector<std::string> found = findings();
    EXPECT_EQ(std::ranges::count(found, "peer-write-over-live-l1"), awaits ? 0 : 1);
  }
}

TEST_P(InterlinkTest, WhatNothingWroteIsFollowedThroughTheMoverIntoAnotherMesh) {
  make({.meshes = 2});
  copy(kSource, in_mesh(1, kTarget), 4);
  EXPECT_EQ(card_->report().verdict(), Verdict::kSound);
  load(in_mesh(1, kTarget), 4);
  EXPECT_EQ(card_->report().verdict(), Verdict::kWrong);
  EXPECT_THAT(findings(), ElementsAre("unwritten-read"));
}

TEST_P(InterlinkTest, TheCardsWiringLosesFourOfTheTwelveDoorbells) {
  for (int from = 0; from < 4; ++from) {
    for (int to = 0; to < 4; ++to) {
      if (from == to) continue;
      make({.meshes = 4, .mesh_order = {0, 1, 2, 3}});
      set(kInterlinkRing, static_cast<std::uint64_t>(to), from);
      card_->settle();
      const bool is_lost = to == 3 || (from == 3 && to == 2);
      EXPECT_EQ(get(kDoorbells + from, to), is_lost ? 0U : 1U) << from << " to " << to;
      EXPECT_EQ(findings(), std::vector<std::string>(is_lost ? 1 : 0, "packet-never-arrives"));
    }
  }
}

TEST_P(InterlinkTest, CreditThatComesBackAsTheOtherKindRunsOut) {
  make({.meshes = 4, .mesh_order = {0, 1, 2, 3}});
  for (int ring = 0; ring < 65; ++ring) {
    EXPECT_THAT(findings(), testing::IsEmpty());
    set(kInterlinkRing, 2, 1);
  }
  EXPECT_THAT(findings(), ElementsAre("packet-never-arrives"));
  EXPECT_EQ(get(kDoorbells + 1, 2), 64U);
}

TEST_P(MoverTest, WalksTheLastDimensionFastestAndEndsWithTheDestination) {
  store(kSource, counting(6));
  walk(false, kSource + 5 * kWordBytes, {{3, -kStep}, {2, -3 * kStep}});
  walk(true, kTarget, {{8}});
  move();
  EXPECT_THAT(load(kTarget, 9), ElementsAre(6, 3, 5, 2, 4, 1, 1, 1, 0));
}

TEST_P(MoverTest, PadsOutsideTheSourcesAxisAndSkipsOutsideTheDestinations) {
  store(kSource, counting(6));
  store(kTarget, Numbers(6, 99));
  set(kMoverFillValue, 0x1234'5607);
  walk(false, kSource, {{6, kStep, {1, 1}}});
  put(kMoverAxis, MoverAxis{false, 0, -1, 3});
  walk(true, kTarget, {{6, kStep, {2, 2}}});
  put(kMoverAxis, MoverAxis{true, 1, 0, 9});
  move({.width = 0});
  constexpr std::uint64_t kPad = 0x0707'0707'0707'0707;
  EXPECT_THAT(load(kTarget, 6), ElementsAre(kPad, 2, 3, 4, kPad, 99));
}

TEST_P(MoverTest, FillsWithTwoOrFourBytes) {
  set(kMoverFillValue, 0x1234'5678);
  copy({}, kTarget, 3, {.mode = MoverMode::kFill, .width = 1});
  EXPECT_THAT(load(kTarget, 3), Each(0x5678'5678'5678'5678U));
  move({.mode = MoverMode::kFill, .width = 2});
  EXPECT_THAT(load(kTarget, 3), Each(0x1234'5678'1234'5678U));
}

TEST_P(MoverTest, GathersRowsAndOnTheHardwareStartsEachEighthFromAStaleIndex) {
  for (const bool lags : {false, true}) {
    make({.errata = {.gather_index_lags = lags}});
    store(kSource, counting(30, 0));
    const std::array<std::uint32_t, 10> indices{7, 0, 3, 3, 9, 1, 2, 8, 5, 4};
    card_->write_memory(0x1000, std::as_bytes(std::span(indices)));
    put(kMoverIndices, MoverIndices{{0x1000}, indices.size()});
    put(kMoverRows, MoverRows{3 * kWordBytes, 2});
    copy(kSource, kTarget, 20, {.mode = MoverMode::kGather});
    Numbers wanted;
    for (const std::uint64_t index : indices)
      wanted.insert(wanted.end(), {3 * index, 3 * index + 1});
    if (lags) wanted[16] = wanted[0];
    EXPECT_EQ(load(kTarget, 20), wanted);
  }
}

TEST_P(MoverTest, GeneratesFromTheSeedAndEachWordsAddress) {
  std::array<PhiloxBlock, 4> halves{};
  const auto generate = [&](Address to) {
    copy({}, to, 2, {.mode = MoverMode::kGenerate});
    card_->read_memory(to.value, std::as_writable_bytes(std::span(halves)));
  };
  generate({});
  EXPECT_EQ(halves[0], kPhiloxOfZero);
  constexpr std::uint64_t kSeed = 0x0123'4567'89AB'CDEF;
  set(kMoverSeed, kSeed);
  generate({0x60'0000'00A0});
  EXPECT_THAT(halves, ElementsAre(philox({5, 6}, kSeed), philox({5, 7}, kSeed),
                                  philox({6, 6}, kSeed), philox({6, 7}, kSeed)));
}

TEST_P(MoverTest, AFaultEndsTheMoveUncountedAndTheNextMoveClearsIt) {
  store(kSource, counting(3));
  EXPECT_EQ(copy(kSource, kTarget, 3, {.mode = MoverMode::kTranspose}).fault, MoverFault::kMode);
  EXPECT_EQ(move({.width = 3}).fault, MoverFault::kWidth);
  put(kMoverIndices, MoverIndices{{}, 2049});
  EXPECT_EQ(move({.mode = MoverMode::kGather}).fault, MoverFault::kIndexCount);
  EXPECT_THAT(load(kTarget, 3), Each(0U));
  walk(true, kTarget, {{3, 48}});
  EXPECT_EQ(move().fault, MoverFault::kAlignment);
  EXPECT_THAT(load(kTarget, 4), ElementsAre(1, 0, 0, 0));
  copy(kSource, kTarget, 3);
  EXPECT_EQ(get(kMoverStatus), 1ULL << 40);
}

TEST_P(MoverTest, RefusesWhatIsNotModelled) {
  walk(true, kTarget, {{60'000, 0}, {60'000, 0}});
  EXPECT_THAT([&] { move(); }, ThrowsMessage<InputError>(HasSubstr("step limit")));
  if (!timed()) return;
  walk(true, kTarget, {{100}});
  put(kMoverControl, MoverControl{.go = true});
  EXPECT_THAT([&] { set(kMoverSeed, 1); }, ThrowsMessage<InputError>(HasSubstr("during a move")));
}

TEST_P(MoverTest, UnitsReadWhatItWroteAndItsStatusCountsTheirBursts) {
  store(kSource, counting(5));
  copy(kSource, kTarget, 5);
  run_on(0, through_core(kTarget, kTarget + 0x1000, 5));
  EXPECT_EQ(load(kTarget + 0x1000, 5), counting(5));
  EXPECT_THAT(findings(), testing::IsEmpty());
  const auto status = decode_register<MoverStatus>(get(kMoverStatus));
  EXPECT_EQ(status.port_reads, 5);
  EXPECT_EQ(status.port_writes, 5);
}

TEST_P(StagingTest, TheHostAndTheMoverReachItAndItAliasesAboveItsSize) {
  make({.agent_l2 = true});
  const Address last = staging_base(0) + (kStagingStoreBytes - 100 * kWordBytes);
  store(kSource, counting(300));
  copy(kSource, last, 300, {.merge_writes = true});
  EXPECT_EQ(load(staging_base(0), 200), counting(200, 101));
  EXPECT_THAT(load({}, 200), Each(0U));
  store(last + kStagingStoreBytes, counting(100, 1000));
  copy(last, kTarget, 100);
  EXPECT_EQ(load(kTarget, 100), counting(100, 1000));
  // The writes go to DRAM and to the store by turns.
  walk(false, kSource, {{40}});
  walk(true, staging_base(0) + (kAddressSpace - 20 * kWordBytes), {{20}, {2, 20 * kStep}});
  move();
  EXPECT_THAT(load(staging_base(0), 3), ElementsAre(2, 4, 6));
}

TEST_P(StagingTest, UnitsFillFromItAndDrainToIt) {
  make({.agent_l2 = true});
  const Address ones = staging_base(0) + 0x4000;
  const Address product = staging_base(0) + 0x8000;
  store(ones + kStagingStoreBytes, Numbers(80, kFp16Ones));
  run_on(0, Program().send(kCluster, {fill(Side::kA, ones, 10), fill(Side::kB, ones, 1),
                                      gemm(10, 1, 1), drain(product, 10)}));
  run_on(0, through_core(product, kTarget, 10));
  EXPECT_THAT(load(kTarget, 10), Each(kProduct));
  EXPECT_THAT(findings(), testing::IsEmpty());
  run_on(0, through_core(ones, staging_base(0) + kStagingStoreBytes, 1));
  EXPECT_THAT(findings(), ElementsAre("address-outside-memory"));
}

TEST_P(StagingTest, ATimedReadTakesSixCyclesAWord) {
  const auto cycles = [&](int entries) {
    make({.host_access_cycles = 3, .agent_l2 = true});
    run_on(0, Program().send(kCluster, fill(Side::kA, staging_base(0), entries)));
    return card_->report().cycles();
  };
  // Each entry's request also passes the port's register and the arbiter's two.
  EXPECT_EQ(cycles(40) - cycles(10), timed() ? 30 * (kFp16EntryWords * 6 + 3) : 0);
}

TEST_P(InterlinkTest, EachMeshKnowsItsNumberAndHasItsOwnDram) {
  EXPECT_EQ(get(kInterlinkStatus), 0U);
  make({.meshes = 4});
  for (int mesh = 0; mesh < 4; ++mesh) store(in_mesh(mesh, kSource), counting(1, 10 + mesh));
  for (int mesh = 0; mesh < 4; ++mesh) {
    EXPECT_EQ(get(kInterlinkStatus, mesh), 0x1402'494CU + 0x10'0000U * mesh);
    EXPECT_EQ(load(in_mesh(mesh, kSource) + (1ULL << 32), 1), counting(1, 10 + mesh));
  }
  EXPECT_THAT([&] { set(kInterlinkMesh, 2); }, ThrowsMessage<InputError>(HasSubstr("number")));
  EXPECT_THAT([&] { get(kInterlinkStatus + 10); }, ThrowsMessage<InputError>(HasSubstr("stalls")));
}

TEST_P(InterlinkTest, AClusterAddsItsTileToThatOfAnotherMesh) {
  constexpr int kSubTiles = 100;
  for (const auto& [meshes, from, to] : {std::array{2, 0, 1}, {2, 1, 0}, {4, 0, 2}, {4, 2, 1}}) {
    make({.meshes = meshes});
    run_on(to, ones_times_ones(to, kSubTiles));
    ClusterInstruction remote = drain_to_node(kAgent, kBufferTile, kSubTiles, kAgent);
    remote.dmesh = to;
    remote.dfin = kCluster;
    run_on(from, ones_times_ones(from, kSubTiles).send(kCluster, remote));
    // Three completions, and an acknowledgement for each burst of four sub-tiles.
    EXPECT_EQ(decode_register<NodeStatus>(get(node_status_register(kCluster), to)).count,
              3 + kSubTiles / 4);
    run_on(to, Program().send(kCluster, drain(in_mesh(to, kTarget), kSubTiles)));
    EXPECT_THAT(load(in_mesh(to, kTarget), kSubTiles), Each(kTwoProducts));
    EXPECT_THAT(findings(), testing::IsEmpty());
    for (int mesh = 0; mesh < meshes; ++mesh) EXPECT_EQ(get(kInterlinkFaults, mesh), 0U);
  }
  // The last went 2, 3, 1: mesh 3 has sent it down, and mesh 0 has seen nothing.
  EXPECT_EQ(get(kInterlinkStatus + 6, 3), 225ULL << 32 | 25);
  EXPECT_EQ(get(kInterlinkStatus + 9, 0), 0U);
}

TEST_P(InterlinkTest, AVectorCoreFillsTheL1OfAnotherMesh) {
  make({.meshes = 2});
  store(kSource, counting(100));
  const Address far{std::uint64_t{kCore.packed()} << 26 | 1U << 24 | kAgent.packed() << 16U};
  VectorInstruction send = vdrain(1);
  send.node = true;
  send.dst = kAgent;
  run_on(0, Program()
                .describe_memory(kCore, 0, kSource, 100)
                .describe_memory(kCore, 1, far, 100)
                .launch(kCore, {vfill(0), kVbar, send, kVhalt}));
  run_on(1, Program()
                .describe_memory(kCore, 0, in_mesh(1, kTarget), 100)
                .launch(kCore, {vdrain(0), kVhalt}));
  EXPECT_EQ(load(in_mesh(1, kTarget), 100), counting(100));
  EXPECT_THAT(findings(), testing::IsEmpty());
}

TEST_P(InterlinkTest, AClusterDrainsToTheStagingStoreOfAnotherMesh) {
  make({.meshes = 2, .agent_l2 = true});
  ClusterInstruction remote = drain(staging_base(1), 20);
  remote.dmesh = 1;
  remote.dfin = kAgent;
  run_on(0, ones_times_ones(0, 20).send(kCluster, remote));
  run_on(1, through_core(staging_base(1), in_mesh(1, kTarget), 20));
  EXPECT_THAT(load(in_mesh(1, kTarget), 20), Each(kProduct));
  EXPECT_THAT(findings(), testing::IsEmpty());
  EXPECT_THAT(load(staging_base(0), 20), Each(0U));
}

TEST_P(InterlinkTest, ADoorbellIsCountedOnceTheMoversWritesHaveLanded) {
  make({.dram_write_latency = 200, .meshes = 4});
  mover_mesh_ = 2;
  store(in_mesh(2, kSource), counting(300));
  copy(in_mesh(2, kSource), kTarget, 300, {.merge_writes = true});
  set(kInterlinkRing, 0x5A00, 2);
  if (timed()) {
    EXPECT_EQ(get(kDoorbells + 2), 0U);
  }
  while (get(kDoorbells + 2) == 0) continue;
  EXPECT_EQ(get(kDoorbells + 2), 0x5AULL << 32 | 1);
  run_on(0, through_core(kTarget + 290 * kWordBytes, kSource, 10));
  EXPECT_EQ(load(kSource, 10), counting(10, 291));
  EXPECT_EQ(load(kTarget, 300), counting(300));
  EXPECT_THAT(findings(), testing::IsEmpty());
  EXPECT_THAT(load(in_mesh(2, kTarget), 300), Each(0U));
  set(kInterlinkControl, 3);
  EXPECT_EQ(get(kDoorbells + 2), 0x5AULL << 32);
}

TEST_P(InterlinkTest, AllMeshesSendAtOnceAndNothingIsLost) {
  constexpr int kWords = 200;
  const Sandbox sandbox;
  for (const int latency : {0, 2, 64}) {
    RunOptions options;
    if (timed() && latency == 2) {
      for (const char* name : {"t.vcd", "t.html", "t.json", "t.txt", "t.log"})
        options.traces.push_back(sandbox.path(name));
    }
    make({.fifo_latency = latency == 0 ? 1 : 3,
          .meshes = 4,
          .interlink_latency = latency,
          .agent_l2 = true,
          .shake_seed = latency},
         options);
    for (int mesh = 0; mesh < 4; ++mesh) {
      run_on(mesh, ones_times_ones(mesh, kWords));
      store(staging_base(mesh), counting(kWords, 1000 * mesh));
      ClusterInstruction remote = drain_to_node(kAgent, 0, kWords, kAgent);
      remote.dmesh = 3 - mesh;
      remote.dfin = kCore;
      const Word payload = encode(remote);
      for (int part = 0; part < 4; ++part) set(kStaging + part, payload.limbs.at(part), mesh);
      set(kStaging + 4, Header{.type = FlitType::kInstruction, .last = true}.packed(), mesh);
    }
    for (mover_mesh_ = 0; mover_mesh_ < 4; ++mover_mesh_) {
      walk(false, staging_base(mover_mesh_), {{kWords}});
      walk(true, in_mesh(mover_mesh_ ^ 2, kTarget), {{kWords}});
      set(kProgDst, kCluster.packed(), mover_mesh_);
      set(kProgBase, 0, mover_mesh_);
      set(kProgLen, 1, mover_mesh_);
    }
    for (mover_mesh_ = 0; mover_mesh_ < 4; ++mover_mesh_) {
      put(kMoverControl, MoverControl{.merge_writes = mover_mesh_ < 2, .go = true});
      set(kProgKick, 1, mover_mesh_);
    }
    for (int mesh = 0; mesh < 4; ++mesh) {
      while (decode_register<NodeStatus>(get(node_status_register(kCluster), mesh)).count != 4)
        continue;
    }
    for (int mesh = 0; mesh < 4; ++mesh) {
      EXPECT_EQ(load(in_mesh(mesh, kTarget), kWords), counting(kWords, 1000 * (mesh ^ 2)));
      run_on(mesh, Program()
                       .describe_memory(kCore, 0, staging_base(mesh), kWords)
                       .launch(kCore, {vdrain(0), kVhalt}));
      EXPECT_THAT(load(staging_base(mesh), kWords), Each(kProduct));
    }
    EXPECT_THAT(findings(), testing::IsEmpty());
    card_->close();
  }
}

TEST_P(InterlinkTest, ADrainThatCannotArriveIsAnErrorAndRaisesItsFault) {
  struct Case {
    int meshes;
    int to;
    NodeId ack;
    const char* finding;
    InterlinkFault fault;
  };
  for (const Case& each : {Case{1, 1, kAgent, "no-unit-at-destination", {}},
                           {2, 0, kAgent, "no-unit-at-destination", InterlinkFault::kSwitch},
                           {2, 3, kAgent, "no-unit-at-destination", InterlinkFault::kSwitch},
                           {2, 1, {}, "ack-to-non-agent", InterlinkFault::kNoAckAddress}}) {
    make({.meshes = each.meshes});
    ClusterInstruction remote = drain_to_node(kAgent, 0, 20, each.ack);
    remote.dmesh = each.to;
    remote.dfin = kCore;
    run_on(0, ones_times_ones(0, 20).send(kCluster, remote));
    // With no interlink the words pile up in the agent's own queue, which overflows.
    std::vector<std::string> expected{each.finding};
    if (each.meshes == 1) expected.emplace_back("control-flit-dropped");
    EXPECT_THAT(findings(), testing::UnorderedElementsAreArray(expected));
    EXPECT_EQ(get(kInterlinkFaults), static_cast<std::uint64_t>(each.fault));
  }
}

TEST_P(InterlinkTest, WhenItIsOffFlitsAreDroppedAndTheMoverWritesAtHome) {
  make({.meshes = 2});
  set(kInterlinkControl, 0);
  ClusterInstruction remote = drain_to_node(kAgent, 0, 2, kAgent);
  remote.dmesh = 1;
  remote.dfin = kCore;
  run_on(0, ones_times_ones(0, 2).send(kCluster, remote));
  EXPECT_EQ(get(kInterlinkStatus), 0U);
  EXPECT_EQ(get(kInterlinkFaults), static_cast<std::uint64_t>(InterlinkFault::kDroppedFlit));
  copy(kSource, in_mesh(1, kTarget), 1);
  EXPECT_THAT(load(kTarget, 1), ElementsAre(kFp16Ones));
  EXPECT_THAT(load(in_mesh(1, kTarget), 1), ElementsAre(0));
}

INSTANTIATE_TEST_SUITE_P(BothModes, MoverTest, testing::ValuesIn(kBothModes));
INSTANTIATE_TEST_SUITE_P(BothModes, StagingTest, testing::ValuesIn(kBothModes));
INSTANTIATE_TEST_SUITE_P(BothModes, InterlinkTest, testing::ValuesIn(kBothModes));

}  // namespace
}  // namespace ktsim::test
