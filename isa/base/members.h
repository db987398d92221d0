// The members of an aggregate, without a list of them.
#pragma once

#include <cstddef>

namespace ktsim {
namespace internal {

struct AnyMember {
  template <class Member>
  operator Member() const;
};

/// The most initialisers that the aggregate takes.
template <class Aggregate, class... Taken>
constexpr std::size_t count_members() {
  if constexpr (requires { Aggregate{Taken{}..., AnyMember{}}; }) {
    return count_members<Aggregate, Taken..., AnyMember>();
  } else {
    return sizeof...(Taken);
  }
}

}  // namespace internal

/// Calls `visit` once, with all of them in order. The aggregate has no base and no C array.
template <class Aggregate, class Visit>
void with_members(Aggregate& value, Visit& visit) {
  constexpr std::size_t kCount = internal::count_members<Aggregate>();
  static_assert(kCount >= 1 && kCount <= 27);
  // clang-format off
#define KTSIM_WITH_MEMBERS(count, ...) \
  if constexpr (kCount == (count)) { auto& [__VA_ARGS__] = value; visit(__VA_ARGS__); }
  KTSIM_WITH_MEMBERS(1, a)
  KTSIM_WITH_MEMBERS(2, a, b)
  KTSIM_WITH_MEMBERS(3, a, b, c)
  KTSIM_WITH_MEMBERS(4, a, b, c, d)
  KTSIM_WITH_MEMBERS(5, a, b, c, d, e)
  KTSIM_WITH_MEMBERS(6, a, b, c, d, e, f)
  KTSIM_WITH_MEMBERS(7, a, b, c, d, e, f, g)
  KTSIM_WITH_MEMBERS(8, a, b, c, d, e, f, g, h)
  KTSIM_WITH_MEMBERS(9, a, b, c, d, e, f, g, h, i)
  KTSIM_WITH_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
  KTSIM_WITH_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
  KTSIM_WITH_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  KTSIM_WITH_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  KTSIM_WITH_MEMBERS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  KTSIM_WITH_MEMBERS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  KTSIM_WITH_MEMBERS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  KTSIM_WITH_MEMBERS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  KTSIM_WITH_MEMBERS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  KTSIM_WITH_MEMBERS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  KTSIM_WITH_MEMBERS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  KTSIM_WITH_MEMBERS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  KTSIM_WITH_MEMBERS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  KTSIM_WITH_MEMBERS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  KTSIM_WITH_MEMBERS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
  KTSIM_WITH_MEMBERS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
  KTSIM_WITH_MEMBERS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
  KTSIM_WITH_MEMBERS(27, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, aa)
#undef KTSIM_WITH_MEMBERS
  // clang-format on
}

}  // namespace ktsim
