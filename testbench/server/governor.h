// The daemon's clock profiles: a mesh is raised for a run, and sinks back once it has been idle.
#pragma once

#include <array>
#include <chrono>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "testbench/engine/card.h"

namespace ktsim {

/// The model's meshes all run at one set of rates, so a round gets those of the mesh that it starts
/// on.
class Governor {
 public:
  using Time = std::chrono::steady_clock::time_point;
  static constexpr std::chrono::seconds kIdleTime{10};

  explicit Governor(Card& card) : card_(card) {}

  /// Only a machine with crossings has rates that can change.
  [[nodiscard]] bool exists() const;

  /// Both throw `InputError` for a profile, a mesh or a token that does not exist.
  std::uint64_t begin(std::uint64_t client, const std::vector<std::uint64_t>& meshes,
                      const std::string& level);
  void end(std::uint64_t token, Time now);
  void end_runs_of(std::uint64_t client, Time now);
  /// Lets the meshes that have been idle for long enough sink back.
  void tick(Time now);
  /// Call it before each write to a mesh's registers.
  void prepare(int mesh);

  [[nodiscard]] nlohmann::ordered_json clocks() const;
  [[nodiscard]] nlohmann::ordered_json status() const;

 private:
  struct Run {
    std::uint64_t client = 0;
    std::vector<std::uint64_t> meshes;
    std::string level;
  };
  struct Mesh {
    std::string level;  ///< Empty while it has the machine's own rates.
    Time last_active;
  };

  Card& card_;
  std::array<Mesh, kMostMeshes> meshes_;
  std::string applied_;
  std::map<std::uint64_t, Run> runs_;
  std::uint64_t last_token_ = 0;
};

}  // namespace ktsim
