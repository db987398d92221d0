// Holds what each kernel writes against the float64 shadow, and says where the error jumps and why.
#pragma once

#include <set>

#include "testbench/debug/shadow_machine.h"
#include "testbench/report/report.h"

namespace ktsim {

class Shadow {
 public:
  /// `follower` is the same machine in the fast mode, without its errata.
  explicit Shadow(const std::vector<HostedMesh>& follower);

  /// The real machine has seen a hazard in this round.
  void saw(std::string_view hazard) { seen_.emplace(hazard); }
  /// Once the follower has done it.
  void follow(const Op& op);
  /// Both machines have settled after a round of `report`. The follower takes the other's
  /// results, so that they start the next round alike.
  void finish_round(const Report& report, std::size_t round, const std::vector<HostedMesh>& real);
  [[nodiscard]] ShadowReport report() const;

 private:
  /// Of some elements against their float64 values.
  struct Distance {
    double squares = 0;
    double wanted_squares = 0;
    std::int64_t lost = 0;

    void add(double got, double wanted);
    [[nodiscard]] double error() const;
  };
  struct Call {
    KernelError named;
    Distance added{};
    Distance so_far{};
    Distance without_errata{};
    std::int64_t saturated = 0;
    bool quantises_non_finite = false;
    std::pair<double, std::string> cancellation{};
    std::set<std::string> hazards{};
  };

  [[nodiscard]] static ErrorJump explain(const Call& call, std::size_t index);

  std::vector<HostedMesh> follower_;
  ShadowMachine machine_;
  std::vector<Call> calls_;
  // Of this round.
  std::set<std::string> seen_;
  std::int64_t saturated_ = 0;
  bool quantises_non_finite_ = false;
};

}  // namespace ktsim
