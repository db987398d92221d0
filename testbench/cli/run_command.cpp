// `ktsim run`, and `ktsim check`, which is a run in program order for its findings alone.
#include <algorithm>
#include <fstream>
#include <optional>

#include "isa/base/error.h"
#include "testbench/assembly/tensor_files.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/cli/progress.h"
#include "testbench/engine/trace_formats.h"
#include "testbench/firmware/elf.h"
#include "testbench/io/output_directory.h"
#include "testbench/io/text.h"
#include "testbench/regress/trial.h"

namespace ktsim::cli {
namespace {

namespace fs = std::filesystem;

void check_files(const RunArguments& arguments, const Assembled& program) {
  std::vector<fs::path> outputs =
      trace_files(arguments.options.traces, program.capture.machine.meshes);
  outputs.insert(outputs.end(), {arguments.out, arguments.report, arguments.tensors_out,
                                 arguments.options.checkpoint});
  if (!arguments.tensors_out.empty()) {
    for (const std::string& name : TensorFiles(program).names())
      outputs.push_back(arguments.tensors_out / name);
  }
  std::vector<fs::path> inputs = program.inputs;
  inputs.insert(inputs.end(), {arguments.firmware, arguments.options.resume});
  check_outputs(arguments, outputs, inputs);
}

/// True of a file with something in it that is no report.
bool holds_other_data(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::is_empty(path, error)) return false;
  std::string start(64, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start.find(R"("ktsim-report")") == std::string::npos;
}

/// Calls `step`, and saves its refusal, if it refuses.
template <class Step>
auto reporting_refusal(std::optional<OutputFile>& report, const Step& step) {
  try {
    return step();
  } catch (const InputError& refusal) {
    try {
      if (report && !InterruptGuard::requested()) {
        report->write(refusal_json_text(refusal.what()));
        report->commit();
      }
    } catch (const InputError& error) {
      throw InputError(std::string(refusal.what()) + "\nerror: " + error.what());
    }
    throw;
  }
}

Report replay_to_files(const RunArguments& arguments, const Assembled& program) {
  const Capture& capture = program.capture;
  if (!arguments.tensors_out.empty() && !is_assembly_file(arguments.capture))
    throw InputError(capture.source + ": --tensors-out is for assembly, a .kasm file");
  RunOptions options = options_for(capture, arguments, arguments.options);
  if (arguments.margins && !arguments.mode_is_given) options.timing = Timing::kTimed;
  options.trace_filter = trace_filter(arguments.tracing, capture.machine.map);
  const InterruptGuard guard;
  options.should_stop = InterruptGuard::requested;
  std::optional<OutputDirectory> tensors_out;
  std::optional<TensorFiles> tensors;
  if (!arguments.tensors_out.empty()) {
    tensors_out.emplace(arguments.tensors_out);
    tensors.emplace(program);
  }
  std::optional<OutputFile> out;
  if (!arguments.out.empty()) out.emplace(arguments.out);
  if (out || tensors) {
    options.output = [&](std::span<const std::byte> bytes) {
      // One read can be as long as the address space.
      InterruptGuard::check();
      if (out) out->write(bytes);
      if (tensors) tensors->take(bytes);
    };
  }
  ProgressLine progress;
  if (!arguments.quiet)
    options.observe = [&](EventStream& events) { progress.follow(events, capture); };
  bool in_line = false;
  if (!arguments.firmware.empty()) {
    options.firmware.image = std::make_shared<rv32::Image>(load_elf(arguments.firmware));
    options.firmware.console = [&](char character) {
      progress.clear();
      print_raw({character});
      in_line = character != '\n';
    };
  }
  Report report = run_capture(capture, options);
  progress.clear();
  if (in_line && !arguments.quiet) print("\n");
  if (report.stopped && !report.paused && report.traced)
    print_error("interrupted: the traces end here\n");
  InterruptGuard::check();
  if (report.saved_rounds && report.saved_rounds < report.rounds.size()) {
    print_error(
        fmt::format("note: work is unfinished after round {}, so the checkpoint holds {}, and a "
                    "resumed run does the rest again\n",
                    report.rounds.size() - 1,
                    counted(static_cast<std::int64_t>(*report.saved_rounds), "round")));
  }
  if (out) out->flush();
  // A trap has left some of the tensors unread.
  if (tensors && tensors_out && !report.trap) {
    for (const auto& [name, bytes] : tensors->files())
      tensors_out->write(name, std::as_bytes(std::span(bytes)));
    tensors_out->commit();
  }
  if (out) out->commit();
  return report;
}

}  // namespace

ExitStatus run(const RunArguments& arguments) {
  check_files(arguments, {});
  // The file is opened first, so that a wrong path costs no run.
  std::optional<OutputFile> report_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);

  const auto load = [&] { return load_program(arguments); };
  // Assembly that is refused has not told which files are its inputs.
  Assembled program = is_assembly_file(arguments.capture) && holds_other_data(arguments.report)
                          ? load()
                          : reporting_refusal(report_file, load);
  if (arguments.capture.empty()) program.capture.source = arguments.firmware.string();
  check_files(arguments, program);
  const Report report =
      reporting_refusal(report_file, [&] { return replay_to_files(arguments, program); });
  if (report_file) {
    report_file->write(to_json_text(report));
    report_file->commit();
  }
  const HazardClass least = arguments.performance ? HazardClass::kPerformance
                            : arguments.quiet     ? HazardClass::kError
                                                  : HazardClass::kWarning;
  const std::string problems =
      findings_text(report, least) + problems_text(report) +
      (arguments.quiet || arguments.check_only ? saturation_text(report) : "");
  if (arguments.check_only) {
    print(problems + report.source + ": hazards: " + hazard_counts_text(report) + "\n" +
          verdict_text(report));
  } else {
    print_error(problems + verdict_text(report));
    if (!arguments.options.traces.empty() && !report.traced && !arguments.quiet) {
      print_error("note: nothing went wrong, so the flight recorder leaves no trace\n");
    }
    if (arguments.margins) print(margins_text(report));
    print(arguments.quiet ? shadow_text(report) : summary_text(report));
  }
  if (!report.lockstep()) return status_of(report.verdict());
  return status_in_lockstep(report,
                            design_failure(report, program.capture, arguments.options).has_value());
}

}  // namespace ktsim::cli
