// `ktsim ptx`.
#include "testbench/cli/ptx_command.h"

#include "testbench/cli/interrupts.h"
#include "testbench/io/output_directory.h"
#include "testbench/io/text.h"
#include "testbench/ptx/issue_trace.h"
#include "testbench/ptx/register_dump.h"
#include "testbench/ptx/report.h"

namespace ktsim::cli {
namespace {

std::string file_of(const PtxJob& job, const ptx::Allocation& allocation) {
  return job.arrays.empty() ? ptx::allocation_file(allocation.index)
                            : job.arrays[allocation.index].name;
}

void check_launch_files(const PtxArguments& arguments, const PtxJob& job) {
  const ptx::Launch& launch = job.capture.launch;
  std::vector<std::filesystem::path> outputs = arguments.traces;
  outputs.push_back(arguments.report);
  if (!arguments.out.empty()) {
    for (const ptx::Allocation& allocation : launch.allocations)
      outputs.push_back(arguments.out / file_of(job, allocation));
    for (const auto& [name, bytes] : launch.symbols)
      outputs.push_back(arguments.out / ptx::symbol_file(name));
  }
  if (!arguments.save.empty()) {
    for (const std::string& name : ptx::capture_file_names(launch))
      outputs.push_back(arguments.save / name);
  }
  check_outputs({}, outputs, job.inputs);
}

void write_memory(OutputDirectory& out, const PtxJob& job) {
  for (const ptx::Allocation& allocation : job.capture.launch.allocations) {
    OutputFile file = out.open(file_of(job, allocation));
    if (!job.arrays.empty()) file.write(job.arrays[allocation.index].header);
    file.write(allocation.bytes);
    file.commit();
  }
  for (const auto& [name, bytes] : job.capture.launch.symbols)
    out.write(ptx::symbol_file(name), bytes);
}

void add_dumps(const PtxArguments& arguments, const ptx::Kernel& kernel, ptx::Options& options) {
  for (const std::string& request : arguments.dumps)
    within("--dump " + request,
           [&] { options.hooks.push_back(dump_hook(kernel, request, print)); });
  for (const std::string& request : arguments.provenances) {
    within("--provenance " + request,
           [&] { options.hooks.push_back(provenance_hook(kernel, request, print)); });
  }
  options.provenance = !arguments.provenances.empty();
}

ExitStatus list_entries(const PtxArguments& arguments) {
  const std::vector<ptx::Signature> all =
      arguments.entry.empty()
          ? ptx::list_entries(arguments.kernel)
          : std::vector{ptx::load_kernel_file(arguments.kernel, arguments.entry).signature};
  for (const ptx::Signature& signature : all) print(to_string(signature) + "\n");
  if (all.empty()) print("no entries\n");
  return kClean;
}

}  // namespace

PtxJob::PtxJob(const PtxArguments& arguments)
    : options(arguments.options),
      capture(arguments.capture.empty() ? ptx::Capture() : ptx::load_capture(arguments.capture)),
      kernel(ptx::load_kernel_file(arguments.kernel,
                                   arguments.entry.empty() ? capture.entry : arguments.entry)) {
  if (arguments.capture.empty()) arrays = make_launch(arguments.launch, kernel.signature, capture);
  add_symbols(arguments.launch, capture);
  inputs = capture.files;
  inputs.push_back(arguments.kernel);
  for (const std::string& block : arguments.blocks)
    options.blocks.push_back(parse_point("--block", block, 0));
  options.should_stop = InterruptGuard::requested;
}

ExitStatus replay_ptx(const PtxArguments& arguments) {
  if (arguments.list) return list_entries(arguments);
  PtxJob job(arguments);
  auto& [options, capture, kernel, inputs, arrays] = job;
  add_dumps(arguments, kernel, options);

  const InterruptGuard guard;
  std::optional<OutputDirectory> out;
  if (!arguments.out.empty()) out.emplace(arguments.out);
  std::optional<OutputDirectory> saved;
  if (!arguments.save.empty()) saved.emplace(arguments.save);
  check_launch_files(arguments, job);
  if (saved && !arguments.force) ptx::check_no_capture(arguments.save, "add --force");
  if (saved) ptx::write_capture(*saved, capture.launch, kernel.signature.name);
  std::optional<OutputFile> report;
  if (!arguments.report.empty()) report.emplace(arguments.report);
  std::vector<std::unique_ptr<ptx::IssueTrace>> traces;
  for (const std::filesystem::path& path : arguments.traces)
    options.hooks.push_back(traces.emplace_back(ptx::IssueTrace::open(path))->hook());

  const ptx::Result result = ptx::run(kernel, capture.launch, options);
  InterruptGuard::check();
  if (report) report->write(ptx::report_json_text(kernel, capture.launch, options, result));
  if (out) write_memory(*out, job);
  if (report) report->flush();
  for (const auto& trace : traces) trace->commit();
  if (out) out->commit();
  if (saved) saved->commit();
  if (report) report->commit();
  print_raw(result.output);
  print_error(ptx::findings_text(kernel, result));
  if (!arguments.quiet) print(ptx::summary_text(kernel, capture.launch, result));
  return result.kernel_is_wrong() ? kProgramIsWrong : kClean;
}

}  // namespace ktsim::cli
