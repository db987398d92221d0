// `mbarrier`: a word of shared memory that counts arrivals, and that threads poll.
#include <cstring>

#include "isa/ptx/block.h"
#include "isa/ptx/instruction_table.h"

namespace ktsim::ptx {
namespace {

constexpr std::uint32_t kMaxCount = (1 << 20) - 1;

/// The ISA leaves its bits opaque. An arrival's token is the state before it.
struct State {
  std::uint32_t pending;
  std::uint32_t expected : 31;
  std::uint32_t phase : 1;
};

/// Has each lane in turn call `operate(warp, lane, state)` on the barrier at this operand.
template <class Operate>
Action on_state(Decoder& decoder, std::size_t operand, Access::Kind kind, Operate operate) {
  decoder.statement().polls = true;
  decoder.take_memory_hints();
  decoder.require_one_of({"b64"});
  const Space space = decoder.space();
  if (space != Space::kGeneric && space != Space::kShared)
    decoder.fail("this works on shared memory");
  return [=, address = decoder.address(operand, space, sizeof(State))](Warp& warp) {
    const Pointers pointers = warp.reach(warp.access_at(address, kind, sizeof(State)));
    for_each_lane(warp.active(), [&](int lane) {
      State state;
      std::memcpy(&state, pointers[lane], sizeof state);
      operate(warp, lane, state);
      std::memcpy(pointers[lane], &state, sizeof state);
    });
  };
}

void arrive(Warp& warp, int lane, State& state, std::uint32_t count) {
  if (count > state.pending)
    warp.fail(Finding::Kind::kTrap, lane, "there are more arrivals than the barrier expects");
  if ((state.pending -= count) != 0) return;
  state.pending = state.expected;
  state.phase ^= 1;
  warp.block().shared().synchronise();
}

Action initialise(Decoder& decoder) {
  return on_state(decoder, 0, Access::Kind::kStore,
                  [counts = decoder.source(1, kB32)](Warp& warp, int lane, State& state) {
                    const auto count = static_cast<std::uint32_t>(warp[counts][lane]);
                    if (count == 0 || count > kMaxCount)
                      warp.fail(Finding::Kind::kTrap, lane, "a count must be from 1 to 2^20 - 1");
                    state = {count, count, 0};
                  });
}

Action arrival(Decoder& decoder, bool drops) {
  decoder.take("noComplete");
  const Row token = decoder.target(0);
  const Row counts = decoder.operands() > 2 ? decoder.source(2, kB32) : decoder.constant(1);
  return on_state(decoder, 1, Access::Kind::kAtomic, [=](Warp& warp, int lane, State& state) {
    const auto count = static_cast<std::uint32_t>(warp[counts][lane]);
    warp[token][lane] = std::bit_cast<std::uint64_t>(state);
    if (drops) state.expected -= count;
    arrive(warp, lane, state, count);
  });
}

Action test(Decoder& decoder) {
  decoder.statement().tests_barrier = true;
  const bool by_parity = decoder.take("parity");
  const Row is_over = decoder.target(0);
  const Row awaited = decoder.source(2, kB64);
  return on_state(decoder, 1, Access::Kind::kAtomic, [=](Warp& warp, int lane, State& state) {
    const std::uint64_t given = warp[awaited][lane];
    warp[is_over][lane] = state.phase ^ (by_parity ? given : std::bit_cast<State>(given).phase);
  });
}

}  // namespace

Action phase_barrier(Decoder& decoder) {
  enum class Verb : std::uint8_t { kInit, kArrive, kDrop, kTest, kInvalidate, kCount };
  const auto form = static_cast<Verb>(decoder.require_one_of(
      {"init", "arrive", "arrive_drop", "test_wait", "inval", "pending_count"}));
  switch (form) {
    case Verb::kInit: return initialise(decoder);
    case Verb::kArrive:
    case Verb::kDrop: return arrival(decoder, form == Verb::kDrop);
    case Verb::kTest: return test(decoder);
    case Verb::kInvalidate:
      return on_state(decoder, 0, Access::Kind::kAtomic,
                      [](Warp&, int, State& state) { state = {}; });
    case Verb::kCount: break;
  }
  decoder.require_one_of({"b64"});
  return lanewise([](std::uint64_t token) { return std::bit_cast<State>(token).pending; },
                  decoder.target(0), decoder.source(1, kB64));
}

/// Copies are made at once, so the arrival is too. Without `.noinc` it cancels its own increment.
Action arrive_after_copies(Decoder& decoder) {
  decoder.require_one_of({"arrive"});
  return on_state(decoder, 0, Access::Kind::kAtomic,
                  [counts = decoder.take("noinc")](Warp& warp, int lane, State& state) {
                    if (counts) arrive(warp, lane, state, 1);
                  });
}

}  // namespace ktsim::ptx
