// Puts a warp's access to shared memory into words.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "isa/ptx/banks.h"
#include "testbench/ptx/report.h"

namespace ktsim::ptx {
namespace {

/// Whether all lanes are at `base + inner·(i % period) + outer·(i / period)`; then that, in words.
std::optional<std::string> formula(const BankUse& use, int period) {
  const int first = std::countr_zero(use.lanes);
  const auto offset = [&](int lane) {
    return std::int64_t{use.addresses[lane]} - use.addresses[first];
  };
  std::optional<std::int64_t> inner;
  std::optional<std::int64_t> outer;
  bool fits = true;
  for_each_lane(use.lanes & (use.lanes - 1), [&](int lane) {
    const int across = lane % period - first % period;
    const int down = lane / period - first / period;
    if (down == 0 && !inner) inner = offset(lane) / across;
    if (down != 0 && !outer) outer = (offset(lane) - inner.value_or(0) * across) / down;
    fits = fits && offset(lane) == inner.value_or(0) * across + outer.value_or(0) * down;
  });
  if (!fits) return std::nullopt;
  const auto term = [](std::int64_t stride, std::string_view index) -> std::string {
    if (stride == 0) return {};
    return fmt::format(" {} {}·{}", stride < 0 ? '-' : '+', std::abs(stride), index);
  };
  return fmt::format("{:#x}", use.addresses[first] - inner.value_or(0) * (first % period) -
                                  outer.value_or(0) * (first / period)) +
         term(inner.value_or(0), period == kWarpSize ? "i" : fmt::format("(i % {})", period)) +
         term(outer.value_or(0), fmt::format("(i / {})", period));
}

/// The lanes of one group that meet in a bank on the most different words.
LaneSet worst_meeting(const BankUse& use) {
  const int group = kWarpSize * kBankBytes / std::max(use.bytes, kBankBytes);
  LaneSet worst = 0;
  std::size_t most = 0;
  for_each_lane(use.lanes, [&](int lane) {
    LaneSet lanes = 0;
    std::set<std::uint32_t> words;
    for_each_lane(use.lanes, [&](int other) {
      if (other / group == lane / group &&
          bank_of(use.addresses[other]) == bank_of(use.addresses[lane]) &&
          words.insert(use.addresses[other] / kBankBytes).second)
        lanes |= LaneSet{1} << other;
    });
    if (words.size() <= most) return;
    most = words.size();
    worst = lanes;
  });
  return worst;
}

bool is_store(std::string_view statement) {
  if (statement.starts_with('@'))
    statement.remove_prefix(std::min(statement.find(' '), statement.size() - 1) + 1);
  return statement.starts_with("st") || statement.starts_with("cp") ||
         statement.starts_with("wmma.store");
}

}  // namespace

std::string access_pattern(const BankUse& use) {
  if (use.lanes == 0) return "no lane takes part";
  const bool writes = is_store(use.statement);
  const LaneSet meeting = worst_meeting(use);
  std::optional<std::string> where;
  for (int period = kWarpSize; period > 1 && !where; period /= 2) where = formula(use, period);
  std::string text;
  if (where) {
    text = use.lanes == kWholeWarp ? "lane i" : fmt::format("lane i of {:#010x}", use.lanes);
    text += writes ? " writes" : " reads";
  } else {
    where.emplace();
    for_each_lane(meeting, [&](int lane) {
      text += fmt::format("{}{}", text.empty() ? "lanes " : ", ", lane);
      *where += fmt::format("{}{:#x}", where->empty() ? "" : ", ", use.addresses[lane]);
    });
    text += writes ? " write" : " read";
  }
  if (use.worst_conflicts == 0 && !text.starts_with("lane i")) return "no stride, and no conflict";
  text += fmt::format(" {} byte{} at {}: ", use.bytes, use.bytes == 1 ? "" : "s", *where);
  if (use.worst_conflicts == 0) return text + "no conflict";
  return text + fmt::format("{} lanes in bank {}", std::popcount(meeting),
                            bank_of(use.addresses[std::countr_zero(meeting)]));
}

}  // namespace ktsim::ptx
