// Simulates a round once, and gives its timing to each later one that cannot differ from it.
#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "testbench/engine/lending_device.h"
#include "testbench/engine/round_plan.h"
#include "testbench/report/report.h"

namespace ktsim {

class Accountant;
class Checker;
class TimedMachine;

/// A reused round runs on the fast engine, under the same checks of its data. All that only the
/// timed mode knows comes from the round that was simulated: cycles, waits, margins and counts.
class RoundReuse final : private LendingDevice::Timekeeper {
 public:
  struct Mesh {
    Context& context;
    Report& report;
    Checker& checker;
  };

  /// False if it has parts whose timing no plan covers.
  static bool suits(const Machine& machine);

  /// The observers have subscribed already.
  RoundReuse(std::vector<Mesh> meshes, std::shared_ptr<TimedMachine> machine,
             Accountant& accountant);
  ~RoundReuse();

  /// Puts a device of its own in the place of each of the machine's.
  void wrap(std::vector<std::unique_ptr<Device>>& devices);
  /// Call it before each of the host's operations. `round` is null for all but a whole round.
  void expect(const Artifact* round);

 private:
  struct Kept;
  struct Current;
  using Key = std::vector<std::uint64_t>;

  void accessed() override;
  void settle() override;

  void subscribe(const Context& context);
  void note(NodeId unit, Moment moment, Cycle cycle);
  void on(const RoundBegan& event);
  void begin_recording(Current& round);
  void keep(Current& round);
  void repeat(Current& round);
  /// Ends the round, whatever has become of it.
  void leave();

  /// True if nothing of the past bears on what comes next, but for the arbiters' turns.
  [[nodiscard]] bool is_at_rest();
  [[nodiscard]] int credit_of(std::size_t mesh) const;
  /// Those of all meshes' profiles, in a row.
  [[nodiscard]] std::vector<std::int64_t*> counts() const;

  std::vector<Mesh> meshes_;
  std::shared_ptr<TimedMachine> machine_;
  Accountant& accountant_;
  std::vector<LendingDevice*> devices_;
  std::vector<std::unique_ptr<Device>> fast_;  ///< Made for the first round that is reused.
  Cycle last_activity_ = kLongAgo;
  std::unique_ptr<Current> current_;

  /// By the plan's key and the arbiters' turns.
  std::map<std::tuple<Key, Key>, std::unique_ptr<Kept>, std::less<>> cache_;
  std::size_t cached_bytes_ = 0;
  std::uint64_t rounds_ = 0;
};

}  // namespace ktsim
