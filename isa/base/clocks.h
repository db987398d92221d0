// A mesh's five clocks, and where each one's edges lie among the others'.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "isa/base/cycle.h"

namespace ktsim {

class Archive;

enum class Domain : std::uint8_t { kMesh, kCluster, kVector, kAgent, kDram };
inline constexpr std::array kDomains{Domain::kMesh, Domain::kCluster, Domain::kVector,
                                     Domain::kAgent, Domain::kDram};

/// As in the keys: `mesh`, `cluster`, `vector`, `agent` or `dram`.
std::string_view to_string(Domain domain);

/// In MHz, in the order of `Domain`.
using Rates = std::array<double, kDomains.size()>;

/// All rise together at time 0. Cycle `n` runs from edge `n` to edge `n + 1`. Ratios are those of
/// the rates in whole kHz, and are kept as fractions, so that they never drift.
class Clocks {
 public:
  explicit Clocks(const Rates& rates) : eras_{{{}, 0, rates.front()}} { set(rates); }

  [[nodiscard]] const Rates& rates() const { return rates_; }
  [[nodiscard]] double mhz(Domain domain) const { return rates_[index(domain)]; }
  [[nodiscard]] std::int64_t khz(Domain domain) const { return khz_[index(domain)]; }
  [[nodiscard]] bool same_rate(Domain one, Domain other) const { return khz(one) == khz(other); }
  [[nodiscard]] bool all_same_rate() const;

  /// The cycle of `to` in which `cycle` of `from` starts. These three pass `kNever` and `kLongAgo`.
  [[nodiscard]] Cycle during(Domain from, Cycle cycle, Domain to) const {
    if (!is_real(cycle)) return cycle;
    return same_rate(from, to) ? first(to) + (cycle - first(from)) : scaled(from, cycle, to, 0);
  }
  /// The first cycle of `to` that starts no sooner.
  [[nodiscard]] Cycle not_before(Domain from, Cycle cycle, Domain to) const {
    return is_real(cycle) ? scaled(from, cycle, to, khz(from) - 1) : cycle;
  }
  [[nodiscard]] Cycle in_mesh(Domain from, Cycle cycle) const {
    return during(from, cycle, Domain::kMesh);
  }

  /// When the reader of an asynchronous FIFO sees what its writer does in `cycle`. The edge that
  /// ends that cycle moves a pointer, and `latency - 1` of the reader's later edges pass it on.
  [[nodiscard]] Cycle crossed(Domain from, Cycle cycle, Domain to, Cycles latency) const {
    const Cycles stages = latency == 1 && !same_rate(from, to) ? 1 : latency - 1;
    return during(from, cycle + 1, to) + stages;
  }

  /// The first mesh cycle from `cycle` on that all clocks start together, and whose number is a
  /// multiple of `multiple`.
  [[nodiscard]] Cycle next_together(Cycle cycle, Cycles multiple) const;

  /// From such a mesh cycle on they run at other rates, and count on. `time` is when that cycle
  /// starts, in the caller's own unit.
  void change(const Rates& rates, Cycle cycle, std::uint64_t time);
  /// The true time at which a mesh cycle starts, or a fraction of one later.
  [[nodiscard]] double picoseconds_at(Cycle cycle, double fraction = 0) const;
  /// How often that has happened, and the cycle and the time of the last.
  [[nodiscard]] int changes() const { return changes_; }
  [[nodiscard]] Cycle first(Domain domain) const { return first_[index(domain)]; }
  [[nodiscard]] std::uint64_t first_time() const { return first_time_; }

  void persist(Archive& archive);

 private:
  static constexpr std::size_t index(Domain domain) { return static_cast<std::size_t>(domain); }
  static constexpr bool is_real(Cycle cycle) {
    return is_known(cycle) && cycle.count > kLongAgo.count / 2;
  }
  void set(const Rates& rates);
  [[nodiscard]] Cycle scaled(Domain from, Cycle cycle, Domain to, std::int64_t round_up) const;

  Rates rates_{};
  std::array<std::int64_t, kDomains.size()> khz_{};
  std::array<Cycle, kDomains.size()> first_{};
  std::uint64_t first_time_ = 0;
  struct Era {
    Cycle first;
    double picoseconds = 0;
    double mhz = 0;
  };
  std::vector<Era> eras_;  ///< Of the mesh's clock.
  int changes_ = 0;
};

}  // namespace ktsim
