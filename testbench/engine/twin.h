// The same machine without its errata, which shows what a result should have been.
#pragma once

#include <optional>

#include "testbench/engine/follower.h"
#include "testbench/hazards/finding.h"

namespace ktsim {

/// It keeps the host's operations, and runs them in the fast mode only when it is asked for a
/// result or they have piled up. So a run that meets no erratum does not pay for it.
class Twin {
 public:
  /// The errata that `hazards` allows stay on. It copies no operation of `lasting`, which may be
  /// null.
  Twin(Machine machine, const HazardOptions& hazards, std::int64_t step_limit,
       const Capture* lasting)
      : machine_(std::move(machine)),
        hazards_(hazards),
        step_limit_(step_limit),
        lasting_(lasting) {}

  void follow(const Op& op);
  /// False if it has hung or refused an operation, and so has no result to give.
  bool read(Address from, std::span<std::byte> out);

  /// It starts from another machine's `persist_contents`, and not from reset.
  void start_from(std::vector<std::byte> contents) { contents_ = std::move(contents); }
  void persist(Archive& archive);

 private:
  Follower& caught_up();

  Machine machine_;
  const HazardOptions& hazards_;
  std::int64_t step_limit_;
  const Capture* lasting_;
  std::vector<std::byte> contents_;
  Capture copies_;
  std::vector<const Op*> backlog_;  ///< Null stands for the next of the copies.
  std::size_t copied_bytes_ = 0;
  bool is_lost_ = false;
  std::optional<Follower> follower_;
};

}  // namespace ktsim
