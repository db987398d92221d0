// What some rounds cost, and what could win a part of it back.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "isa/events/events.h"

namespace ktsim {

/// What a cycle of the critical path goes to.
enum class Cause : std::uint8_t {
  kCompute,
  kDependency,
  kBank,
  kMemory,
  kPort,
  kLink,
  kMover,
  kDispatch,
  kCredit,
  kHost
};

struct CauseWords {
  Cause cause;
  std::string_view key;
  std::string_view bottleneck;
  std::string_view meaning;
};

inline constexpr auto kCauses = std::to_array<CauseWords>({
    {Cause::kCompute, "compute", "the work itself",
     "a unit computes, or moves data at its own pace"},
    {Cause::kDependency, "dependency", "pipeline latency", "a unit waits for its own results"},
    {Cause::kBank, "bank", "the L1 banks", "a unit waits for an L1 bank"},
    {Cause::kMemory, "memory", "memory", "a unit waits for its own reads and writes"},
    {Cause::kPort, "port", "a shared memory port", "its reads wait behind another unit's"},
    {Cause::kLink, "link", "the mesh", "flits are on their way, or wait for a link"},
    {Cause::kMover, "mover", "the mover", "the host waits for a mover"},
    {Cause::kDispatch, "dispatch", "dispatch", "the agent sends instructions"},
    {Cause::kCredit, "credit", "dispatch credit", "the agent is out of credit"},
    {Cause::kHost, "host", "the host", "the host writes and polls registers"},
});

struct Path {
  std::array<Cycles, kCauses.size()> cycles{};

  Cycles& operator[](Cause cause) { return cycles[static_cast<std::size_t>(cause)]; }
  Cycles operator[](Cause cause) const { return cycles[static_cast<std::size_t>(cause)]; }
  [[nodiscard]] Cycles total() const;
  [[nodiscard]] const CauseWords& largest() const;
  Path& operator+=(const Path& more);
};

/// Over all meshes.
struct Cost {
  std::int64_t rounds = 0;
  Path path;               ///< It adds up to the rounds' cycles.
  Cycles lone_cycles = 0;  ///< Of rounds that kick one unit, and none of the others of its kind.
  Cycles unit_cycles = 0;  ///< Each round's cycles, times the units that it kicks.
  std::int64_t macs = 0;
  std::int64_t lane_ops = 0;
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
  // The host's work between rounds, which is no part of their cycles.
  std::int64_t staged_flits = 0;
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_fetched = 0;

  [[nodiscard]] Cycles cycles() const { return path.total(); }
  [[nodiscard]] double mean_units() const;
  Cost& operator+=(const Cost& more);
};

Cost cost_of(const HostAccessed& transfer);

struct Advice {
  struct Place {
    std::string kernel;
    std::string caller;
    Cycles cycles_saved = 0;
    std::string change;
  };

  std::string id;
  Cycles cycles_saved = 0;  ///< If it alone is followed.
  std::string summary;
  std::vector<Place> places{};  ///< For a change of the program, the largest saving first.
  /// For a change of the machine: keys, and their values as JSON. Only that saving is measured.
  std::vector<std::pair<std::string, std::string>> set{};
};

/// The largest saving first, and none under a thousandth of `cycles`.
void rank(std::vector<Advice>& advice, Cycles cycles);

}  // namespace ktsim
