// Seeded choices that come out the same with every standard library.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

#include "isa/base/word.h"

namespace ktsim::gen {

/// C++ leaves the order of a call's arguments open, so at most one of them may draw from this.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  Word word() { return {{bits(), bits(), bits(), bits()}}; }
  /// Both ends are included.
  int between(int low, int high) {
    return low + static_cast<int>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  int below(int end) { return between(0, end - 1); }
  bool one_in(int odds) { return below(odds) == 0; }

  template <class Range>
  auto pick(const Range& choices) {
    return *(std::begin(choices) + below(static_cast<int>(std::size(choices))));
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<std::initializer_list<T>>(choices);
  }

  /// From 0 to `most`. Each count of bits is as likely as another, and its two ends are favoured.
  int spread(int most) {
    const int low =
        (1 << between(0, static_cast<int>(std::bit_width(static_cast<unsigned>(most))))) / 2;
    const int high = std::clamp(2 * low - 1, 0, most);
    const int any = between(low, high);
    return pick({low, high, any, any});
  }

  /// `weight_of` gives a choice's weight. If all are zero, each is as likely as another.
  template <class Range, class Weight>
  auto weighted(const Range& choices, Weight weight_of) {
    int sum = 0;
    for (const auto& choice : choices) sum += weight_of(choice);
    if (sum == 0) return pick(choices);
    auto choice = std::begin(choices);
    for (int left = below(sum); (left -= weight_of(*choice)) >= 0;) ++choice;
    return *choice;
  }

  /// Puts `choices` in a random order.
  template <class Range>
  void shuffle(Range& choices) {
    for (int left = static_cast<int>(std::size(choices)); left > 1; --left) {
      std::iter_swap(std::begin(choices) + (left - 1), std::begin(choices) + below(left));
    }
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace ktsim::gen
