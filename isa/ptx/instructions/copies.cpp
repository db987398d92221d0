// `cp.async` and its bulk forms. The bytes move at once, but may be read only after a wait.
#include <fmt/format.h>

#include <cstring>

#include "isa/ptx/block.h"
#include "isa/ptx/instructions/scalar.h"

namespace ktsim::ptx {
namespace {

constexpr std::uint64_t kBulkGrain = 16;
constexpr std::size_t kLargestCopy = 16;

/// Takes the hints. Returns the count of operands without a cache's policy.
std::size_t operands_without_policy(Decoder& decoder) {
  const bool has_policy = decoder.take("L2::cache_hint");
  if (has_policy) decoder.source(decoder.operands() - 1, kB64);
  decoder.take_memory_hints();
  return decoder.operands() - (has_policy ? 1 : 0);
}

Action small_copy(Decoder& decoder) {
  const bool has_size = operands_without_policy(decoder) > 3;
  const std::uint64_t bytes = decoder.integer(2);
  if (decoder.space() != Space::kShared || decoder.space() != Space::kGlobal ||
      (bytes != 4 && bytes != 8 && bytes != kLargestCopy))
    decoder.fail("this copies 4, 8 or 16 bytes from global to shared memory");
  const AddressOperand to = decoder.address(0, Space::kShared, static_cast<int>(bytes));
  const AddressOperand from = decoder.address(1, Space::kGlobal, 1);
  // It says how many bytes are read, or as a predicate that none are. Zeros stand for the rest.
  const bool is_flag = has_size && decoder.type_of(3) == kPred;
  const Row size = has_size ? decoder.source(3, kB32) : decoder.constant(bytes);
  return [=](Warp& warp) {
    const Access source = warp.access_at(from, Access::Kind::kLoad, 1);
    std::array<std::array<std::byte, kLargestCopy>, kWarpSize> data{};
    for_each_lane(warp.active(), [&](int lane) {
      const std::uint64_t given = warp[size][lane];
      const std::uint64_t read =
          is_flag ? (given % 2 != 0 ? 0 : bytes) : std::min(given & UINT32_MAX, bytes);
      if (read != 0)
        std::memcpy(data[lane].data(), warp.reach_global(lane, source.addresses[lane], read, false),
                    read);
    });
    Access target = warp.access_at(to, Access::Kind::kStore, static_cast<int>(bytes));
    target.is_in_flight = true;
    warp.store(target,
               [&](int lane, std::byte* place) { std::memcpy(place, data[lane].data(), bytes); });
    for_each_lane(warp.active(), [&](int lane) {
      warp.block().copies().start(
          warp.thread(lane),
          {static_cast<std::uint32_t>(target.addresses[lane]), static_cast<std::uint32_t>(bytes),
           static_cast<std::uint32_t>(warp.statement().number)});
    });
  };
}

Action on_groups(bool commits, std::optional<std::uint64_t> left) {
  return [=](Warp& warp) {
    for_each_lane(warp.active(), [&](int lane) {
      if (commits) warp.block().copies().commit(warp.thread(lane));
      if (left) warp.block().copies().wait(warp.thread(lane), *left);
    });
  };
}

using Transfer = std::function<void(std::byte* to, const std::byte* from, std::size_t size)>;

Transfer reduction(Decoder& decoder) {
  const Type type = type_among(decoder, "b32 b64 u32 u64 s32 s64 f16 bf16 f32 f64");
  return [type, combine = take_combination(decoder, type, true).first](
             std::byte* to, const std::byte* from, std::size_t size) {
    for (std::size_t at = 0; at < size; at += type.bytes()) {
      Bits old = 0;
      Bits operand = 0;
      std::memcpy(&old, to + at, type.bytes());
      std::memcpy(&operand, from + at, type.bytes());
      const Bits result = combine(old, operand, false);
      std::memcpy(to + at, &result, type.bytes());
    }
  };
}

Action bulk_copy(Decoder& decoder, const Transfer& transfer) {
  operands_without_policy(decoder);
  const Space to_space = decoder.space();
  const Space from_space = decoder.space();
  const bool has_barrier = to_space == Space::kShared;
  if (from_space == Space::kShared ? !has_barrier && to_space != Space::kGlobal
                                   : from_space != Space::kGlobal || !has_barrier)
    decoder.fail("this copies between global and shared memory");
  decoder.require_one_of({has_barrier ? "mbarrier::complete_tx::bytes" : "bulk_group"});
  const AddressOperand to = decoder.address(0, to_space, kBulkGrain);
  const AddressOperand from = decoder.address(1, from_space, kBulkGrain);
  const Row sizes = decoder.source(2, kB32);
  const auto barrier =
      has_barrier ? std::optional(decoder.address(3, Space::kShared, 8)) : std::nullopt;
  return [=](Warp& warp) {
    const Lanes targets = warp.access_at(to, Access::Kind::kStore, 1).addresses;
    const Lanes sources = warp.access_at(from, Access::Kind::kLoad, 1).addresses;
    for_each_lane(warp.active(), [&](int lane) {
      const auto size = static_cast<std::uint32_t>(warp[sizes][lane]);
      if ((targets[lane] | sources[lane] | size) % kBulkGrain != 0) {
        warp.fail(
            Finding::Kind::kBadAccess, lane,
            fmt::format("it copies {} bytes from {:#x} to {:#x}, and each must be a multiple of {}",
                        size, sources[lane], targets[lane], kBulkGrain));
      }
      if (size == 0) return;
      const auto reach = [&](Space space, std::uint64_t address, bool writes) {
        return space == Space::kShared ? warp.reach_bulk(lane, address, size, writes)
                                       : warp.reach_global(lane, address, size, writes);
      };
      const std::byte* source = reach(from_space, sources[lane], false);
      transfer(reach(to_space, targets[lane], true), source, size);
      if (!barrier) return warp.block().note_progress();
      complete_bulk_copy(warp, lane, *barrier,
                         {static_cast<std::uint32_t>(targets[lane]), size,
                          static_cast<std::uint32_t>(warp.statement().number)});
    });
  };
}

Action bulk(Decoder& decoder, bool reduces) {
  if (reduces) return bulk_copy(decoder, reduction(decoder));
  if (decoder.take("commit_group")) return nothing();
  if (decoder.take("wait_group")) {
    decoder.take("read");
    decoder.integer(0);
    return nothing();
  }
  if (!decoder.take("prefetch")) return bulk_copy(decoder, std::memmove);
  decoder.require_one_of({"L2"});
  operands_without_policy(decoder);
  decoder.address(0, decoder.space(), kBulkGrain);
  decoder.source(1, kB32);
  return nothing();
}

}  // namespace

Action copy_async(Decoder& decoder) {
  decoder.require_one_of({"async"});
  if (decoder.take("bulk")) return bulk(decoder, decoder.take("reduce"));
  if (decoder.take("mbarrier")) return arrive_after_copies(decoder);
  if (decoder.take("commit_group")) return on_groups(true, std::nullopt);
  if (decoder.take("wait_all")) return on_groups(true, 0);
  return decoder.take("wait_group") ? on_groups(false, decoder.integer(0)) : small_copy(decoder);
}

}  // namespace ktsim::ptx
