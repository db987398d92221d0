// `ktsim run`, and `ktsim check`, which is a run in program order for its findings alone.
#include <algorithm>
#include <optional>

#include "isa/base/error.h"
#include "testbench/assembly/tensor_files.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/cli/progress.h"
#include "testbench/firmware/elf.h"
#include "testbench/io/output_file.h"

namespace ktsim::cli {
namespace {

void save_tensors(const RunArguments& arguments, const Assembled& program,
                  const TensorFiles& tensors) {
  std::error_code ignored;
  std::filesystem::create_directories(arguments.tensors_out, ignored);
  std::vector<OutputFile> files;
  for (const auto& [name, bytes] : tensors.files()) {
    const std::filesystem::path path = arguments.tensors_out / (name + ".npy");
    check_outputs(arguments, {path}, program.inputs);
    files.emplace_back(path).write(bytes);
  }
  for (OutputFile& file : files) file.commit();
}

Report replay_to_files(const RunArguments& arguments,
                       const std::vector<std::filesystem::path>& outputs) {
  Assembled program = load_program(arguments);
  if (arguments.capture.empty()) program.capture.source = arguments.firmware.string();
  if (!arguments.firmware.empty()) program.inputs.push_back(arguments.firmware);
  const Capture& capture = program.capture;
  check_outputs(arguments, outputs, program.inputs);
  if (!arguments.tensors_out.empty() && !is_assembly_file(arguments.capture))
    throw InputError(capture.source + ": --tensors-out is for assembly, a .kasm file");
  RunOptions options = arguments.options;
  options.trace_filter = trace_filter(arguments.tracing, capture.machine.map);
  const InterruptGuard guard;
  options.should_stop = InterruptGuard::requested;
  std::optional<OutputFile> out;
  if (!arguments.out.empty()) out.emplace(arguments.out);
  std::optional<TensorFiles> tensors;
  if (!arguments.tensors_out.empty()) tensors.emplace(program);
  if (out || tensors) {
    options.output = [&](std::span<const std::byte> bytes) {
      // One read can be as long as the address space.
      InterruptGuard::check();
      if (out) out->write(bytes);
      if (tensors) tensors->take(bytes);
    };
  }
  ProgressLine progress;
  const auto rounds = std::ranges::count_if(
      capture.ops, [](const Op& op) { return std::holds_alternative<Artifact>(op); });
  if (!arguments.quiet) {
    options.observe = [&](EventStream& events) {
      progress.follow(events, static_cast<std::size_t>(rounds));
    };
  }
  bool in_line = false;
  if (!arguments.firmware.empty()) {
    options.firmware.image = std::make_shared<rv32::Image>(load_elf(arguments.firmware));
    options.firmware.console = [&](char character) {
      progress.clear();
      print({character});
      in_line = character != '\n';
    };
  }
  Report report = run_capture(capture, options);
  progress.clear();
  if (in_line && !arguments.quiet) print("\n");
  if (report.stopped && report.traced) print_error("interrupted: the traces end here\n");
  InterruptGuard::check();
  if (tensors) save_tensors(arguments, program, *tensors);
  if (out) out->commit();
  return report;
}

}  // namespace

ExitStatus run(const RunArguments& arguments) {
  std::vector<std::filesystem::path> outputs = arguments.options.traces;
  outputs.insert(outputs.end(), {arguments.out, arguments.report});
  check_outputs(arguments, outputs, {arguments.firmware});

  // The file is opened first, so that a wrong path costs no run.
  std::optional<OutputFile> report_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);
  const auto save = [&](const std::string& json) {
    report_file->write(json);
    report_file->commit();
  };
  Report report;
  try {
    report = replay_to_files(arguments, outputs);
  } catch (const InputError& error) {
    if (report_file) save(refusal_json_text(error.what()));
    throw;
  }
  if (report_file) save(to_json_text(report));
  const HazardClass least = arguments.performance ? HazardClass::kPerformance
                            : arguments.quiet     ? HazardClass::kError
                                                  : HazardClass::kWarning;
  const std::string problems = findings_text(report, least) + problems_text(report);
  if (arguments.check_only) {
    print(problems + report.source + ": hazards: " + hazard_counts_text(report) + "\n");
  } else {
    print_error(problems);
    if (!arguments.options.traces.empty() && !report.traced && !arguments.quiet) {
      print_error("note: nothing went wrong, so the flight recorder has written no trace\n");
    }
    if (arguments.margins) print(margins_text(report));
    if (!arguments.quiet) print(summary_text(report));
  }
  return report.program_is_wrong() ? kProgramIsWrong : kClean;
}

}  // namespace ktsim::cli
