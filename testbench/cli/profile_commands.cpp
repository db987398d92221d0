// `ktsim profile` and `ktsim diff`.
#include <optional>

#include "testbench/cli/batch.h"
#include "testbench/io/output_file.h"
#include "testbench/report/breakdown.h"
#include "testbench/report/diff.h"
#include "testbench/sweep/what_if.h"

namespace ktsim::cli {

ExitStatus profile(const ProfileArguments& arguments) {
  const Assembled program = load_program(arguments);
  check_outputs(arguments, {arguments.report, arguments.roofline}, program.inputs);
  std::optional<OutputFile> report_file;
  std::optional<OutputFile> roofline_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);
  if (!arguments.roofline.empty()) roofline_file.emplace(arguments.roofline);

  const Capture& capture = program.capture;
  RunOptions options = options_for(capture, arguments, arguments.options);
  options.timing = Timing::kTimed;
  const Batch batch(arguments, "other machines");
  ProgressLine progress;
  RunOptions watched = options;
  watched.should_stop = InterruptGuard::requested;
  if (!arguments.quiet)
    watched.observe = [&](EventStream& events) { progress.follow(events, capture); };
  Report report = run_capture(capture, watched);
  progress.clear();
  InterruptGuard::check();
  if (arguments.what_ifs) add_machine_advice(report, capture, options, batch.pool());

  if (report_file) report_file->write(to_json_text(report));
  if (roofline_file) roofline_file->write(roofline_svg(report));
  if (report_file) report_file->commit();
  if (roofline_file) roofline_file->commit();
  print_error(findings_text(report, HazardClass::kError) + problems_text(report) +
              saturation_text(report) + verdict_text(report));
  if (!arguments.quiet) print(profile_text(report, arguments.rows));
  return status_of(report.verdict());
}

ExitStatus diff(const DiffArguments& arguments) {
  const auto read = [](const std::filesystem::path& path) {
    return SavedRun(path.string(), view_text(path, kMaxFileBytes).text);
  };
  const SavedRun before = read(arguments.before);
  print(diff_text(before, read(arguments.after), arguments.rows));
  return kClean;
}

}  // namespace ktsim::cli
