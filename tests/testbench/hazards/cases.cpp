// The table of cases, in the order of the catalogue.
#include "tests/testbench/hazards/cases.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "tests/support/mailbox.h"

namespace ktsim::test {

void multiply(Program& program, NodeId cluster, const ClusterInstruction& sweep) {
  const int a = sweep.gm * sweep.nk;
  const int b = sweep.gn * sweep.nk;
  program.send(cluster, {fill(Side::kA, program.random_entries(a), a),
                         fill(Side::kB, program.random_entries(b), b), sweep});
}

void set_up_core(Program& program, NodeId core) {
  program.describe_l1(core, kL1Walk, 8)
      .describe_memory(core, kInput, program.random_fp16(16), 16)
      .describe_memory(core, kOutput, program.output(8), 8);
}

void compute(Program& program, const Kernel& body) {
  set_up_core(program, kCore);
  Kernel kernel{vfill(kInput), kVbar, vld(0, kL1Walk), vld(1, kL1Walk, 8), vld(2, kL1Walk)};
  program.launch(kCore, kernel.add(body).add({vst(2, kL1Walk), vdrain(kOutput), kVhalt}));
}

VectorInstruction burst(Program& program, NodeId core, NodeId to, int offset, int words,
                        NodeId ack) {
  const Address base{static_cast<std::uint64_t>(ack.packed() << 16 | offset)};
  program.describe(core, kPeer, {base, {Dimension{1, words}}});
  return {.op = VectorOp::kDrain, .ad = kPeer, .node = true, .ack = true, .dst = to};
}

ClusterInstruction emitting(ClusterInstruction sweep, Address to) {
  sweep.emit = true;
  sweep.addr = to;
  return sweep;
}

ClusterInstruction emitting(ClusterInstruction sweep, const ClusterInstruction& target) {
  sweep.dnode = target.dnode;
  sweep.dst = target.dst;
  sweep.dflags = target.dflags;
  sweep.dack = target.dack;
  return emitting(sweep, target.addr);
}

ClusterInstruction fused(Address to, int sub_tiles) {
  return {.op = ClusterOp::kDrain, .addr = to, .n = sub_tiles, .fuse = true};
}

ClusterInstruction shared(ClusterInstruction load, NodeId peer) {
  load.npeer = 1;
  load.peers = peer.packed();
  return load;
}

namespace {

using enum HazardClass;
using enum Seen;
using enum Side;
using enum VectorOp;

constexpr VectorInstruction kCompare{.op = kCmpLt, .vd = 9, .va = 0, .vb = 1, .pr = 1};
constexpr VectorInstruction kMasked{.op = kMov, .vd = 2, .va = 1, .pr = 1, .pm = 1};
constexpr VectorInstruction kSettle = vsetmode(Mode::kFlat);

/// A later word of a chain.
constexpr VectorInstruction stage(VectorOp op, int vd) {
  return {.op = op, .vd = vd, .sa = Source::kChain, .sb = Source::kChain, .sc = Source::kChain};
}

Kernel d4_chain(int vd, int va) {
  return {alu(kMov, vd, va), stage(kNeg, vd), stage(kMov, vd), stage(kMov, vd)};
}

void drain_out(Program& p, NodeId cluster, int sub_tiles) {
  p.send(cluster, drain(p.output(sub_tiles), sub_tiles));
}

Address word_of(Address base, int index) {
  return base + static_cast<std::uint64_t>(index) * kWordBytes;
}

/// Leaves a core with random words in L1 and a kernel that sends them, in a round of its own.
void prepare_sender(Program& p, NodeId core, NodeId to, int offset, int words,
                    NodeId ack = kAgent) {
  p.describe_memory(core, kInput, p.random_fp16(words), words)
      .launch(core, {vfill(kInput), kVhalt});
  p.upload(core, {burst(p, core, to, offset, words, ack), kVhalt}).end_round();
}

void send_prepared(Program& p, NodeId core, NodeId to) {
  p.send(core, run_from(0)).expect_acks(to, 1);
}

/// Leaves products of 256 sub-tiles in two clusters, and returns memory for one of them.
Address two_products(Program& p) {
  for (const NodeId cluster : {kCluster, kFarCluster}) {
    multiply(p, cluster, gemm(16, 16, 1));
    p.send(cluster, drain(p.allocate(1), 1));
  }
  p.end_round();
  return p.random_fp16(256);
}

void two_senders(Program& p, bool hit) {
  prepare_sender(p, kCore, kThirdCore, 0, 64);
  prepare_sender(p, kSecondCore, kThirdCore, 64, 64);
  send_prepared(p, kCore, kThirdCore);
  if (!hit) p.await(kThirdCore).await(kCore);
  send_prepared(p, kSecondCore, kThirdCore);
}

constexpr auto kCases = std::to_array<HazardCase>({
    // Cluster
    {"fill-over-live-sweep", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       multiply(p, kCluster, gemm(16, 16, 2));
       p.send(kCluster, fill(kA, p.random_entries(2), 2, hit ? 0 : 1));
       drain_out(p, kCluster, 256);
     }},
    {"fill-over-live-sweep", "by_a_burst", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       prepare_sender(p, kCore, kCluster, 4 * 31, 4);
       multiply(p, kCluster, gemm(16, 16, 2));
       if (!hit) drain_out(p, kCluster, 1);
       send_prepared(p.await(kCluster), kCore, kCluster);
     }},
    {"fill-over-live-sweep", "saved_by_timing", kError, kNot, kPossible,
     [](Program& p, bool hit) {
       multiply(p, kCluster, gemm(2, 2, 1));
       if (!hit) drain_out(p, kCluster, 4);
       p.send(kCluster, fill(kA, p.random_entries(2), 2));
     }},
    {"l1-offset-wrap", "fill", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       ClusterInstruction load = fill(kA, p.random_entries(4), 4);
       load.eoff = hit ? 253 : 252;
       p.send(kCluster, load);
     }},
    {"l1-offset-wrap", "sweep", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       ClusterInstruction sweep = gemm(1, 3, 2);
       sweep.boff = hit ? 251 : 250;
       p.send(kCluster, sweep);
     }},
    {"fill-count-wrap", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.send(kCluster, fill(kA, p.random_entries(256), hit ? 256 : 255));
     }},
    {"sweep-reads-unfilled-entry", "", kWarning, kCertain, kCertain,
     [](Program& p, bool hit) {
       multiply(p, kCluster, gemm(2, 2, 1));
       p.send(kCluster, gemm(hit ? 3 : 2, 2, 1));
       drain_out(p, kCluster, 4);
     }},
    {"sweep-reads-unfilled-entry", "into_a_result", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       multiply(p, kCluster, gemm(2, 2, 1));
       p.send(kCluster, gemm(2, hit ? 3 : 2, 1));
       drain_out(p, kCluster, 4);
     }},
    {"tile-index-wrap", "sweep", kError, kCertain, kCertain,
     [](Program& p, bool hit) { multiply(p, kCluster, gemm(hit ? 65 : 64, 64, 1)); }},
    {"tile-index-wrap", "drain", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.machine().tile_capacity = 16;
       multiply(p, kCluster, gemm(4, 4, 1));
       drain_out(p, kCluster, hit ? 17 : 16);
     }},
    {"stale-sub-tile", "", kWarning, kCertain, kCertain,
     [](Program& p, bool hit) {
       multiply(p, kCluster, gemm(2, 2, 1));
       const Address to = p.allocate(5);
       p.send(kCluster, drain(to, hit ? 5 : 4)).read(to, 4);
     }},
    {"stale-sub-tile", "into_a_result", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       multiply(p, kCluster, gemm(3, 2, 1));
       ClusterInstruction chained = gemm(3, 2, 1);
       chained.acc = true;
       p.send(kCluster, {gemm(hit ? 2 : 3, 2, 1), chained});
       drain_out(p, kCluster, 6);
     }},
    {"anchor-exponent-wrap", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       ClusterInstruction sweep = gemm(2, 2, 1);
       sweep.anchor = hit ? 120 : 80;
       multiply(p, kCluster, sweep);
       drain_out(p, kCluster, 4);
     }},
    {"emit-on-opening-sweep", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       const Address to = p.output(6);
       multiply(p, kCluster, emitting(gemm(3, 2, hit ? 1 : 2), to));
       p.send(kCluster, fused(to, 6));
     }},
    {"emit-on-opening-sweep", "pumped", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.machine().pumped = true;
       const Address to = p.output(6);
       multiply(p, kCluster, emitting(gemm(3, 2, hit ? 2 : 4), to));
       p.send(kCluster, fused(to, 6));
     }},
    {"emit-target-overwritten", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const Address to = p.output(16);
       const Address drained = hit ? p.output(16) : to;
       multiply(p, kCluster, emitting(gemm(4, 4, 2), to));
       p.send(kCluster, fused(drained, 16));
     }},
    {"emit-target-overwritten", "second_gemm", kError, kPossible, kPossible,
     [](Program& p, bool hit) {
       const Address to = p.output(36);
       const ClusterInstruction sweep = emitting(gemm(6, 6, 2), to);
       multiply(p, kCluster, sweep);
       if (!hit) p.send(kCluster, fused(to, 36));
       p.send(kCluster, {sweep, fused(to, 36)});
     }},
    {"emit-target-overwritten", "vdrain", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       // The writes back up from a slow memory to the core.
       p.machine().router_queue_depth = 2;
       p.machine().dram_write_latency = 100;
       p.describe_l1(kCore, kL1Walk, 8)
           .describe_memory(kCore, kInput, p.random_fp16(16), 16)
           .describe_memory(kCore, kOutput, p.output(128), 128)
           .describe_memory(kCore, 4, p.random_fp16(128), 128);
       Kernel kernel{vfill(4), kVbar, vdrain(kOutput)};
       if (!hit) kernel.add({vfill(kInput), kVbar});
       p.launch(kCore, kernel.add({burst(p, kCore, kSecondCore, 0, 8), kVhalt}))
           .expect_acks(kSecondCore, 1);
     }},
    {"fused-drain-count", "too_many", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       const Address to = p.output(7);
       multiply(p, kCluster, emitting(gemm(3, 2, 2), to));
       p.send(kCluster, fused(to, hit ? 7 : 6));
     }},
    {"fused-drain-count", "no_emitter", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       const Address to = p.output(6);
       multiply(p, kCluster, hit ? gemm(3, 2, 2) : emitting(gemm(3, 2, 2), to));
       p.send(kCluster, fused(to, 6));
     }},
    {"multicast-fill-race", "unequal_counts", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       const Address from = p.random_entries(4);
       p.send(kRowMate, shared(fill(kA, from, hit ? 5 : 4), kCluster))
           .send(kCluster, shared(fill(kA, from, 4), kRowMate));
     }},
    {"multicast-fill-race", "no_leader", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       const ClusterInstruction load = fill(kA, p.random_entries(4), 4);
       p.send(kRowMate, shared(load, kCluster)).send(kCluster, hit ? load : shared(load, kRowMate));
     }},
    {"multicast-fill-race", "into_another_fill", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const ClusterInstruction load = fill(kA, p.random_entries(4), 4);
       p.send(kFarCluster, fill(kB, p.random_entries(16), 16));
       if (!hit) p.await(kFarCluster);
       p.send(kFarCluster, shared(load, kCluster)).send(kCluster, shared(load, kFarCluster));
     }},
    {"multicast-fill-race", "saved_by_a_slow_leader", kError, kPossible, kPossible,
     [](Program& p, bool hit) {
       const ClusterInstruction load = fill(kA, p.random_entries(1), 1);
       const ClusterInstruction own = fill(kB, p.random_entries(1), 1);
       if (!hit) p.send(kFarCluster, own).await(kFarCluster);
       p.send(kCluster, {fill(kB, p.random_entries(32), 32), shared(load, kFarCluster)});
       if (hit) p.send(kFarCluster, own);
       p.send(kFarCluster, shared(load, kCluster));
     }},
    {"multicast-fill-race", "leaders_swapped", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       constexpr NodeId kFollower{2, 2};
       const ClusterInstruction first = fill(kA, p.random_entries(1), 1);
       const ClusterInstruction second = fill(kA, p.random_entries(1), 1, 1);
       p.send(kCluster, {fill(kB, p.random_entries(32), 32), shared(first, kFollower)})
           .send(kFollower, shared(first, kCluster));
       if (!hit) p.await(kFollower);
       p.send(kFollower, shared(second, kFarCluster)).send(kFarCluster, shared(second, kFollower));
     }},
    {"multicast-fill-race", "follower_shut_out", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const int entries = hit ? 130 : 128;
       const ClusterInstruction load = fill(kA, p.random_entries(entries), entries);
       p.send(kCluster, shared(load, kRowMate)).await(kCluster);
       p.send(kRowMate, shared(load, kCluster));
     }},
    {"multicast-fill-race", "burst_held_up", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const ClusterInstruction load = fill(kB, p.random_entries(1), 1);
       prepare_sender(p, kCore, kRowMate, 0, 4);
       if (hit) p.send(kCluster, shared(load, kRowMate)).await(kCluster);
       send_prepared(p, kCore, kRowMate);
       p.await(kRowMate).send(kRowMate, shared(load, kCluster));
       if (!hit) p.send(kCluster, shared(load, kRowMate));
     }},
    {"fill-meets-cu-data", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       prepare_sender(p, kCore, kFarCluster, 0, 128);
       p.send(kFarCluster, fill(kB, p.random_entries(16), 16));
       if (!hit) p.await(kFarCluster);
       send_prepared(p, kCore, kFarCluster);
     }},
    {"fill-meets-cu-data", "rest_of_an_entry", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       // A burst that stops within an entry does no harm to the FILL after it.
       prepare_sender(p, kCore, kCluster, 0, 6);
       prepare_sender(p, kSecondCore, kCluster, hit ? 6 : 4, 6);
       send_prepared(p, kCore, kCluster);
       p.end_round().send(kCluster, fill(kB, p.random_entries(1), 1)).end_round();
       send_prepared(p, kSecondCore, kCluster);
     }},
    {"drain-format-mismatch", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       two_products(p);
       p.send(kCluster, drain_to_node(kFarCluster, hit ? kBufferA : kBufferTile, 4, kAgent))
           .expect_acks(kFarCluster, 1);
     }},
    {"self-addressed-peer-drain", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const int sub_tiles = hit ? 1024 : 400;
       multiply(p, kCluster, gemm(32, 32, 1));
       p.send(kCluster, drain_to_node(kCluster, kBufferTile, sub_tiles, kAgent))
           .expect_acks(kCluster, sub_tiles / 4);
     }},
    {"peer-add-race", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       two_products(p);
       p.send(kCluster, drain_to_node(kFarCluster, kBufferTile, 64, kAgent))
           .expect_acks(kFarCluster, 16);
       if (!hit) p.await(kFarCluster);
       drain_out(p, kFarCluster, 64);
     }},
    {"peer-add-race", "deadlock", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       for (const NodeId cluster : {kCluster, kFarCluster}) multiply(p, cluster, gemm(32, 32, 1));
       // The first sweep is longer by the time that the second kick takes, so both DRAINs start.
       ClusterInstruction sweep = gemm(32, 32, 1);
       sweep.acc = true;
       p.end_round().send(kCluster, {sweep, drain_to_node(kFarCluster, kBufferTile, 1024, kAgent)});
       p.expect_acks(kFarCluster, 256);
       if (!hit) p.end_round();
       --sweep.gm;
       p.send(kFarCluster, {sweep, drain_to_node(kCluster, kBufferTile, 1024, kAgent)})
           .expect_acks(kCluster, 256);
     }},
    {"unknown-opcode", "cluster", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.send(kCluster, ClusterInstruction{.op = static_cast<ClusterOp>(hit ? 4 : 3)});
     }},
    {"unknown-opcode", "core", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.send(kCore, VectorCommand{.op = static_cast<CommandOp>(hit ? 0 : 1)});
     }},
    {"pump-odd-nk", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.machine().pumped = true;
       multiply(p, kCluster, gemm(hit ? 3 : 2, 2, 3));
       drain_out(p, kCluster, 4);
     }},
    {"pump-zero-block", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.machine().pumped = true;
       const Address a = p.constant_fp16(kFp16EntryWords, 0);
       p.constant_fp16(kFp16EntryWords, hit ? 0x1234 : 0);
       p.send(kCluster, {fill(kA, a, 2), fill(kB, p.random_entries(2), 2), gemm(1, 1, 2)});
       drain_out(p, kCluster, 1);
     }},
    {"gemm-restart-gap", "", kPerformance, kCertain, kCertain,
     [](Program& p, bool hit) {
       multiply(p, kCluster, gemm(3, 2, 1));
       if (!hit) drain_out(p, kCluster, 6);
       p.send(kCluster, gemm(3, 2, 1));
     }},
    {"small-tile-pacing", "", kPerformance, kCertain, kCertain,
     [](Program& p, bool hit) { multiply(p, kCluster, gemm(hit ? 4 : 5, 1, 2)); }},
    {"emit-backpressure", "", kPerformance, kCertain, kNot,
     [](Program& p, bool hit) {
       const int side = hit ? 32 : 10;
       const Address to = p.output(side * side);
       multiply(p, kCluster, emitting(gemm(side, side, 2), to));
       p.send(kCluster, fused(to, side * side));
     }},

    // Vector
    {"load-before-fill-lands", "load", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       compute(p, {vfill(kInput, 16), hit ? kSettle : kVbar, vld(2, kL1Walk, 24)});
     }},
    {"load-before-fill-lands", "drain", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       set_up_core(p, kCore);
       p.launch(kCore, {vfill(kInput), hit ? kSettle : kVbar, vdrain(kOutput, 8), kVhalt});
     }},
    {"store-under-fill", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       compute(p, {vfill(kInput, 16), hit ? kSettle : kVbar, vst(0, kL1Walk, 24), kVbar,
                   vld(2, kL1Walk, 24)});
     }},
    {"peer-write-over-live-l1", "too_late", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       set_up_core(p, kSecondCore);
       p.upload(kSecondCore, {vdrain(kOutput, 56), kVhalt});
       prepare_sender(p, kCore, kSecondCore, 0, 64);
       send_prepared(p, kCore, kSecondCore);
       if (!hit) p.await(kSecondCore);
       p.send(kSecondCore, run_from(0));
     }},
    {"peer-write-over-live-l1", "too_soon", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       set_up_core(p, kSecondCore);
       p.upload(kSecondCore, {vfill(kInput), kVbar, vdrain(kOutput, 8), kVhalt});
       prepare_sender(p, kCore, kSecondCore, 8, 8);
       p.send(kSecondCore, run_from(0));
       if (!hit) p.await(kSecondCore);
       send_prepared(p, kCore, kSecondCore);
     }},
    {"peer-write-over-live-l1", "own_words", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       prepare_sender(p, kCore, kCore, hit ? 7 : 8, 8);
       send_prepared(p, kCore, kCore);
     }},
    {"peer-write-over-live-l1", "in_time_for_a_sweep", kError, kNot, kPossible,
     [](Program& p, bool hit) {
       prepare_sender(p, kCore, kCluster, 4 * 28, 16);
       p.send(kCluster, {fill(kA, p.random_entries(32), 32), fill(kB, p.random_entries(32), 32)});
       send_prepared(p.end_round(), kCore, kCluster);
       if (!hit) p.await(kCluster);
       p.send(kCluster, gemm(32, 32, 1));
     }},
    {"vector-l1-wrap", "store", kWarning, kCertain, kCertain,
     [](Program& p, bool hit) { compute(p, {vst(0, kL1Walk, hit ? 505 : 504)}); }},
    {"vector-l1-wrap", "below_zero", kWarning, kCertain, kCertain,
     [](Program& p, bool hit) { compute(p, {vst(0, kL1Walk, hit ? -1 : 0)}); }},
    {"vector-l1-wrap", "fill", kWarning, kCertain, kCertain,
     [](Program& p, bool hit) { compute(p, {vfill(kInput, hit ? 497 : 496), kVbar}); }},
    {"walk-exhausted", "", kWarning, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p.describe_l1(kCore, 4, hit ? 7 : 8), {vld(2, 4)});
     }},
    {"loop-end-skipped", "within_vseti", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p, Kernel().set_scalar(0, 2).add(alu(kLoop, 0, 0, hit ? 1 : 2)).set_scalar(1, 0));
     }},
    {"loop-end-skipped", "empty", kError, kCertain, kCertain,
     [](Program& p, bool hit) { compute(p, Kernel().repeat(2, hit ? Kernel() : Kernel{kVbar})); }},
    {"alu-in-tree-mode", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p, Kernel{vsetmode(hit ? Mode::kTree : Mode::kD4)}.add(d4_chain(2, 1)));
     }},
    {"kernel-never-halts", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) { p.launch(kCore, {kSettle, hit ? kVbar : kVhalt}); }},
    {"predicate-not-ready", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p, hit ? Kernel{kCompare, kMasked} : Kernel{kCompare, kSettle, kMasked});
     }},
    {"predicate-not-ready", "any", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       Kernel body = hit ? Kernel{kCompare} : Kernel{kCompare, kSettle};
       compute(p, body.add({{.op = kRed, .pr = 1, .kind = Reduction::kAny},
                            {.op = kBcast, .vd = 2, .sa = Source::kScalar}}));
     }},
    {"predicate-not-ready", "saved_by_a_barrier", kErratum, kNot, kPossible,
     [](Program& p, bool hit) {
       Kernel body = Kernel().set_length(16);
       compute(p, body.add({vfill(kInput, 16), kCompare, hit ? kVbar : kSettle, kMasked}));
     }},
    {"fp32-store-drops-low-half", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p.describe_l1(kCore, 4, 16), {vst(0, 4, 0, hit ? DataType::kFp32 : DataType::kFp16),
                                             vld(2, kL1Walk)});
     }},
    {"fp16-convert-lags", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p, {{.op = kCvt, .vd = 2, .va = 1, .dt = hit ? DataType::kFp16 : DataType::kFp32}});
     }},
    {"exp2-wraps", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       constexpr std::uint32_t kMinus200 = 0xC3'4800;
       constexpr std::uint32_t kMinus127 = 0xC2'FE00;
       compute(p, Kernel()
                      .set_scalar(0, hit ? kMinus200 : kMinus127)
                      .add({.op = kExp2, .vd = 2, .sa = Source::kScalar}));
     }},
    {"any-all-stale-select", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p, {kCompare,
                   {.op = kCmpLt, .pr = hit ? 2 : 3},
                   {.op = kMov, .vd = 3, .pr = hit ? 2 : 1},
                   kSettle,
                   {.op = kRed, .pr = 1, .kind = Reduction::kAny},
                   {.op = kBcast, .vd = 2, .sa = Source::kScalar}});
     }},
    {"expsum-stale-mask", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p, {kCompare,
                   kSettle,
                   {.op = kMov, .vd = 1, .pr = 1, .pm = hit ? 1 : 0},
                   vsetmode(Mode::kTree),
                   {.op = kRed, .vb = 2, .pr = 1, .kind = Reduction::kExpSum}});
     }},
    {"chain-operands-replaced", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p, {vsetmode(Mode::kD2), alu(kMov, 2, 0), stage(kNeg, 2), alu(kMov, 3, 1),
                   stage(hit ? kMov : kNeg, 3)});
     }},
    {"d4-scoreboard-wraps", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       Kernel body = Kernel().set_length(hit ? 113 : 112);
       compute(p, body.add(vsetmode(Mode::kD4)).add(d4_chain(1, 0)).add(d4_chain(2, 1)));
     }},
    {"shuffle-not-predicated", "", kErratum, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p, Kernel{kCompare}.set_scalar(0, 3).add(
                      {.op = kShuf, .vd = 2, .va = 1, .pr = 1, .pm = hit ? 1 : 0}));
     }},
    {"lane-drain-stall", "", kPerformance, kCertain, kCertain,
     [](Program& p, bool hit) {
       compute(p, Kernel{alu(kMov, 2, 1)}.repeat(hit ? 10 : 11, Kernel().set_scalar(0, 0)));
     }},
    {"register-dependence-stall", "", kPerformance, kCertain, kCertain,
     [](Program& p, bool hit) { compute(p, {alu(kMov, 3, 1), alu(kMov, 2, 1, hit ? 3 : 1)}); }},
    {"word-at-a-time-memory", "", kPerformance, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.describe_memory(kCore, kInput, p.random_fp16(2), hit ? 2 : 1)
           .launch(kCore, {vfill(kInput), kVhalt});
     }},

    // Mesh
    {"interleaved-senders", "", kError, kCertain, kPossible, two_senders},
    {"burst-out-of-range", "core", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       prepare_sender(p, kCore, kSecondCore, hit ? 505 : 504, 8);
       send_prepared(p, kCore, kSecondCore);
     }},
    {"burst-out-of-range", "cluster", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       prepare_sender(p, kCore, kCluster, hit ? 2044 : 2040, 8);
       send_prepared(p, kCore, kCluster);
     }},
    {"ack-to-non-agent", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       prepare_sender(p, kCore, kSecondCore, 0, 8, hit ? kCluster : NodeId{0, 2});
       send_prepared(p, kCore, kSecondCore);
     }},
    {"await-overshoot", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       p.upload(kCore, {kVbar, kVbar, kVhalt}).expect_acks(kCore, hit ? -1 : 0);
       p.send(kCluster, fill(kA, p.random_entries(4), 4)).await(kCluster);
     }},
    {"await-never-met", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) { p.upload(kCore, {kVhalt}).expect_acks(kCore, hit ? 1 : 0); }},
    {"unawaited-work", "that_ends", kError, kNot, kPossible,
     [](Program& p, bool hit) { p.upload(kCore, {kVhalt}).expect_acks(kCore, hit ? -1 : 0); }},
    {"unawaited-work", "that_is_stuck", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const ClusterInstruction load = fill(kA, p.random_entries(1), 1);
       p.send(kRowMate, shared(load, kCluster));
       if (hit) p.expect_acks(kRowMate, -1).end_round();
       p.send(kCluster, shared(load, kRowMate));
     }},
    {"fault-overwritten", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.launch(kCore, Kernel().set_length(0));
       if (!hit) p.await(kCore);
       p.upload(kCore, {kVhalt});
     }},
    {"no-unit-at-destination", "kick", kError, kCertain, kCertain,
     [](Program& p, bool hit) { p.upload(hit ? NodeId{1, 3} : kCore, {kVhalt}); }},
    {"no-unit-at-destination", "burst", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       const NodeId to = hit ? NodeId{1, 3} : kSecondCore;
       prepare_sender(p, kCore, to, 0, 8);
       send_prepared(p, kCore, to);
     }},
    {"credit-starvation", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.seed_credit(hit ? 1 : 2).upload(kCore, {kVhalt}).upload(kSecondCore, {kVhalt});
     }},
    {"instruction-queue-deadlock", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       p.machine().instruction_queue_depth = 8;
       multiply(p.seed_credit(hit ? 32 : 8), kCluster, gemm(8, 8, 1));
       for (int left = 20; left > 0; --left) p.send(kCluster, gemm(1, 1, 1));
     }},
    {"link-contention", "", kPerformance, kCertain, kNot,
     [](Program& p, bool hit) {
       multiply(p, kCluster, gemm(16, 16, 1));
       multiply(p.end_round(), kRowMate, gemm(16, 16, 1));
       drain_out(p.end_round(), kCluster, 64);
       drain_out(hit ? p : p.end_round(), kRowMate, 64);
     }},
    {"dispatch-bound", "", kPerformance, kCertain, kCertain,
     [](Program& p, bool hit) { p.launch(kCore, hit ? Kernel{kVbar, kVhalt} : Kernel{kVhalt}); }},

    // Memory
    {"read-overtakes-write", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const Address to = two_products(p);
       p.send(kCluster, drain(to, 256));
       if (!hit) p.end_round();
       p.send(kCluster, {fill(kA, word_of(to, 248), 1), gemm(1, 1, 1)});
       drain_out(p, kCluster, 1);
     }},
    {"read-overtakes-write", "after_only_the_emitting_gemm", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       p.machine().errata.completion_before_data = false;
       const Address to = two_products(p);
       ClusterInstruction sweep = emitting(gemm(16, 16, 1), to);
       sweep.acc = true;
       const ClusterInstruction load = fill(kA, word_of(to, 248), 1, 1);
       hit ? p.send(kCluster, {sweep, load, fused(to, 256)})
           : p.send(kCluster, {sweep, fused(to, 256), load});
     }},
    {"write-overtakes-read", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const Address from = two_products(p);
       p.send(kCluster, {fill(kA, from, 32), gemm(32, 1, 1)});
       drain_out(p, kCluster, 32);
       if (!hit) p.await(kCluster);
       p.send(kFarCluster, drain(word_of(from, 248), 8));
     }},
    {"unordered-writes", "", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const Address to = two_products(p);
       p.send(kCluster, drain(to, hit ? 256 : 255));
       p.send(kFarCluster, drain(word_of(to, 255), 1)).read(to, 256);
     }},
    {"unordered-writes", "between_gemm_and_fused_drain", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       const Address to = two_products(p);
       ClusterInstruction sweep = emitting(gemm(16, 16, 1), to);
       sweep.acc = true;
       p.send(kCluster, sweep)
           .send(kFarCluster, drain(word_of(to, hit ? 255 : 256), 1))
           .send(kCluster, fused(to, 256))
           .read(to, 256);
     }},
    {"unordered-writes", "behind_a_shared_fill", kError, kCertain, kPossible,
     [](Program& p, bool hit) {
       // The follower's DRAIN is dispatched first, and lands first, but has the later turn.
       const Address to = two_products(p);
       const ClusterInstruction load = fill(kA, p.random_entries(1), 1);
       p.send(kFarCluster, {shared(load, kRowMate), drain(word_of(to, 255), 1)})
           .send(kCluster, drain(to, hit ? 256 : 255))
           .send(kRowMate, shared(load, kFarCluster))
           .read(to, 256);
     }},
    
    {"unwritten-read", "memory", kWarning, kCertain, kCertain,
     [](Program& p, bool hit) { p.send(kCluster, fill(kA, p.random_fp16(hit ? 7 : 8), 1)); }},
    {"unwritten-read", "register", kWarning, kCertain, kCertain,
     [](Program& p, bool hit) { compute(p, {alu(kMov, 3, hit ? 4 : 1, 4)}); }},
    {"unwritten-read", "l1_into_a_result", kError, kCertain, kCertain,
     [](Program& p, bool hit) { compute(p, {vld(2, kL1Walk, hit ? 9 : 8)}); }},
    {"unaligned-address", "fill", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.send(kCluster, fill(kA, p.random_entries(2) + (hit ? 16 : 32), 1));
     }},
    {"unaligned-address", "stride", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.describe(kCore, kInput, {p.random_fp16(4), {Dimension{hit ? 48 : 64, 2}}})
           .launch(kCore, {vfill(kInput), kVhalt});
     }},
    {"address-outside-memory", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       multiply(p, kCluster, gemm(2, 1, 1));
       p.send(kCluster, drain({(std::uint64_t{4} << 30) - kWordBytes}, hit ? 2 : 1));
     }},
    {"unserved-aperture", "", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.machine().agent_l2 = true;
       multiply(p, kCluster, gemm(2, 1, 1));
       p.send(kCluster, drain({hit ? 0x82'0000'0000U : 0x80'0000'0000U}, 2));
     }},
    {"l2-window-bypass", "quantised", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.machine().unit_l2 = true;
       multiply(p, kCluster, gemm(4, 2, 1));
       ClusterInstruction back = fill(kA, kClusterWindow, 1);
       back.preq = !hit;
       p.send(kCluster, {drain(kClusterWindow, 8), back});
     }},
    {"l2-window-bypass", "top_word", kError, kCertain, kCertain,
     [](Program& p, bool hit) {
       p.machine().unit_l2 = true;
       multiply(p, kCluster, gemm(2, 1, 1));
       p.send(kCluster, drain(kClusterWindow + (kL2Bytes - 2 * kWordBytes), hit ? 2 : 1));
     }},
    {"completion-before-data", "", kErratum, kCertain, kPossible,
     [](Program& p, bool hit) {
       const Address to = two_products(p);
       p.send(kCluster, drain(to, 256)).await(kCluster);
       if (!hit) p.end_round();
       p.send(kFarCluster, {fill(kA, word_of(to, 248), 1), gemm(1, 1, 1)});
       drain_out(p, kFarCluster, 1);
     }},
    {"memory-port-contention", "", kPerformance, kCertain, kNot,
     [](Program& p, bool hit) {
       const ClusterInstruction load = fill(kA, p.random_entries(8), 8);
       p.send(kCluster, load).send(hit ? kRowMate : kFarCluster, load);
     }},
    {"l1-write-waits", "", kPerformance, kCertain, kNot,
     [](Program& p, bool hit) {
       p.machine().l1_ports = RamPorts::kSingle;
       p.machine().l1_rams = hit ? 1 : 2;
       p.machine().l1_interleave = Interleave::kHigh;
       multiply(p, kCluster, gemm(16, 16, 1));
       p.send(kCluster, fill(kA, p.random_entries(1), 1, 1));
     }},
});

}  // namespace

Capture HazardCase::capture(bool hit) const {
  Program program("2x2");
  build(program, hit);
  return program.machine().unit_l2 ? with_l2_windows(program.capture()) : program.capture();
}

std::span<const HazardCase> hazard_cases() { return kCases; }

Capture triggering(std::string_view id) {
  for (const HazardCase& each : kCases) {
    if (each.id == id) return each.capture(true);
  }
  throw std::invalid_argument("no case of " + std::string(id));
}

const Finding* finding_of(const Report& report, std::string_view id) {
  const auto found = std::ranges::find(report.hazards, find_hazard(id), &Finding::hazard);
  return found == report.hazards.end() ? nullptr : &*found;
}

}  // namespace ktsim::test
