// Tries each kind of cut in ever smaller pieces, from the end, until none is left that works.
#include "testbench/regress/shrink.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "isa/base/error.h"
#include "isa/vector/step.h"
#include "testbench/assembly/assembler.h"
#include "testbench/engine/simulation.h"
#include "testbench/input/capture_writer.h"
#include "testbench/io/output_directory.h"
#include "testbench/regress/cuts.h"

namespace ktsim {
namespace {

constexpr std::string_view kShrunk = "shrunk from ";

/// What the model has against a program.
struct Conduct {
  std::set<Hazard> hazards;
  std::set<std::pair<NodeId, std::uint32_t>> faults;
  bool runs_unset_word = false;
  bool runs_into_older_upload = false;
  std::int64_t most_steps = 0;
  /// The operation that hangs, and how many of its awaits were met.
  std::optional<std::pair<std::size_t, std::size_t>> hang;

  [[nodiscard]] bool is_within(const Conduct& whole) const {
    return std::ranges::includes(whole.hazards, hazards) &&
           std::ranges::includes(whole.faults, faults) && (whole.hang || !hang) &&
           (whole.runs_unset_word || !runs_unset_word) &&
           (whole.runs_into_older_upload || !runs_into_older_upload);
  }
};

Conduct conduct_of(const Capture& capture, const RunOptions& options) {
  Conduct conduct;
  struct Core {
    int runs = 0;
    std::map<int, int> uploads;  ///< For each word, the RUNs before it was set.
    int running = 0;             ///< The same, of the word at which the RUN began.
  };
  std::map<NodeId, Core> cores;
  std::size_t awaits_met = 0;
  RunOptions own = options;
  own.observe = [&](EventStream& events) {
    events.subscribe<RoundBegan>([&](const RoundBegan& /*event*/) { awaits_met = 0; });
    events.subscribe<AwaitMet>([&](const AwaitMet& /*event*/) { ++awaits_met; });
    events.subscribe<InstructionBegan>([&](const InstructionBegan& event) {
      Core& core = cores[event.node];
      const InstructionTraits& traits = event.instruction.traits();
      if (traits.kernel_word) core.uploads[*traits.kernel_word] = core.runs;
      if (traits.returns_cycles) ++core.runs;
    });
    events.subscribe<KernelStepBegan>([&](const KernelStepBegan& event) {
      Core& core = cores[event.node];
      const auto upload = core.uploads.find(event.step.origin.pc);
      if (upload == core.uploads.end()) {
        conduct.runs_unset_word = true;
      } else if (event.step.origin.step == 1) {
        core.running = upload->second;
      } else if (upload->second != core.running) {
        conduct.runs_into_older_upload = true;
      }
      conduct.most_steps = std::max(conduct.most_steps, event.state.steps);
    });
  };
  const Report report = run_capture(capture, own);
  if (report.stopped) throw Stopped();
  for (const Finding& finding : report.hazards) {
    if (finding.hazard_class != HazardClass::kPerformance && !finding.allowed)
      conduct.hazards.insert(finding.hazard);
  }
  for (const RoundReport& round : report.rounds) {
    // A cluster has one fault, and gives a count for its code.
    for (const auto& [node, code, message] : round.faults)
      conduct.faults.emplace(node, report.machine.map.kind(node) == NodeKind::kCluster ? 0 : code);
  }
  if (report.outcome() == Outcome::kHang) conduct.hang = {report.rounds.back().op, awaits_met};
  return conduct;
}

class Legality {
 public:
  Legality(const Capture& whole, const RunOptions& options) {
    for (const Timing timing : {Timing::kFast, Timing::kTimed}) {
      Mode& mode = modes_.emplace_back(Mode{{.timing = timing,
                                             .step_limit = options.step_limit,
                                             .hazards = options.hazards,
                                             .should_stop = options.should_stop,
                                             .models = options.models},
                                            {}});
      mode.whole = conduct_of(whole, mode.options);
      // A cut can leave a loop with a huge count.
      if (mode.whole.most_steps < options.step_limit / 2)
        mode.options.step_limit = std::min(2 * mode.whole.most_steps + 1000, options.step_limit);
    }
  }

  /// It first takes out the waits for acknowledgements that no longer come.
  bool admits(Capture& candidate) const {
    try {
      for (const auto& [options, whole] : modes_) {
        Conduct conduct = conduct_of(candidate, options);
        while (!whole.hang && conduct.hang && mend(candidate, *conduct.hang))
          conduct = conduct_of(candidate, options);
        if (!conduct.is_within(whole)) return false;
      }
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

 private:
  struct Mode {
    RunOptions options;
    Conduct whole;
  };

  static bool mend(Capture& candidate, std::pair<std::size_t, std::size_t> hang) {
    auto* round = std::get_if<Artifact>(&candidate.ops.at(hang.first));
    return round != nullptr && drop_awaited_acks(*round, hang.second);
  }

  std::vector<Mode> modes_;
};

}  // namespace

void shrink(Capture& capture, const RunOptions& options,
            const std::function<bool(const Capture&)>& fails) {
  const Legality legality(capture, options);
  for (bool has_cut = true; std::exchange(has_cut, false);) {
    for (const Cut& cut : all_cuts()) {
      for (std::size_t piece = std::bit_floor(cut.count(capture)); piece > 0; piece /= 2) {
        for (std::size_t end = cut.count(capture); end > 0;) {
          const std::size_t first = end - std::min(piece, end);
          Capture candidate = cut.without(capture, first, end);
          if (!candidate.ops.empty() && legality.admits(candidate) && fails(candidate)) {
            capture = std::move(candidate);
            has_cut = true;
          }
          end = std::min(first, cut.count(capture));
        }
      }
    }
  }
}

std::vector<std::filesystem::path> shrunk_files(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> files = capture_files(directory);
  files.push_back(directory / "program.kasm");
  return files;
}

void check_free_for_shrunk(const std::filesystem::path& directory) {
  std::error_code error;
  if (std::ranges::none_of(shrunk_files(directory),
                           [&](const auto& file) { return exists(file, error); }))
    return;
  try {
    if (load_capture(directory).about.starts_with(kShrunk)) return;
  } catch (const InputError&) {
    // Then it is no capture of ours either.
  }
  throw InputError(directory.string() + ": another program is there; choose another directory");
}

void save_shrunk(const std::filesystem::path& directory, Capture capture) {
  if (!capture.about.starts_with(kShrunk))
    capture.about = std::string(kShrunk) + (capture.about.empty() ? capture.source : capture.about);
  OutputDirectory out(directory);
  OutputFile assembly = out.open(shrunk_files({}).back());
  disassemble(capture, [&](std::string_view text) { assembly.write(text); });
  assembly.commit();
  save_capture(directory, capture);
  out.commit();
}

}  // namespace ktsim
