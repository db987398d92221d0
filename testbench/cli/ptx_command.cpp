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

void check_launch_files(const PtxArguments& arguments, const PtxJob& job) {
  std::vector<std::filesystem::path> outputs = arguments.traces;
  outputs.push_back(arguments.report);
  for (const ptx::Allocation& allocation : job.capture.launch.allocations) {
    if (!arguments.out.empty())
      outputs.push_back(arguments.out / ptx::allocation_file(allocation.index));
  }
  check_outputs({}, outputs, job.inputs);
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

/// `X`, `X,Y` or `X,Y,Z`.
ptx::Dim3 parse_block(std::string_view text) {
  const std::vector<std::string_view> items = comma_items(text);
  const auto coordinate = [&](std::size_t axis) {
    const auto value = axis < items.size() ? to_number<std::uint32_t>(items[axis]) : 0;
    if (!value || items.size() > 3)
      throw InputError("--block " + excerpt(text) + ": the form is X,Y,Z");
    return *value;
  };
  return {coordinate(0), coordinate(1), coordinate(2)};
}

}  // namespace

PtxJob::PtxJob(const PtxArguments& arguments)
    : options(arguments.options),
      capture(ptx::load_capture(arguments.capture)),
      kernel(ptx::load_kernel_file(arguments.kernel,
                                   arguments.entry.empty() ? capture.entry : arguments.entry)),
      inputs(capture.files) {
  inputs.push_back(arguments.kernel);
  for (const std::string& block : arguments.blocks) options.blocks.push_back(parse_block(block));
  options.should_stop = InterruptGuard::requested;
}

ExitStatus replay_ptx(const PtxArguments& arguments) {
  PtxJob job(arguments);
  auto& [options, capture, kernel, inputs] = job;
  add_dumps(arguments, kernel, options);

  const InterruptGuard guard;
  std::optional<OutputDirectory> out;
  if (!arguments.out.empty()) out.emplace(arguments.out);
  check_launch_files(arguments, job);
  std::optional<OutputFile> report;
  if (!arguments.report.empty()) report.emplace(arguments.report);
  std::vector<std::unique_ptr<ptx::IssueTrace>> traces;
  for (const std::filesystem::path& path : arguments.traces)
    options.hooks.push_back(traces.emplace_back(ptx::IssueTrace::open(path))->hook());

  const ptx::Result result = ptx::run(kernel, capture.launch, options);
  InterruptGuard::check();
  if (report) report->write(ptx::report_json_text(kernel, capture.launch, options, result));
  for (const ptx::Allocation& allocation : capture.launch.allocations) {
    if (out) out->write(ptx::allocation_file(allocation.index), allocation.bytes);
  }
  if (report) report->flush();
  for (const auto& trace : traces) trace->commit();
  if (out) out->commit();
  if (report) report->commit();
  print_error(ptx::findings_text(kernel, result));
  if (!arguments.quiet) print(ptx::summary_text(kernel, capture.launch, result));
  return result.kernel_is_wrong() ? kProgramIsWrong : kClean;
}

}  // namespace ktsim::cli
