// `ktsim sweep`: here and now, or as a job list whose parts are merged later.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "testbench/cli/batch.h"
#include "testbench/cli/job_list.h"
#include "testbench/io/digest.h"
#include "testbench/io/input_file.h"
#include "testbench/io/output_file.h"
#include "testbench/io/text.h"
#include "testbench/sweep/parameter_sweep.h"
#include "testbench/sweep/plot.h"
#include "testbench/sweep/table.h"

namespace ktsim::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kListedPoints = 10;

/// The version alone would let a rebuilt model take the points of the old one.
std::string build_name() {
  std::error_code error;
  if (!fs::exists(kOwnExecutable, error)) return KTSIM_VERSION;
  Digest digest;
  digest.add(view_file(kOwnExecutable).bytes);
  return digest.hex();
}

/// Nothing can be put beside a pipe or a device.
bool is_stream(const fs::path& path) {
  std::error_code error;
  return path.parent_path() == "/dev" || path.parent_path() == "/dev/fd" ||
         fs::is_other(path, error);
}

Grid grid_of(const SweepArguments& arguments, const std::vector<std::string>& constants) {
  std::vector<Axis> axes;
  axes.reserve(arguments.varied.size());
  for (const std::string& text : arguments.varied) {
    axes.push_back(within("--vary " + excerpt(text), [&] { return Axis::parse(text); }));
    axes.back().is_constant = std::ranges::count(constants, axes.back().key) != 0;
  }
  return within(constants.empty()
                    ? "--vary"
                    : fmt::format("--vary takes the constants {} and the machine's keys",
                                  fmt::join(constants, ", ")),
                [&] { return Grid(axes); });
}

/// Assembly follows its machine and its constants, so each point makes its own capture.
std::optional<ParameterSweep::Source> source_of(const CaptureArguments& arguments) {
  if (!is_assembly_file(arguments.capture) || is_stream(arguments.capture)) return std::nullopt;
  Digest digest;
  digest.add(view_file(arguments.capture).bytes);
  const auto assemble = [arguments](const std::vector<std::string>& constants,
                                    const Machine& machine) {
    CaptureArguments point = arguments;
    point.constants.insert(point.constants.end(), constants.begin(), constants.end());
    point.fixed_machine = machine;
    point.note = nullptr;
    return load(point);
  };
  return ParameterSweep::Source{digest.hex(), assemble};
}

/// A varied value can name a map file, which is then an input.
CaptureArguments all_inputs(CaptureArguments inputs, const Grid& grid) {
  for (const Axis& axis : grid.axes()) {
    for (const std::string& value : axis.values) inputs.settings.push_back(axis.key + "=" + value);
  }
  return inputs;
}

void run_points(const SweepArguments& arguments, ParameterSweep& sweep,
                const std::optional<PointStore>& store) {
  try {
    sweep.run(Batch(arguments, "points").pool());
  } catch (const Interrupted&) {
    const std::size_t all = sweep.grid().size();
    print_error(fmt::format("interrupted after {} of {}\n", all - sweep.unfinished().size(),
                            counted(all, "point")));
    if (store) {
      print_error(fmt::format("Finished points are kept in {}. Run the same command to resume.\n",
                              store->directory().string()));
    }
    throw;
  }
}

/// A line for each of the first few points that failed or are missing.
std::string failures_text(const ParameterSweep& sweep) {
  std::string text;
  std::size_t failures = 0;
  for (std::size_t point = 0; point < sweep.grid().size(); ++point) {
    const PointResult& result = sweep.results()[point];
    const bool is_wrong = result.verdict == Verdict::kWrong;
    if (result.verdict == Verdict::kSound || ++failures > kListedPoints) continue;
    text += fmt::format("{}: {}{}{}\n", is_wrong ? "wrong" : to_string(result.outcome),
                        sweep.grid().name(point), result.error.empty() ? "" : ": ", result.error);
  }
  if (failures <= kListedPoints) return text;
  return text + fmt::format("and {} more, which the table names\n", failures - kListedPoints);
}

std::string tally_text(const std::vector<PointResult>& results) {
  std::map<std::string_view, std::size_t> outcomes;
  std::set<std::string_view> digests;
  std::set<Cycles> cycles;
  for (const PointResult& result : results) {
    const bool has_run =
        result.outcome != PointOutcome::kMissing && result.outcome <= PointOutcome::kHang;
    ++outcomes[has_run ? to_string(result.verdict) : to_string(result.outcome)];
    if (!result.digest.empty()) digests.insert(result.digest);
    if (result.cycles) cycles.insert(*result.cycles);
  }
  std::string text = counted(results.size(), "point");
  for (const auto& [outcome, count] : outcomes) {
    text += fmt::format(", {} {}", count, outcome);
  }
  if (!cycles.empty()) text += fmt::format("; {} to {} cycles", *cycles.begin(), *cycles.rbegin());
  if (digests.size() == 1) text += "; one result";
  if (digests.size() > 1) text += fmt::format("; {} different results", digests.size());
  return text;
}

}  // namespace

ExitStatus sweep(const SweepArguments& arguments) {
  const bool in_parts = arguments.part || arguments.merge || !arguments.job_list.empty();
  fs::path plot = arguments.plot;
  std::optional<PointStore> store;
  if (!is_stream(arguments.out)) {
    store.emplace(arguments.out.string() + ".points");
    if (plot.empty()) plot = fs::path(arguments.out).replace_extension(".svg");
  } else if (in_parts) {
    throw InputError(arguments.out.string() +
                     ": jobs keep their results beside the table, so it must be a file");
  }
  Assembled program = load_program(arguments);
  const std::optional<ParameterSweep::Source> source = source_of(arguments);
  const Grid grid = grid_of(arguments, source ? program.constants : std::vector<std::string>());
  check_outputs(all_inputs(arguments, grid),
                {arguments.out, plot, arguments.job_list, store ? store->directory() : ""},
                program.inputs);

  RunOptions options = options_for(program.capture, arguments, arguments.options);
  options.timing = arguments.options.timing;
  ParameterSweep sweep(std::move(program.capture), grid, options, source);
  const std::size_t kept = store ? sweep.keep_in(*store, build_name()) : 0;
  if (!arguments.job_list.empty()) {
    emit_jobs(arguments, sweep, program.inputs);
    return kClean;
  }
  if (arguments.part) {
    run_points(arguments, sweep, store);
    return kClean;
  }
  if (arguments.merge && kept == 0 && !sweep.unfinished().empty()) {
    throw InputError(store->directory().string() +
                     ": no point of this sweep is there, so nothing is merged. Run the jobs first, "
                     "with the same capture, flags and build of ktsim");
  }

  // The files are opened first, so that a wrong path costs no run.
  OutputFile table_file(arguments.out);
  std::optional<OutputFile> plot_file;
  if (!plot.empty()) plot_file.emplace(plot);
  if (!arguments.merge) {
    if (kept != 0 && !arguments.quiet) {
      print_error(fmt::format("resuming with {} from {}\n", counted(kept, "point"),
                              store->directory().string()));
    }
    run_points(arguments, sweep, store);
  }
  table_file.write(sweep_csv(grid, sweep.results()));
  table_file.commit();
  if (plot_file) {
    plot_file->write((arguments.plot_cost ? cost_svg : sweep_svg)(grid, sweep.results(),
                                                                  arguments.capture.string()));
    plot_file->commit();
  }

  print_error(failures_text(sweep));
  if (const auto count = std::ranges::count_if(sweep.results(), &PointResult::saturated);
      count != 0)
    print_error(fmt::format("warning: values saturate at 65504 in {}\n", counted(count, "point")));
  const auto missing = static_cast<std::size_t>(
      std::ranges::count(sweep.results(), PointOutcome::kMissing, &PointResult::outcome));
  if (missing != 0) {
    throw InputError(fmt::format("{}: lacks {} of {}; --emit-jobs lists the jobs that are left",
                                 store->directory().string(), missing,
                                 counted(grid.size(), "point")));
  }
  if (store) store->remove();
  // Without a store, the table may be on standard output.
  if (store && !arguments.quiet) {
    print(fmt::format("{}\nwrote {} and {}\n", tally_text(sweep.results()), arguments.out.string(),
                      plot.string()));
  }
  const bool is_wrong =
      std::ranges::count(sweep.results(), Verdict::kWrong, &PointResult::verdict) != 0;
  return is_wrong ? kProgramIsWrong : kClean;
}

}  // namespace ktsim::cli
