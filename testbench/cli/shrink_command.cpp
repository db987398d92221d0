// `ktsim shrink`.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>

#include "isa/base/error.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/cli/progress.h"
#include "testbench/engine/simulation.h"
#include "testbench/input/capture_writer.h"
#include "testbench/io/output_directory.h"
#include "testbench/io/processes.h"
#include "testbench/io/text.h"
#include "testbench/regress/cuts.h"
#include "testbench/regress/shrink.h"
#include "testbench/sweep/command_line.h"

namespace ktsim::cli {
namespace {

using Seconds = std::chrono::duration<double>;

/// The user's command, on candidates in a directory of their own.
class Tester {
 public:
  explicit Tester(std::vector<std::string> command) : command_(std::move(command)) {
    if (std::ranges::none_of(command_,
                             [](const auto& word) { return word.find("{}") != word.npos; }))
      throw InputError("the command has no {}, which stands for the capture to try");
    std::error_code ignored;
    std::string pattern = std::filesystem::temp_directory_path(ignored) / "ktsim-shrink-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr)
      throw InputError(fmt::format("{}: cannot make it: {}", pattern, std::strerror(errno)));
    directory_ = pattern;
    for (std::string& word : command_) boost::replace_all(word, "{}", pattern);
  }
  Tester(const Tester&) = delete;
  Tester& operator=(const Tester&) = delete;
  ~Tester() {
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
  }

  /// Nothing if it has taken ten times as long as on the first capture, and ten seconds more.
  std::optional<int> status_on(const Capture& capture) {
    save_capture(directory_, capture);
    const auto began = std::chrono::steady_clock::now();
    const auto spent = [&]() -> Seconds { return std::chrono::steady_clock::now() - began; };
    const std::optional<int> status = run_quietly(command_, [&] {
      return InterruptGuard::requested() || (patience_ && spent() > *patience_);
    });
    if (InterruptGuard::requested()) throw Stopped();
    if (!patience_) patience_ = 10 * spent() + Seconds(10);
    return status;
  }

 private:
  std::vector<std::string> command_;
  std::filesystem::path directory_;
  std::optional<Seconds> patience_;
};

}  // namespace

ExitStatus shrink(const ShrinkArguments& arguments) {
  const Assembled program = load_program(arguments);
  check_outputs(arguments, shrunk_files(arguments.directory), program.inputs);
  if (!arguments.force) check_free_for_shrunk(arguments.directory);
  // A wrong path should show before the work.
  static_cast<void>(OutputDirectory(arguments.directory));

  const InterruptGuard guard;
  Tester tester(arguments.command);
  Capture capture = program.capture;
  RunOptions options = arguments.options;
  options.should_stop = InterruptGuard::requested;
  ProgressLine progress;
  std::int64_t tries = 0;
  try {
    if (const int status = tester.status_on(capture).value_or(0); status != kProgramIsWrong) {
      throw InputError(
          fmt::format("{}: there is no failure to keep: `{}` exits with {} on it, not 1",
                      capture.source, command_line(arguments.command), status));
    }
    ktsim::shrink(capture, options, [&](const Capture& candidate) {
      ++tries;
      if (!arguments.quiet && progress.due())
        progress.show(fmt::format("{} after {} tries", ProgramSize::of(capture).text(), tries));
      return tester.status_on(candidate) == int{kProgramIsWrong};
    });
  } catch (const Stopped&) {
    if (tries == 0) InterruptGuard::check();
    print_error("interrupted: the smallest program so far is saved\n");
  }
  progress.clear();
  save_shrunk(arguments.directory, capture);
  InterruptGuard::check();
  if (!arguments.quiet) {
    print(fmt::format("{}: {}\n  from {}, in {} of the command\n",
                      shrunk_files(arguments.directory).back().string(),
                      ProgramSize::of(capture).text(), ProgramSize::of(program.capture).text(),
                      many(tries + 1, "run")));
  }
  return kClean;
}

}  // namespace ktsim::cli
