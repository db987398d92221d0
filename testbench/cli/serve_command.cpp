// `ktsim serve`.
#include <fmt/format.h>

#include <algorithm>

#include "isa/base/error.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/cli/server.h"
#include "testbench/engine/trace_formats.h"
#include "testbench/input/capture_writer.h"
#include "testbench/io/output_directory.h"

namespace ktsim::cli {

ExitStatus serve(const ServeArguments& arguments) {
  const Machine machine = configured({}, arguments);
  const Windows windows = arguments.board.empty() ? Windows{} : load_windows(arguments.board);
  std::vector<std::filesystem::path> outputs =
      trace_files(arguments.options.traces, machine.meshes);
  outputs.insert(outputs.end(), {arguments.report, arguments.record});
  if (!arguments.record.empty())
    std::ranges::copy(capture_files(arguments.record), std::back_inserter(outputs));
  check_outputs({arguments, {}, {}, {}}, outputs, {arguments.board});
  // A wrong path should show before anything has run.
  std::optional<OutputDirectory> record_directory;
  if (!arguments.record.empty()) record_directory.emplace(arguments.record);
  std::optional<OutputFile> report_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);

  // An operation that has begun is finished, so that the card can be closed in order.
  const InterruptGuard guard;
  Card card(machine, {arguments.options, !arguments.record.empty()});
  const auto save_recording = [&] {
    if (!arguments.record.empty()) save_capture(arguments.record, card.recording());
  };
  Daemon daemon(card, windows, arguments.board.empty() ? "ktsim" : arguments.board.stem().string());
  ktsim::serve(
      daemon,
      {.port = arguments.port,
       .listening = [](int port) { print(fmt::format("listening on 127.0.0.1:{}\n", port)); },
       .last_client_left =
           [&] {
             try {
               save_recording();
             } catch (const InputError& error) {
               print_error(fmt::format("warning: {}\n", error.what()));
             }
           },
       .should_stop = InterruptGuard::requested});

  const Report report = card.close();
  if (report_file) {
    report_file->write(to_json_text(report));
    report_file->commit();
  }
  print_error(findings_text(report, HazardClass::kWarning) + problems_text(report));
  save_recording();
  print(summary_text(report));
  return report.program_is_wrong() ? kProgramIsWrong : kClean;
}

}  // namespace ktsim::cli
