// The memory agent's and DRAM's latencies, as measured on the RTL, and the dispatch agent's.
#include <gtest/gtest.h>

#include "isa/flit/payloads.h"
#include "sc_models/core/dispatch_timing.h"
#include "sc_models/core/dram_timing.h"
#include "sc_models/core/memory_agent_timing.h"
#include "tests/sc_models/core/rig.h"

namespace ktsim::test {
namespace {

/// The RTL was measured with these.
constexpr int kS = 3;
constexpr int kX = 6;
constexpr int kL = 2;
constexpr int kLw = 1;

struct MemoryRig : Rig, DramChannels {
  explicit MemoryRig(int read_latency = kL, int outstanding = 1, int beat_bytes = 64)
      : Rig({.dram_read_latency = read_latency,
             .dram_write_latency = kLw,
             .fifo_latency = kS,
             .async_fifo_latency = kX,
             .outstanding_reads = outstanding,
             .dram_bytes_per_cycle = beat_bytes}) {}

  void read(std::size_t requester, Address address, std::span<std::byte> into,
            Cycle cycle) override {
    reads.push_back(cycle.count);
    agent.dram_port().read_returned(requester, dram.accept_read(address, into.size(), cycle));
  }
  void write(std::size_t requester, Address address, std::span<const std::byte> bytes, Cycle cycle,
             Cycle /*sent*/) override {
    writes.push_back(cycle.count);
    agent.dram_port().write_answered(requester, dram.accept_write(address, bytes, cycle));
  }

  void ask(const ReadRequest& request, Cycles cycle = 10) {
    mesh.put({{{0, 1}, {1, 1}, FlitType::kReadRequest}, encode(request)}, cycle);
  }
  void store(int words) {
    mesh.put({{{0, 1}, {1, 1}, FlitType::kWriteRequest}, encode(WriteRequest{{}, words - 1})}, 10);
    while (words-- > 0) mesh.put({{{0, 1}, {1, 1}, FlitType::kWriteData, 0, words == 0}, {}}, 10);
  }
  void run() { Rig::run(agent, 6000); }

  FarEnd& mesh = ends[0];
  DramTiming dram{context.machine(), context.clocks()};
  MemoryAgentTiming agent{context, std::array<Wire*, 4>{&ends[0], &ends[1], &ends[2], &ends[3]},
                          *this};
  CycleList reads;
  CycleList writes;
};

TEST(MemoryPort, AReadReachesDramAndComesBackThroughTheCrossings) {
  struct Case {
    ReadRequest request;
    int words;
    int to_link;
  };
  for (const auto& [request, words, to_link] :
       {Case{{}, 1, 1}, {{.stream = true}, 4, 3}, {{.quantise = true, .stream = true}, 8, 13}}) {
    MemoryRig rig;
    rig.ask(request);
    rig.run();
    EXPECT_EQ(rig.reads, CycleList{10 + kS + 3 + kX});
    const Cycles last_word = rig.reads.at(0) + kL + kX + 1 + (words - 1);
    EXPECT_EQ(rig.mesh.cycles_of(FlitType::kReadResponse).at(0), last_word + to_link);
  }
}

TEST(MemoryPort, PaysDramsLatencyForEveryEntryAndEveryPlainRead) {
  for (const int latency : {kL, 30}) {
    const auto period = [latency](const ReadRequest& request, int requests) {
      MemoryRig rig(latency);
      while (requests-- > 0) rig.ask(request);
      rig.run();
      return rig.reads.at(3) - rig.reads.at(2);
    };
    EXPECT_EQ(period({.quantise = true, .stream = true, .count = 4}, 1), 8 + 3 + 2 * kX + latency);
    EXPECT_EQ(period({.stream = true, .count = 4}, 1), 4 + 3 + 2 * kX + latency);
    EXPECT_EQ(period({}, 4), 1 + 4 + 2 * kX + latency);
  }
}

TEST(MemoryPort, PaysDramsLatencyOnceForAllItsOutstandingReads) {
  constexpr int kLatency = 200;
  for (const int reads : {2, 3, 8}) {
    const auto lap = [reads](const ReadRequest& request, int requests) {
      MemoryRig rig(kLatency, reads);
      while (requests-- > 0) rig.ask(request);
      rig.run();
      const auto last = static_cast<std::size_t>(reads - 1);
      EXPECT_LT(rig.reads.at(last), rig.reads.at(0) + kLatency);
      return rig.reads.at(last + 1) - rig.reads.at(0);
    };
    // A buffer is free again when the port has emptied it.
    EXPECT_EQ(lap({.stream = true, .count = 20}, 1), 4 + 3 + 2 * kX + kLatency);
    EXPECT_EQ(lap({}, 20), 1 + 3 + 2 * kX + kLatency);
  }
}

TEST(MemoryPort, ANarrowDramGivesAWordInSeveralBeats) {
  for (const auto& [bytes, cycles] : {std::pair(8, 32), {16, 16}, {32, 8}, {64, 8}, {512, 8}}) {
    MemoryRig rig(kL, 1, bytes);
    rig.ask({.quantise = true, .stream = true});
    rig.run();
    // The port takes a word a cycle, however wide DRAM is.
    EXPECT_EQ(rig.mesh.cycles_of(FlitType::kReadResponse).at(0),
              rig.reads.at(0) + kL + kX + cycles + 13);
  }
}

TEST(MemoryPort, SendsEachEntryToTheRequesterAndThenToItsPeers) {
  MemoryRig rig;
  rig.ask({.stream = true, .count = 2, .peers = 0x22'12, .npeer = 2});
  rig.run();
  ASSERT_EQ(rig.mesh.got.size(), 24U);
  constexpr std::array<NodeId, 3> kReceivers{{{1, 1}, {2, 1}, {2, 2}}};
  for (std::size_t index = 0; const auto& [flit, cycle] : rig.mesh.got) {
    EXPECT_EQ(flit.header.dst, kReceivers[index / 4 % 3]);
    EXPECT_EQ(flit.header.txn, index / 12);
    EXPECT_EQ(flit.header.rsvd, index++ % 4);
  }
}

TEST(MemoryPort, HoldsOneWriteUntilDramAnswers) {
  for (const int words : {1, 8}) {
    MemoryRig rig;
    rig.store(words);
    rig.store(words);
    rig.run();
    const Cycles start = 10 + words + 2 * kS;
    EXPECT_EQ(rig.writes.at(0), start + words + 3 + kS + kX);
    EXPECT_EQ(rig.writes.at(1) - rig.writes.at(0), words + 5 + kS + 2 * kX + kLw);
    EXPECT_EQ(rig.mesh.cycles_of(FlitType::kWriteAck).size(), 2U);
  }
}

TEST(MemoryPort, APlainReadOvertakesQueuedWrites) {
  MemoryRig rig;
  for (int left = 4; left > 0; --left) rig.store(1);
  rig.ask({});
  rig.run();
  EXPECT_GT(rig.reads.at(0), rig.writes.at(0));
  EXPECT_LT(rig.reads.at(0), rig.writes.at(1));
}

TEST(MemoryPort, IsBusyWithSixtyRequestsQueued) {
  MemoryRig rig(80);
  for (int left = 62; left > 0; --left) rig.ask({});
  rig.run();
  // One more is being served.
  EXPECT_EQ(rig.mesh.given.at(60), 10 + 60);
  EXPECT_GT(rig.mesh.given.at(61), rig.mesh.cycles_of(FlitType::kReadResponse).at(0));
}

TEST(DramTiming, AnswersReadsInOrderAtABeatACycle) {
  const Clocks clocks(Machine().rates());
  DramTiming dram({.dram_read_latency = 30}, clocks);
  EXPECT_EQ(dram.accept_read({32}, 256, {100}).count, 130);
  // The first burst starts in the middle of a beat, so it takes five.
  EXPECT_EQ(dram.accept_read({0}, 32, {101}).count, 135);
}

TEST(DramTiming, ABeatSeesTheWritesOfEarlierCyclesOnly) {
  const Clocks clocks(Machine().rates());
  DramTiming dram({.dram_write_latency = 10}, clocks);
  const Word value{{7}};
  EXPECT_EQ(dram.accept_write({0}, value.bytes(), {100}).count, 110);
  Word seen;
  dram.sample({0}, seen.bytes(), {100});
  EXPECT_EQ(seen, Word{});
  dram.sample({0}, seen.bytes(), {101});
  EXPECT_EQ(seen, value);
}

TEST(DispatchTiming, SendsAFlitEveryFiveCyclesWhileItHasCredit) {
  Rig rig;
  CycleList sent;
  rig.record<Dispatched>(sent);
  DispatchTiming agent(rig.context, rig.ends[0]);
  agent.write(Register::kProgCred, 3, {1});
  agent.write(Register::kProgLen, 4, {10});
  agent.write(Register::kProgKick, 1, {20});
  rig.ends[0].put({{{0, 1}, {1, 1}, FlitType::kSignal}, {}}, 100);
  rig.run(agent);
  // The memory agent's FIFO and its register add S + 1, for S + 8 in all.
  EXPECT_EQ(sent, (CycleList{27, 32, 37, 105}));
}

}  // namespace
}  // namespace ktsim::test
