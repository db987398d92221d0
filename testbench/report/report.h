// What a run found out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/agent/device.h"
#include "isa/events/events.h"
#include "isa/events/mismatch.h"
#include "isa/machine/machine.h"
#include "isa/numerics/arithmetic.h"
#include "testbench/hazards/finding.h"
#include "testbench/input/capture.h"
#include "testbench/report/cost.h"
#include "testbench/report/error_report.h"

namespace ktsim {

class Archive;

inline constexpr int kReportVersion = 1;

enum class Outcome : std::uint8_t { kOk, kFault, kHang, kMismatch };

enum class Verdict : std::uint8_t {
  kSound,
  kWrong,      ///< A fault, a hang, a mismatch, a trap, or a finding that fails the run.
  kUnchecked,  ///< None of those, but the hazard checks were off or the run was stopped.
};

struct FaultReport {
  NodeId node;
  std::uint32_t code = 0;  ///< The signal's argument. A cluster gives its count of instructions.
  std::string message;
};

struct RoundReport {
  std::size_t op = 0;
  std::optional<Cycles> cycles;
  Cycles settle_cycles = 0;
  std::vector<FaultReport> faults;
  double clock_mhz = 0;  ///< The mesh's, which a host can change between rounds.
  std::string kernel{};
  Cost cost{};  ///< In the timed mode, and in the first mesh's report.
};

struct SaturationReport {
  std::size_t round = 0;
  Saturated site;
  int mesh = 0;
};

struct HangReport {
  std::size_t round = 0;
  std::string host;  ///< What the host waits for.
  struct Wait {
    NodeId node;
    std::string message;
  };
  std::vector<Wait> waits;
};

/// A unit that took the place of a model.
struct ForeignReport {
  NodeId node;
  std::int64_t received = 0;
  std::int64_t sent = 0;
  std::int64_t instructions = 0;
  std::int64_t completions = 0;
  std::optional<std::string> failure;  ///< It makes the outcome a mismatch.
  Cycle trouble_at = kNever;           ///< Its first fault, or its last flit before the failure.
  std::optional<LockstepTally> lockstep;
};

/// How the control core's run ended.
struct FirmwareReport {
  std::string source;
  std::int64_t instructions = 0;
  std::optional<Cycles> cycles;  ///< From reset.
  std::optional<std::int32_t> exit_code;
  std::uint32_t pc = 0;  ///< Of the last instruction.
  std::string symbol{};  ///< As in `main+0x1c`, or empty.
  std::string instruction{};
  Outcome outcome = Outcome::kOk;
  std::string problem{};
};

/// What a unit's cycles went to. They add up to the run's.
enum class Use : std::uint8_t {
  kBusy,
  kIdle,
  kDispatch,
  kCredit,
  kMemory,
  kLink,
  kBank,
  kDependency
};
inline constexpr std::size_t kUses = 8;
inline constexpr std::array kStalls{Use::kDispatch, Use::kCredit, Use::kMemory,
                                    Use::kLink,     Use::kBank,   Use::kDependency};
std::string_view to_string(Use use);

struct UnitProfile {
  NodeId node;
  NodeKind kind{};
  std::int64_t instructions = 0;
  std::array<Cycles, kUses> cycles{};

  Cycles& operator[](Use use) { return cycles[static_cast<std::size_t>(use)]; }
  Cycles operator[](Use use) const { return cycles[static_cast<std::size_t>(use)]; }
};

struct LinkProfile {
  Link link;
  std::int64_t flits = 0;
};

struct BankProfile {
  BankId bank;
  std::int64_t reads = 0;
  std::int64_t writes = 0;
};

/// The writes that meet a read at a RAM, or at a vector core's another write.
struct Conflicts {
  std::int64_t count = 0;
  Cycles stalled = 0;      ///< What they have waited.
  Cycles would_stall = 0;  ///< What they would wait besides, if the RAM had a single port.

  Conflicts& operator+=(const Conflicts& more) {
    return *this = {count + more.count, stalled + more.stalled, would_stall + more.would_stall};
  }
};

struct RamProfile {
  BankId side;
  int ram = 0;
  Conflicts conflicts{};
};

/// Where the time went. Only the timed mode has one.
struct Profile {
  std::vector<UnitProfile> units;
  std::vector<LinkProfile> links;
  std::vector<BankProfile> banks;
  std::vector<RamProfile> rams;
  std::int64_t macs = 0;
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;

  /// Appends each of its counts.
  void list_counts(std::vector<std::int64_t*>& all);
};

/// What a mesh can do in one of its cycles.
struct Peaks {
  double macs = 0;
  double lane_ops = 0;
  double bytes = 0;  ///< To memory, and as many from it.

  static Peaks of(const Machine& machine);
};

struct Report {
  std::string source;
  Machine machine;
  Timing timing{};
  Numerics numerics{};

  bool stopped = false;  ///< On request, before its end. Then the rest is incomplete.
  bool paused = false;   ///< It has stopped where it was meant to: after a round, or at a trap.
  /// How many rounds its checkpoint holds. They are fewer than it has run if the last left work.
  std::optional<std::size_t> saved_rounds;
  bool traced = false;  ///< Traces were written.
  std::vector<RoundReport> rounds;
  /// Of the timed rounds since it started or resumed, those that took an earlier one's timing.
  std::int64_t reused_rounds = 0;
  std::optional<HangReport> hang;
  bool used_links = false;  ///< This mesh has sent or passed on a packet.
  bool checked = false;
  bool faults_allowed = false;
  std::vector<ClampedInput> clamped_inputs;
  std::vector<Finding> hazards;  ///< By class, the errors first, and then by time.
  std::vector<Margin> margins;   ///< The tightest first.
  std::int64_t saturated = 0;
  std::vector<SaturationReport> saturations;  ///< The first `kListedSaturations` words.
  std::optional<Profile> profile;
  std::vector<OpNamed> names;           ///< In the order of the operations.
  std::vector<HostAccessed> transfers;  ///< The host's, to and from all meshes.
  std::vector<Advice> advice;           ///< The largest saving first.
  std::vector<ForeignReport> foreign;   ///< The profile's units and banks leave these out.
  std::optional<FirmwareReport> firmware;
  std::optional<TrapReport> trap;
  std::optional<ShadowReport> shadow;
  /// With several meshes, the hazards, the saturations, the outcome and the verdict cover them all,
  /// and the rest is the first one's. The rounds and their cycles are the same in each.
  std::vector<Report> other_meshes;

  static constexpr std::size_t kListedSaturations = 1000;

  /// Of all foreign units. Nothing if none is in lockstep.
  [[nodiscard]] std::optional<LockstepTally> lockstep() const;
  [[nodiscard]] Outcome outcome() const;
  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] bool program_is_wrong() const { return verdict() == Verdict::kWrong; }
  /// Sums over the rounds; zero in the fast mode.
  [[nodiscard]] Cycles cycles() const;
  [[nodiscard]] Cycles settle_cycles() const;
  [[nodiscard]] double seconds() const;

  [[nodiscard]] const Names& names_of(std::size_t op) const;
  /// What the bytes at `address` are called as of an operation. Null if they have no name.
  [[nodiscard]] const TensorName* tensor_at(Address address, std::size_t op) const;
  /// Of all rounds and transfers.
  [[nodiscard]] Cost cost() const;
  /// Of all RAMs of all meshes. None in the fast mode.
  [[nodiscard]] Conflicts conflicts() const;

  /// A count's share of one a cycle, with the time that the writes take to settle included.
  [[nodiscard]] double rate(std::int64_t count) const;
  [[nodiscard]] double share_of_peak_macs() const;
  /// The agent's paths to and from DRAM move a word a cycle each.
  [[nodiscard]] double share_of_bandwidth(std::int64_t bytes) const;

  /// What its rounds have put into it directly.
  void persist(Archive& archive);
};

std::string_view to_string(Outcome outcome);
std::string_view to_string(Verdict verdict);
/// The keys whose values no recording of the RTL checks, and which so make a timed run a
/// prediction.
std::vector<std::string> uncalibrated_parts(const Report& report);

/// The `ktsim-report` format.
std::string to_json_text(const Report& report);
/// The report of a run whose input was refused.
std::string refusal_json_text(std::string_view message);

/// A screenful for a person.
std::string summary_text(const Report& report);
/// What holds the critical path up, in a sentence or two. Needs a profile.
std::string bottleneck_text(const Report& report);
/// The faults and the hang, each with its file, operation and cause.
std::string problems_text(const Report& report);
/// Empty unless the operation is a round of a named kernel.
std::string kernel_of(const Report& report, std::size_t op);
/// As in `matmul:0 at model.py:12`. Either part may be empty.
std::string place_text(std::string_view kernel, std::string_view caller);
/// As in `matmul:0 at model.py:12, in layer 3 / attention`. Empty if the operation has no names.
std::string names_text(const Report& report, std::size_t op);
std::string names_text(std::string_view kernel, const Names& names);
/// The same as an indented line of a message, or nothing.
std::string names_line(const Report& report, std::size_t op);
/// The named tensors that hold an address in a finding's message, or its spoilt results.
std::vector<std::string> tensors_of(const Report& report, const Finding& finding);
std::string fault_text(const Report& report, std::size_t round, const FaultReport& fault);
/// Both are empty if the report has none.
std::string trap_text(const Report& report);
std::string shadow_text(const Report& report);
/// Why the verdict is not `sound`, as one clause.
std::string cause_text(const Report& report);
/// What `--allow` would take for a wrong run to pass, as in `a,b`. Empty if no list would do.
std::string ids_to_allow(const Report& report);
/// A warning, or nothing if no element saturated.
std::string saturation_text(const Report& report);
std::string clamped_text(const ClampedInput& input);
std::string finding_text(const Report& report, const Finding& finding);
/// As in `cluster (1,1)` or `router (1,1) of mesh 2`.
std::string place_text(const Report& report, const HazardSite& site);
/// Each finding that fails the run, or is of class `least` or graver and not allowed.
std::string findings_text(const Report& report, HazardClass least);
/// As in `1 error, 3 performance`.
std::string hazard_counts_text(const Report& report);
/// As in `12 cycles`, or with several clocks `12 cluster cycles`.
std::string slack_text(const Report& report, const Margin& margin);
std::string margins_text(const Report& report);

}  // namespace ktsim
