// The same machine without its errata, which shows what a result should have been.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "testbench/hazards/finding.h"
#include "testbench/host/driver.h"

namespace ktsim {

/// It keeps the host's operations, and runs them in the fast mode only when it is asked for a
/// result or they have piled up. So a run that meets no erratum does not pay for it.
class Twin {
 public:
  /// The errata that `hazards` allows stay on. Unless `borrows` is set, it copies each write's
  /// bytes.
  Twin(Machine machine, const HazardOptions& hazards, std::int64_t step_limit, bool borrows)
      : machine_(std::move(machine)),
        hazards_(hazards),
        step_limit_(step_limit),
        borrows_(borrows) {}

  void follow(const Op& op);
  /// False if it has hung or refused an operation, and so has no result to give.
  bool read(Address from, std::span<std::byte> out);

 private:
  void build();
  void catch_up();

  Machine machine_;
  const HazardOptions& hazards_;
  std::int64_t step_limit_;
  bool borrows_;
  Capture backlog_;
  std::size_t backlog_bytes_ = 0;
  bool is_lost_ = false;

  std::deque<Context> contexts_;
  std::vector<std::unique_ptr<Device>> devices_;
  std::optional<Driver> driver_;
};

}  // namespace ktsim
