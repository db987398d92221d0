// Shuffles, votes, matches and reductions among the lanes of a warp.
#include <algorithm>

#include "isa/ptx/instructions/warp.h"

namespace ktsim::ptx {
namespace {

/// Those that take part together with `lane`. Each lane gives a mask of its own.
LaneSet peers(Warp& warp, const Warp::Offers& offers, Row members, int lane) {
  return static_cast<LaneSet>(warp[members][lane]) & offers.lanes;
}

/// The older forms, without `.sync`, take whichever lanes are there.
Row optional_members(Decoder& decoder, std::size_t operand) {
  return decoder.take("sync") ? decoder.members(operand) : decoder.constant(kWholeWarp);
}

}  // namespace

Action shuffle(Decoder& decoder) {
  enum class Mode : std::uint8_t { kUp, kDown, kButterfly, kIndex };
  const auto mode = static_cast<Mode>(decoder.require_one_of({"up", "down", "bfly", "idx"}));
  decoder.require_one_of({"b32"});
  const Row target = decoder.target(0);
  const std::optional<Row> in_range = decoder.second_target(0);
  const Row source = decoder.source(1, kB32);
  decoder.statement().offer = Condition{source};
  const Row distances = decoder.source(2, kB32);
  const Row limits = decoder.source(3, kB32);
  optional_members(decoder, 4);
  return [=](Warp& warp) {
    const Lanes values = warp.offers().values;
    std::array<int, kWarpSize> origins;
    for_each_lane(warp.active(), [&](int lane) {
      const auto distance = static_cast<int>(warp[distances][lane] % kWarpSize);
      const auto clamp = static_cast<int>(warp[limits][lane] % kWarpSize);
      const auto segment = static_cast<int>((warp[limits][lane] >> 8) % kWarpSize);
      const int limit = (lane & segment) | (clamp & ~segment);
      const int from = mode == Mode::kUp          ? lane - distance
                       : mode == Mode::kDown      ? lane + distance
                       : mode == Mode::kButterfly ? lane ^ distance
                                                  : (lane & segment) | (distance & ~segment);
      const bool is_valid = mode == Mode::kUp ? from >= limit : from <= limit;
      warp[target][lane] = values[origins[lane] = is_valid ? from : lane];
      if (in_range) warp[*in_range][lane] = is_valid ? 1 : 0;
    });
    if (warp.statement().follows_unset) warp.shuffle_unset(target, source, origins);
  };
}

Action vote(Decoder& decoder) {
  enum class Mode : std::uint8_t { kAll, kAny, kUniform, kBallot };
  const auto mode = static_cast<Mode>(decoder.require_one_of({"all", "any", "uni", "ballot"}));
  decoder.require_one_of({mode == Mode::kBallot ? "b32" : "pred"});
  const Row target = decoder.target(0);
  decoder.statement().offer = decoder.condition(1);
  const Row members = optional_members(decoder, 2);
  return [=](Warp& warp) {
    const Warp::Offers offers = warp.offers();
    LaneSet votes = 0;
    for_each_lane(offers.lanes, [&](int lane) { votes |= offers.values[lane] % 2 << lane; });
    for_each_lane(warp.active(), [&](int lane) {
      const LaneSet voters = peers(warp, offers, members, lane);
      const LaneSet ayes = votes & voters;
      const bool passes = mode == Mode::kAny   ? ayes != 0
                          : mode == Mode::kAll ? ayes == voters
                                               : ayes == 0 || ayes == voters;
      warp[target][lane] = mode == Mode::kBallot ? ayes : static_cast<LaneSet>(passes);
    });
  };
}

Action match(Decoder& decoder) {
  decoder.require_one_of({"sync"});
  const bool needs_all = decoder.require_one_of({"any", "all"}) == 1;
  const Type type = decoder.require_one_of({"b32", "b64"}) == 0 ? kB32 : kB64;
  const Row target = decoder.target(0);
  const std::optional<Row> all_match = decoder.second_target(0);
  if (all_match && !needs_all) decoder.fail("only match.all sets a predicate");
  decoder.statement().offer = Condition{decoder.source(1, type)};
  const Row members = decoder.members(2);
  return [=](Warp& warp) {
    const Warp::Offers offers = warp.offers();
    const Lanes& values = offers.values;
    for_each_lane(warp.active(), [&](int lane) {
      const LaneSet others = peers(warp, offers, members, lane);
      LaneSet same = 0;
      for_each_lane(others, [&](int other) {
        if (((values[other] ^ values[lane]) & type.mask()) == 0) same |= LaneSet{1} << other;
      });
      warp[target][lane] = needs_all && same != others ? 0 : same;
      if (all_match) warp[*all_match][lane] = same == others ? 1 : 0;
    });
  };
}

Action reduce_lanes(Decoder& decoder) {
  using Value = std::int64_t;
  static constexpr auto kOperations = std::to_array<Value (*)(Value, Value)>({
      [](Value a, Value b) { return a + b; },
      [](Value a, Value b) { return std::min(a, b); },
      [](Value a, Value b) { return std::max(a, b); },
      [](Value a, Value b) { return a & b; },
      [](Value a, Value b) { return a | b; },
      [](Value a, Value b) { return a ^ b; },
  });
  decoder.require_one_of({"sync"});
  const int operation = decoder.require_one_of({"add", "min", "max", "and", "or", "xor"});
  const bool is_signed = (operation < 3 ? decoder.require_one_of({"u32", "s32"})
                                        : decoder.require_one_of({"b32"})) == 1;
  const Type type = is_signed ? Type{Type::Kind::kSigned} : kB32;
  const Row target = decoder.target(0);
  decoder.statement().offer = Condition{decoder.source(1, type)};
  const Row members = decoder.members(2);
  return [=](Warp& warp) {
    const Warp::Offers offers = warp.offers();
    const Lanes& values = offers.values;
    const auto value_of = [&](int lane) { return static_cast<Value>(type.extend(values[lane])); };
    for (LaneSet left = warp.active(); left != 0;) {
      const int first = std::countr_zero(left);
      const LaneSet group = peers(warp, offers, members, first) | LaneSet{1} << first;
      Value result = value_of(first);
      for_each_lane(group & ~(LaneSet{1} << first),
                    [&](int lane) { result = kOperations[operation](result, value_of(lane)); });
      for_each_lane(group & left, [&](int lane) { warp[target][lane] = result; });
      left &= ~group;
    }
  };
}

/// The lowest lane is the leader.
Action elect(Decoder& decoder) {
  decoder.require_one_of({"sync"});
  const Row leader = decoder.target(0);
  const std::optional<Row> is_leader = decoder.second_target(0);
  if (!is_leader) decoder.fail("an operand of the form d|p is missing");
  decoder.statement().offer = Condition{decoder.constant(0)};
  return [=, members = decoder.members(1)](Warp& warp) {
    const Warp::Offers offers = warp.offers();
    for_each_lane(warp.active(), [&](int lane) {
      const int first = std::countr_zero(peers(warp, offers, members, lane));
      warp[leader][lane] = first;
      warp[*is_leader][lane] = first == lane ? 1 : 0;
    });
  };
}

Action active_mask(Decoder& decoder) {
  decoder.require_one_of({"b32"});
  return [target = decoder.target(0)](Warp& warp) {
    for_each_lane(warp.active(), [&](int lane) { warp[target][lane] = warp.active(); });
  };
}

}  // namespace ktsim::ptx
