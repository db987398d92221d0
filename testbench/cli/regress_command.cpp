// `regress`, which a program with seated units has.
#include <fmt/format.h>

#include "isa/base/error.h"
#include "testbench/cli/batch.h"
#include "testbench/io/output_file.h"
#include "testbench/io/text.h"
#include "testbench/regress/regression.h"
#include "testbench/regress/shrink.h"
#include "testbench/sweep/command_line.h"

namespace ktsim::cli {
namespace {

constexpr std::uint64_t kMostRegressedSeeds = 1'000'000;
constexpr std::int64_t kFailuresInFull = 3;

std::pair<std::uint64_t, std::uint64_t> seed_range(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto first = to_number<std::uint64_t>(trim(text.substr(0, colon)));
  const auto last = to_number<std::uint64_t>(trim(text.substr(colon + 1)));
  if (!first || !last || *last < *first || *last - *first >= kMostRegressedSeeds) {
    throw InputError(fmt::format("--seeds: {} is not N or FIRST:LAST, for up to {} seeds",
                                 excerpt(text), with_commas(kMostRegressedSeeds)));
  }
  return {*first, *last};
}

class Details {
 public:
  explicit Details(const RegressArguments& arguments) : arguments_(arguments) {}

  std::string operator()(const Case& one, bool in_full = true) const {
    const std::string& message = one.shrunk.empty() ? one.message : one.shrunk_message;
    std::string text = one.status == Case::Status::kRefused ? "error: " + one.name + ": " : "";
    text += std::string(trim(in_full ? message : message.substr(0, message.find('\n')))) + "\n";
    if (!one.shrunk.empty()) {
      text +=
          fmt::format("  {} is shrunk to {}\n  replay it shrunk: {}\n", one.name, one.shrunk_size,
                      replay(one, {path_word(shrunk_files(one.shrunk).back())}));
    } else if (!one.shrunk_message.empty()) {
      text += "  it is not shrunk: " + one.shrunk_message + "\n";
    }
    std::vector<std::string> words{path_word(one.path)};
    if (one.generated) {
      words = gen::flag_words(*one.generated);
      words.front() = "--seeds";
      words.insert(words.begin(), {"regress", "--shrink", "0"});
    }
    if (!arguments_.machine.empty())
      words.insert(words.end(), {"--machine", path_word(arguments_.machine)});
    for (const std::string& setting : arguments_.settings)
      words.insert(words.end(), {"--set", setting});
    return text + "  replay: " + replay(one, words) + "\n";
  }

 private:
  [[nodiscard]] std::string replay(const Case& one, std::vector<std::string> words) const {
    words.insert(words.begin(), arguments_.program);
    const auto add = [&](const char* flag, std::int64_t value, std::int64_t usual) {
      if (value != usual) words.insert(words.end(), {flag, std::to_string(value)});
    };
    if (arguments_.takes_back_pressure) add("--back-pressure", one.back_pressure, -1);
    add("--silent-cycles", std::max(one.silent_cycles, arguments_.options.silent_cycles),
        RunOptions().silent_cycles);
    add("--step-limit", arguments_.options.step_limit, kDefaultStepLimit);
    words.insert(words.end(), arguments_.seat_words.begin(), arguments_.seat_words.end());
    return command_line(words);
  }

  const RegressArguments& arguments_;
};

RegressionOptions regression_options(const RegressArguments& arguments) {
  if (arguments.seeds.empty() && arguments.captures.empty())
    throw InputError("there is nothing to run: give --seeds FIRST:LAST, or captures");
  RegressionOptions options{.captures = arguments.captures,
                            .load =
                                [&](const std::filesystem::path& path) {
                                  return load({arguments, path, {}, {}});
                                },
                            .steers = arguments.steers,
                            .run = arguments.options,
                            .seats = arguments.seats,
                            .back_pressure = arguments.back_pressure,
                            .most_shrunk = arguments.most_shrunk,
                            .directory = arguments.directory};
  if (!arguments.seeds.empty()) {
    options.seeds = seed_range(arguments.seeds);
    options.generator = generator_options(arguments.generator, configured({}, arguments));
    gen::validate(options.generator);
  }
  check_outputs(arguments, {arguments.junit, arguments.coverage});
  for (const std::filesystem::path& path : arguments.captures) {
    CaptureArguments input{arguments, path, {}, {}};
    input.note = [](const std::string& /*note*/) {};
    check_outputs(input, {arguments.junit, arguments.coverage}, load_program(input).inputs);
  }
  return options;
}

std::string totals_text(const Regression& result) {
  using enum Case::Status;
  std::int64_t flits = 0;
  std::int64_t writes = 0;
  for (const Case& one : result.cases) {
    flits += one.flits;
    writes += one.writes;
  }
  std::string text =
      fmt::format("{} passed, {} failed", result.count(kPassed), result.count(kFailed));
  if (result.count(kIdle) != 0) text += fmt::format(", {} had no work for it", result.count(kIdle));
  if (result.count(kRefused) != 0)
    text += fmt::format(", {} could not run", result.count(kRefused));
  return fmt::format("{}; {} and {} compared\n", text, many(flits, "flit"), many(writes, "write"));
}

}  // namespace

ExitStatus regress(const RegressArguments& arguments) {
  RegressionOptions options = regression_options(arguments);
  std::optional<OutputFile> junit;
  std::optional<OutputFile> coverage;
  if (!arguments.junit.empty()) junit.emplace(arguments.junit);
  if (!arguments.coverage.empty()) coverage.emplace(arguments.coverage);
  const Regression result = [&] {
    const Batch batch(arguments, "programs");
    options.pool = batch.pool();
    return ktsim::regress(options);
  }();

  const Details details(arguments);
  if (junit) {
    junit->write(junit_text(result, std::filesystem::path(arguments.program).filename(), details));
    junit->commit();
  }
  if (coverage) {
    coverage->write(coverage_json_text(result.coverage));
    coverage->commit();
  }
  std::int64_t told = 0;
  for (const Case& one : result.cases) {
    if (one.status == Case::Status::kFailed || one.status == Case::Status::kRefused)
      print(details(one, ++told <= kFailuresInFull || !one.shrunk.empty()));
  }
  if (!arguments.quiet) print(coverage_totals_text(result.coverage));
  if (!arguments.quiet || told != 0) print(totals_text(result));
  if (result.count(Case::Status::kFailed) != 0) return kProgramIsWrong;
  if (result.count(Case::Status::kRefused) != 0) return kBadInput;
  if (result.count(Case::Status::kPassed) == 0)
    throw InputError("lockstep has compared no flit: no program has work for a seated unit");
  return kClean;
}

}  // namespace ktsim::cli
