// `ktsim coverage`.
#include <limits>
#include <optional>

#include "testbench/cli/commands.h"
#include "testbench/gen/coverage.h"
#include "testbench/io/output_file.h"

namespace ktsim::cli {

ExitStatus coverage(const CoverageArguments& arguments) {
  constexpr std::size_t kShownPoints = 12;
  std::optional<OutputFile> report_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);

  Coverage total;
  for (const std::filesystem::path& path : arguments.captures) {
    const CaptureArguments input{arguments, path, {}, {}};
    const Assembled program = load_program(input);
    check_outputs(input, {arguments.report}, program.inputs);
    total.add(program.capture, arguments.options);
  }
  if (report_file) {
    report_file->write(coverage_json_text(total));
    report_file->commit();
  }
  print(
      coverage_text(total, arguments.all ? std::numeric_limits<std::size_t>::max() : kShownPoints));
  return kClean;
}

}  // namespace ktsim::cli
