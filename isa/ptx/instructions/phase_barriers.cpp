// `mbarrier`: a word of shared memory that counts arrivals and bytes, and that threads poll.
#include <cstring>

#include "isa/ptx/block.h"
#include "isa/ptx/instruction_table.h"

namespace ktsim::ptx {
namespace {

constexpr std::int64_t kMaxCount = (1 << 20) - 1;

/// The ISA leaves its bits opaque. An arrival's token is the state before it.
struct State {
  std::uint64_t pending : 20;
  std::uint64_t expected : 20;
  std::int64_t bytes : 23;  ///< Those that are awaited, less those that have come.
  std::uint64_t phase : 1;
};

/// One lane's turn at a barrier.
struct Turn {
  Warp& warp;
  int lane;
  std::uint32_t address;
  State state;

  [[nodiscard]] AsyncCopies& copies() const { return warp.block().copies(); }
  [[nodiscard]] std::uint32_t count(Row row) const {
    return static_cast<std::uint32_t>(warp[row][lane]);
  }
  void require(bool holds, const char* cause) const {
    if (!holds) warp.fail(Finding::Kind::kTrap, lane, cause);
  }

  void expect(std::int64_t bytes) {
    require(state.expected != 0 || state.pending != 0, "no mbarrier.init has set this barrier up");
    require(std::abs(state.bytes + bytes) <= kMaxCount, "a barrier counts at most 2^20 - 1 bytes");
    state.bytes += bytes;
    end_phase_if_due();
  }

  void arrive(std::uint32_t count) {
    require(count <= state.pending, "there are more arrivals than the barrier expects");
    state.pending -= count;
    end_phase_if_due();
  }

  void end_phase_if_due() {
    if (state.pending != 0 || state.bytes != 0) return;
    state.pending = state.expected;
    state.phase ^= 1;
    copies().end_phase(address);
  }
};

/// What the lanes at one barrier do together before their turns, and after.
struct Together {
  bool signals = false;
  std::optional<Row> has_seen_end{};
};

template <class Operate>
void take_turns(Warp& warp, Access access, Together together, const Operate& operate) {
  access.is_of_barrier = true;
  access.strength = Strength::kStrong;
  const Pointers pointers = warp.reach(access);
  AsyncCopies& copies = warp.block().copies();
  for_each_value(access.lanes, access.addresses, UINT32_MAX,
                 [&](LaneSet lanes, std::uint64_t value) {
                   const auto address = static_cast<std::uint32_t>(value);
                   if (together.signals)
                     copies.arrive(address, {warp.index(), lanes}, warp.statement());
                   for_each_lane(lanes, [&](int lane) {
                     Turn turn{warp, lane, address, {}};
                     std::memcpy(&turn.state, pointers[lane], sizeof(State));
                     operate(turn);
                     std::memcpy(pointers[lane], &turn.state, sizeof(State));
                   });
                   lanes &= together.has_seen_end ? warp.holds({*together.has_seen_end}) : 0;
                   if (lanes != 0)
                     copies.see_end(address, {warp.index(), lanes}, !warp.statement().acquires);
                 });
}

AddressOperand barrier_at(Decoder& decoder, std::size_t operand) {
  decoder.take_memory_hints();
  decoder.require_one_of({"b64"});
  const Space space = decoder.space();
  if (space != Space::kGeneric && space != Space::kShared)
    decoder.fail("this works on shared memory");
  return decoder.address(operand, space, sizeof(State));
}

/// Has each lane in turn call `operate(turn)` on the barrier at this operand.
template <class Operate>
Action on_state(Decoder& decoder, std::size_t operand, Together together, Operate operate) {
  Statement& statement = decoder.statement();
  statement.polls = statement.acquires = statement.releases = true;
  return [=, address = barrier_at(decoder, operand)](Warp& warp) {
    take_turns(warp, warp.access_at(address, Access::Kind::kAtomic, sizeof(State)), together,
               operate);
  };
}

/// It is a plain store, so other threads need a barrier before they may use it.
Action initialise(Decoder& decoder) {
  return [address = barrier_at(decoder, 0), counts = decoder.source(1, kB32)](Warp& warp) {
    const Access access = warp.access_at(address, Access::Kind::kStore, sizeof(State));
    warp.store(access, [&](int lane, std::byte* to) {
      const auto count = static_cast<std::uint32_t>(warp[counts][lane]);
      if (count == 0 || count > kMaxCount)
        warp.fail(Finding::Kind::kTrap, lane, "a count must be from 1 to 2^20 - 1");
      const State state{count, count, 0, 0};
      std::memcpy(to, &state, sizeof state);
    });
    for_each_lane(access.lanes, [&](int lane) {
      warp.block().copies().forget(static_cast<std::uint32_t>(access.addresses[lane]));
    });
  };
}

Action arrival(Decoder& decoder, bool drops) {
  decoder.take("noComplete");
  const bool expects = decoder.take("expect_tx");
  const Row token = decoder.target(0);
  const Row counts =
      expects || decoder.operands() > 2 ? decoder.source(2, kB32) : decoder.constant(1);
  return on_state(decoder, 1, {.signals = true}, [=](Turn& turn) {
    if (expects) turn.expect(turn.count(counts));
    const std::uint32_t count = expects ? 1 : turn.count(counts);
    turn.warp[token][turn.lane] = std::bit_cast<std::uint64_t>(turn.state);
    if (drops) turn.state.expected -= count;
    turn.arrive(count);
  });
}

/// `try_wait` may wait for a while, and here that is no time.
Action test(Decoder& decoder, bool may_wait) {
  decoder.statement().tests_barrier = true;
  const bool by_parity = decoder.take("parity");
  const Row is_over = decoder.target(0);
  const Row awaited = decoder.source(2, kB64);
  if (may_wait && decoder.operands() > 3) decoder.source(3, kB32);
  return on_state(decoder, 1, {.has_seen_end = is_over}, [=](Turn& turn) {
    const std::uint64_t given = turn.warp[awaited][turn.lane];
    turn.warp[is_over][turn.lane] =
        turn.state.phase ^ (by_parity ? given : std::bit_cast<State>(given).phase);
  });
}

}  // namespace

Action phase_barrier(Decoder& decoder) {
  enum class Verb : std::uint8_t {
    kInit,
    kArrive,
    kDrop,
    kTest,
    kTry,
    kExpect,
    kComplete,
    kInvalidate,
    kCount
  };
  const auto form = static_cast<Verb>(
      decoder.require_one_of({"init", "arrive", "arrive_drop", "test_wait", "try_wait", "expect_tx",
                              "complete_tx", "inval", "pending_count"}));
  switch (form) {
    case Verb::kInit: return initialise(decoder);
    case Verb::kArrive:
    case Verb::kDrop: return arrival(decoder, form == Verb::kDrop);
    case Verb::kTest:
    case Verb::kTry: return test(decoder, form == Verb::kTry);
    case Verb::kExpect:
    case Verb::kComplete:
      return on_state(
          decoder, 0, {},
          [sign = std::int64_t{form == Verb::kExpect ? 1 : -1},
           bytes = decoder.source(1, kB32)](Turn& turn) { turn.expect(sign * turn.count(bytes)); });
    case Verb::kInvalidate: return on_state(decoder, 0, {}, [](Turn& turn) { turn.state = {}; });
    case Verb::kCount: break;
  }
  decoder.require_one_of({"b64"});
  return lanewise(
      [](std::uint64_t token) -> std::uint64_t { return std::bit_cast<State>(token).pending; },
      decoder.target(0), decoder.source(1, kB64));
}

/// Without `.noinc` the arrival cancels its own increment.
Action arrive_after_copies(Decoder& decoder) {
  decoder.require_one_of({"arrive"});
  return on_state(decoder, 0, {}, [counts = decoder.take("noinc")](Turn& turn) {
    turn.copies().attach(turn.address, turn.warp.thread(turn.lane));
    if (counts) turn.arrive(1);
  });
}

void complete_bulk_copy(Warp& warp, int lane, const AddressOperand& barrier,
                        SharedMemory::Copy copy) {
  Access access = warp.access_at(barrier, Access::Kind::kAtomic, sizeof(State));
  access.lanes = LaneSet{1} << lane;
  take_turns(warp, access, {}, [&](Turn& turn) {
    turn.copies().attach(turn.address, warp.thread(lane), copy);
    turn.expect(-std::int64_t{copy.bytes});
  });
}

}  // namespace ktsim::ptx
