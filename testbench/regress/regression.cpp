// Runs the cases in waves, steers each wave by those before it, and shrinks the first failures.
#include "testbench/regress/regression.h"

#include <chrono>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <set>

#include "isa/base/error.h"
#include "testbench/assembly/assembler.h"
#include "testbench/gen/generate.h"
#include "testbench/regress/cuts.h"
#include "testbench/regress/shrink.h"
#include "testbench/regress/steering.h"
#include "testbench/regress/trial.h"

namespace ktsim {
namespace {

using nlohmann::json;

constexpr std::size_t kWaves = 4;
/// A design may take this many times the cycles of the model's longest round over one flit.
constexpr Cycles kMostSlowdown = 64;

std::string packed(const json& result) {
  const std::vector<std::uint8_t> bytes = json::to_cbor(result);
  return {bytes.begin(), bytes.end()};
}

class Runner {
 public:
  explicit Runner(const RegressionOptions& options) : options_(options) {
    for (const Seat& seat : options.seats(0)) seated_.push_back(seat.node);
  }

  Regression run() {
    plan();
    const std::size_t captures = options_.captures.size();
    const std::size_t seeds = result_.cases.size() - captures;
    const std::size_t waves = options_.steers ? kWaves : 1;
    for (std::size_t wave = 1, first = 0; wave <= waves; ++wave) {
      const std::size_t end = captures + (seeds * wave + waves - 1) / waves;
      const gen::Weights weights = steered_weights(options_.generator, result_.coverage);
      for (std::size_t at = first; at < end && first > 0; ++at) {
        if (auto& generated = result_.cases[at].generated) generated->weights = weights;
      }
      run_wave(std::exchange(first, end), end);
    }
    shrink_some();
    return std::move(result_);
  }

 private:
  void plan() {
    for (const std::filesystem::path& path : options_.captures)
      result_.cases.push_back({path.string(), {}, path, options_.back_pressure.value_or(1)});
    if (!options_.seeds) return;
    gen::Options generated = options_.generator;
    for (generated.seed = options_.seeds->first;; ++generated.seed) {
      // Some bugs show only at full rate.
      const auto own = static_cast<std::uint32_t>(generated.seed % 4 == 0 ? 0 : generated.seed);
      result_.cases.push_back({"seed " + std::to_string(generated.seed),
                               generated,
                               {},
                               options_.back_pressure.value_or(own)});
      if (generated.seed == options_.seeds->second) return;
    }
  }

  [[nodiscard]] Capture capture_of(const Case& one) const {
    if (!one.generated) return options_.load(one.path);
    gen::Generated generated = gen::generate(*one.generated);
    gen::confirm_legal(generated, options_.run.step_limit);
    generated.capture.source = one.name;
    return std::move(generated.capture);
  }

  [[nodiscard]] RunOptions seated(const Case& one) const {
    RunOptions options = options_.run;
    options.seats = options_.seats(one.back_pressure);
    options.silent_cycles = one.silent_cycles;
    options.hazards.check = false;
    return options;
  }

  [[nodiscard]] std::string try_case(Case one) const {
    const auto began = std::chrono::steady_clock::now();
    const Capture capture = capture_of(one);
    Coverage coverage;
    RunOptions fast = options_.run;
    fast.timing = Timing::kFast;
    coverage.add(capture, fast, seated_);
    one.silent_cycles = options_.run.silent_cycles;
    for (const RoundReport& round : run_capture(capture, options_.run).rounds)
      one.silent_cycles = std::max(one.silent_cycles, kMostSlowdown * round.cycles.value_or(0));

    const Report report = run_capture(capture, seated(one));
    const std::optional<std::string> failure = design_failure(report, capture, options_.run);
    const LockstepTally tally = report.lockstep().value_or(LockstepTally{});
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began;
    return packed({failure.value_or(""), failure_kind(report), tally.flits, tally.writes,
                   one.silent_cycles, spent.count(), report.outcome(), coverage.hits()});
  }

  void take(Case& one, const TaskResult& result) {
    if (result.failed) {
      one.status = Case::Status::kRefused;
      one.message = result.text;
      return;
    }
    const json fields = json::from_cbor(result.text);
    Outcome outcome{};
    std::vector<std::int64_t> hits;
    auto all = std::tie(one.message, one.kind, one.flits, one.writes, one.silent_cycles,
                        one.seconds, outcome, hits);
    std::size_t index = 0;
    std::apply([&](auto&... each) { (fields.at(index++).get_to(each), ...); }, all);
    one.status = !one.message.empty() ? Case::Status::kFailed
                 : one.flits == 0     ? Case::Status::kIdle
                                      : Case::Status::kPassed;
    result_.coverage.add_hits(hits);
    outcomes_[&one] = outcome;
  }

  void run_wave(std::size_t first, std::size_t end) {
    std::vector<Case>& cases = result_.cases;
    PoolOptions pool = options_.pool;
    pool.watch = [&](std::size_t done, std::size_t /*tasks*/) {
      if (options_.pool.watch) options_.pool.watch(first + done, cases.size());
    };
    run_in_processes(
        end - first, [&](std::size_t task) { return try_case(cases[first + task]); },
        [&](std::size_t task, const TaskResult& result) { take(cases[first + task], result); },
        pool);
    for (const auto& [one, outcome] : std::exchange(outcomes_, {}))
      result_.coverage.runs.push_back({one->name, outcome});
  }

  [[nodiscard]] std::string shrink_case(const Case& one, const std::filesystem::path& to) const {
    check_free_for_shrunk(to);
    // The design would print its own complaint about each candidate.
    if (std::freopen("/dev/null", "w", stdout) == nullptr)
      throw InputError("cannot open /dev/null");
    const RunOptions options = seated(one);
    Capture capture = capture_of(one);
    shrink(capture, options_.run, [&](const Capture& candidate) {
      const Report report = run_capture(candidate, options);
      return failure_kind(report) == one.kind && design_failure(report, candidate, options_.run);
    });
    save_shrunk(to, capture);
    // As assembly, its instructions have lines.
    const Capture text = assemble_file(shrunk_files(to).back()).capture;
    return packed({ProgramSize::of(capture).text(),
                   design_failure(run_capture(text, options), text, options_.run).value_or("")});
  }

  void shrink_some() {
    std::vector<Case*> chosen;
    std::vector<Case*> repeats;
    std::set<std::string> kinds;
    for (Case& one : result_.cases) {
      if (one.status == Case::Status::kFailed)
        (kinds.insert(one.kind).second ? chosen : repeats).push_back(&one);
    }
    chosen.insert(chosen.end(), repeats.begin(), repeats.end());
    chosen.resize(std::min(chosen.size(), options_.most_shrunk));
    const auto directory = [&](std::size_t task) {
      const Case& one = *chosen[task];
      return options_.directory /
             (one.generated ? "seed-" + std::to_string(one.generated->seed)
                            : "capture-" + std::to_string(&one - result_.cases.data() + 1));
    };
    run_in_processes(
        chosen.size(),
        [&](std::size_t task) { return shrink_case(*chosen[task], directory(task)); },
        [&](std::size_t task, const TaskResult& result) {
          Case& one = *chosen[task];
          one.shrunk_message = result.text;
          if (result.failed) return;
          one.shrunk = directory(task);
          const json fields = json::from_cbor(result.text);
          one.shrunk_size = fields.at(0);
          one.shrunk_message = fields.at(1);
        },
        options_.pool);
  }

  const RegressionOptions& options_;
  std::vector<NodeId> seated_;
  Regression result_;
  std::map<const Case*, Outcome> outcomes_;  ///< Of this wave, in the order of its cases.
};

}  // namespace

std::int64_t Regression::count(Case::Status status) const {
  return std::ranges::count(cases, status, &Case::status);
}

Regression regress(const RegressionOptions& options) { return Runner(options).run(); }

}  // namespace ktsim
