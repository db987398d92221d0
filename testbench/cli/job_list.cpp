// Each job is a sweep of one point, which finds its place in the store by its machine.
#include "testbench/cli/job_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "testbench/cli/batch.h"
#include "testbench/io/output_file.h"
#include "testbench/io/text.h"
#include "testbench/sweep/command_line.h"

namespace ktsim::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> job_lines(const SweepArguments& arguments, const ParameterSweep& sweep) {
  std::error_code error;
  const fs::path executable = fs::read_symlink(kOwnExecutable, error);
  std::vector<std::string> shared =
      command_words(error ? arguments.program : executable.string(), "sweep", arguments);
  shared.insert(shared.end(), {"--out", path_word(arguments.out), "--part"});
  const std::string change_directory =
      command_line(std::vector<std::string>{"cd", fs::current_path().string()});

  std::vector<std::string> lines;
  for (const std::size_t point : sweep.unfinished()) {
    std::vector<std::string> words = shared;
    const std::vector<std::string> values = sweep.grid().values(point);
    for (std::size_t axis = 0; axis < values.size(); ++axis) {
      words.insert(words.end(), {"--vary", sweep.grid().axes()[axis].key + "=" + values[axis]});
    }
    const std::string line = change_directory + " && " + command_line(words);
    if (line.find('\n') != std::string::npos) {
      throw InputError(arguments.job_list.string() +
                       ": a job is one line, but a path or a value has a line break");
    }
    lines.push_back(line + "\n");
  }
  return lines;
}

fs::path part_of(const fs::path& list, std::size_t number) {
  return fmt::format("{}.part{}", list.string(), number);
}

}  // namespace

void emit_jobs(const SweepArguments& arguments, const ParameterSweep& sweep,
               const std::vector<fs::path>& inputs) {
  const fs::path& list = arguments.job_list;
  const std::vector<std::string> lines = job_lines(arguments, sweep);
  // An array's highest index is one below its limit, and lines count from 1.
  const std::size_t most = arguments.max_array_size - 1;
  std::error_code error;
  const std::size_t parts =
      lines.size() <= most || fs::is_other(list, error) ? 0 : (lines.size() - 1) / most + 1;
  // The parts of an earlier list would run again, so they go.
  std::vector<fs::path> files;
  while (files.size() < parts || fs::is_regular_file(part_of(list, files.size() + 1), error))
    files.push_back(part_of(list, files.size() + 1));
  check_outputs(arguments, files, inputs);

  const auto save = [&](const fs::path& path, std::size_t first, std::size_t count) {
    OutputFile file(path);
    for (const std::string& line : std::span(lines).subspan(first, count)) file.write(line);
    file.commit();
  };
  save(list, 0, lines.size());
  for (std::size_t part = 0; part < parts; ++part)
    save(files[part], part * most, std::min(most, lines.size() - part * most));
  for (const fs::path& stale : std::span(files).subspan(parts)) fs::remove(stale, error);
  if (arguments.quiet) return;
  print_error(
      fmt::format("{}: {}. Run them, then repeat this command with --merge in place of "
                  "--emit-jobs.\n",
                  list.string(), counted(std::ssize(lines), "job")));
  if (parts == 0) return;
  print_error(fmt::format("That is too many for one Slurm array, so they are also in {} to {}.\n",
                          files.front().string(), files[parts - 1].string()));
}

}  // namespace ktsim::cli
