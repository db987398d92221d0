// `ktsim shake`.
#include <optional>

#include "testbench/cli/batch.h"
#include "testbench/io/output_file.h"

namespace ktsim::cli {

ExitStatus shake(const ShakeArguments& arguments) {
  const Assembled program = load_program(arguments);
  check_outputs(arguments, {arguments.report}, program.inputs);
  std::optional<OutputFile> report_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);

  const ShakeReport report =
      ktsim::shake(program.capture, options_for(program.capture, arguments, arguments.options),
                   arguments.seeds, Batch(arguments, "runs").pool());
  const std::vector<std::string> replay = command_words(arguments.program, "run", arguments);
  if (report_file) {
    report_file->write(shake_json_text(report, replay));
    report_file->commit();
  }
  if (!arguments.quiet || report.verdict() == Verdict::kWrong) print(shake_text(report, replay));
  return status_of(report.verdict());
}

}  // namespace ktsim::cli
