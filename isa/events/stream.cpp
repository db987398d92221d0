// Lets subscribers rest, and wakes them in their old order.
#include "isa/events/stream.h"

#include <iterator>

namespace ktsim {

void EventStream::rest(Rest step) {
  if (std::exchange(resting_, step) == step) return;
  const auto sort_out = [step](auto& list) {
    auto all = std::exchange(list.resting, {});
    std::ranges::move(std::exchange(list.awake, {}), std::back_inserter(all));
    for (std::size_t number = 0; number < all.size(); ++number) {
      for (auto& each : all) {
        if (each.number == number)
          (step < each.rests_from ? list.awake : list.resting).push_back(std::move(each));
      }
    }
  };
  std::apply([&](auto&... lists) { (sort_out(lists), ...); }, subscribers_);
}

}  // namespace ktsim
