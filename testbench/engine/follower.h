// A second machine, in the fast mode, that performs the host's operations after the first.
#pragma once

#include <deque>

#include "testbench/host/driver.h"

namespace ktsim {

class Follower {
 public:
  Follower(const Machine& machine, Numerics numerics, std::int64_t step_limit);

  [[nodiscard]] const std::vector<HostedMesh>& meshes() { return driver_.host().meshes(); }
  [[nodiscard]] Host& host() { return driver_.host(); }
  /// True once it has hung or refused an operation. Then it does no more.
  [[nodiscard]] bool is_lost() const { return is_lost_; }

  void perform(const Op& op);
  /// False if it is in the middle of something that `persist` would lose.
  [[nodiscard]] bool is_idle();
  /// It also loads what `persist_contents` has saved of another machine.
  void persist(Archive& archive);

 private:
  std::vector<HostedMesh> build(const Machine& machine, Numerics numerics, std::int64_t step_limit);

  std::deque<Context> contexts_;
  std::vector<std::unique_ptr<Device>> devices_;
  Driver driver_;
  bool is_lost_ = false;
};

}  // namespace ktsim
