// One machine with its observers, for as long as something drives it.
#pragma once

#include "testbench/engine/checkpoint.h"
#include "testbench/host/driver.h"
#include "testbench/run.h"

namespace ktsim {

/// These two are thrown through the host's calls: when `RunOptions::should_stop` says yes, and at
/// the first operation after a foreign unit has failed.
struct Stopped {};
struct ForeignUnitFailed {};

/// Traces have rested through a round that leaves work for the first that they show.
struct TracesWokeLate {};

/// What has been found since the last look, in the words of the command.
struct News {
  std::string faults;
  std::string failures;
  std::string warnings;  ///< Findings that do not fail the run.
  std::string saturation;
};

class Accountant;
class Analysis;
class CheckRelay;
class Checker;
class RoundReuse;
class TimedMachine;
class Twin;

class Simulation {
 public:
  /// Throws `InputError` if a trace cannot be written. `source` is the name that messages use.
  /// If it is to replay a capture, `replayed` must outlive it.
  Simulation(const Machine& machine, RunOptions options, const std::string& source,
             const Capture* replayed = nullptr);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  /// The first mesh's.
  [[nodiscard]] const Context& context() const;
  [[nodiscard]] Cycles cycles() const;
  [[nodiscard]] std::vector<HostedMesh> meshes() const;
  /// If the options have firmware.
  [[nodiscard]] TimedMachine& machine_with_core() const { return *with_core_; }
  /// For the driver of those meshes. Without it no erratum is judged.
  [[nodiscard]] OpListener listener();
  /// Takes on a capture's list. Throws `InputError` for an unknown id.
  void allow(const Capture& capture);

  [[nodiscard]] const std::vector<Hazard>& allowed() const { return options_.hazards.allowed; }

  /// Lets traces rest before their first round, for a caller that can answer `TracesWokeLate`.
  void can_start_again() { can_start_again_ = true; }
  /// Call it before each operation. Between rounds it takes up the mode of the next.
  void prepare(Driver& driver, const Op& op);
  /// Between rounds. The fast mode waits for a round after which the machine is idle, and the timed
  /// mode throws `InputError` if it is not.
  void change_mode(Timing timing, Driver& driver);
  /// The mode that was last asked for.
  [[nodiscard]] Timing mode() const { return options_.timing; }
  [[nodiscard]] bool has_been_timed() const { return accountant_ != nullptr; }
  /// Empty if it is. Between rounds.
  [[nodiscard]] std::string why_not_idle();
  /// For an idle machine. Returns all but the state, which goes into the archive.
  Checkpoint save(Archive& archive, Driver& driver);
  /// For a new machine. Throws `InputError` if the checkpoint is of another.
  void restore(const Checkpoint& checkpoint, Archive& archive, Driver& driver);
  [[nodiscard]] bool is_trapped() const;
  [[nodiscard]] bool has_mismatch() const;

  /// It may be asked in the middle of a round. With `again`, a finding that has failed is news once
  /// more whenever it does more harm.
  News take_news(bool again);
  /// What has been found so far.
  Report report(const std::optional<Hang>& hang, bool stopped = false);
  /// Writes the traces. Nothing may run afterwards.
  void finish(Report& report);

 private:
  struct Observed;

  [[nodiscard]] std::vector<Context*> contexts() const;
  [[nodiscard]] const std::vector<std::unique_ptr<Device>>& devices() const {
    return devices_[static_cast<std::size_t>(timing_)];
  }
  /// Makes a mode's devices, and the observers that only it has.
  void build(Timing timing);
  [[nodiscard]] bool may_reuse_rounds() const;
  void judge(const ReadOp& read, const std::vector<Checker*>& checkers);
  void take_up(Timing timing);
  void check_can_persist() const;
  void persist(Archive& archive, Driver& driver);
  /// Lets the observers rest that the next round does not need.
  void rest_observers(std::size_t round);

  RunOptions options_;
  std::vector<std::unique_ptr<Observed>> meshes_;
  std::unique_ptr<Accountant> accountant_;  ///< Null until it has been timed.
  std::unique_ptr<RoundReuse> reuse_;       ///< Null if each round is simulated.
  std::array<std::vector<std::unique_ptr<Device>>, 2> devices_;  ///< By mode, once it is used.
  std::shared_ptr<TimedMachine> with_core_;
  Timing timing_;
  std::optional<std::uint64_t> dividers_;  ///< Written in the fast mode, which has no clocks.
  std::unique_ptr<Twin> twin_;             ///< Null if no erratum can be found.
  std::unique_ptr<Analysis> analysis_;     ///< Null without traps or a shadow.
  std::unique_ptr<CheckRelay> relay_;      ///< Null if the checks run on this thread.
  bool has_told_trap_ = false;
  bool can_start_again_ = false;
};

}  // namespace ktsim
