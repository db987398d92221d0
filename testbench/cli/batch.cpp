// Watches a pool of processes, and spells arguments out again.
#include "testbench/cli/batch.h"

#include <fmt/format.h>

#include <utility>

namespace ktsim::cli {

Batch::Batch(const BatchArguments& arguments, std::string noun) : noun_(std::move(noun)) {
  pool_.jobs = arguments.jobs;
  pool_.watch = [this, quiet = arguments.quiet](std::size_t done, std::size_t tasks) {
    InterruptGuard::check();
    if (!quiet) watch(done, tasks);
  };
}

void Batch::watch(std::size_t done, std::size_t tasks) {
  if (!progress_.due()) return;
  std::string text = fmt::format("{} of {} {}", done, tasks, noun_);
  if (done != 0) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began_;
    text += fmt::format(", about {:.0f} s left", spent.count() * static_cast<double>(tasks - done) /
                                                     static_cast<double>(done));
  }
  progress_.show(text);
}

std::string path_word(const std::filesystem::path& path) {
  return (path.string().starts_with('-') ? "./" : "") + path.string();
}

std::vector<std::string> command_words(const std::string& program, const std::string& subcommand,
                                       const BatchArguments& arguments) {
  std::vector<std::string> words{program, subcommand, path_word(arguments.capture)};
  const auto add = [&](const char* flag, const std::string& value) {
    words.insert(words.end(), {flag, value});
  };
  if (!arguments.machine.empty()) add("--machine", path_word(arguments.machine));
  for (const std::string& setting : arguments.settings) add("--set", setting);
  for (const std::string& load : arguments.loads) add("--load", load);
  for (const std::string& constant : arguments.constants) add("--define", constant);
  for (const std::string& tensor : arguments.tensors) add("--tensor", tensor);
  for (const std::string& dump : arguments.dumps) add("--dump", dump);
  const RunOptions& options = arguments.options;
  if (options.timing == Timing::kFast) add("--mode", "fast");
  if (arguments.numerics_are_given)
    add("--numerics", std::string(kNumericsNames[static_cast<std::size_t>(options.numerics)]));
  for (const Hazard hazard : options.hazards.allowed)
    add("--allow", std::string(entry_of(hazard).id));
  for (const Hazard hazard : options.hazards.fatal)
    add("--fatal", std::string(entry_of(hazard).id));
  if (options.step_limit != kDefaultStepLimit) {
    add("--step-limit", std::to_string(options.step_limit));
  }
  return words;
}

}  // namespace ktsim::cli
