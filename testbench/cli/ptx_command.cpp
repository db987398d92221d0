// `ktsim ptx`.
#include "testbench/cli/ptx_command.h"

#include "testbench/cli/interrupts.h"
#include "testbench/input/text.h"
#include "testbench/io/output_file.h"
#include "testbench/ptx/capture.h"
#include "testbench/ptx/report.h"

namespace ktsim::cli {
namespace {

void check_files(const PtxArguments& arguments, const ptx::Capture& capture) {
  std::vector<std::filesystem::path> outputs = arguments.traces;
  outputs.push_back(arguments.report);
  for (const ptx::Allocation& allocation : capture.launch.allocations) {
    if (!arguments.out.empty())
      outputs.push_back(arguments.out / ptx::allocation_file(allocation.index));
  }
  std::vector<std::filesystem::path> inputs = capture.files;
  inputs.push_back(arguments.kernel);
  check_outputs({}, outputs, inputs);
}

}  // namespace

ptx::Dim3 parse_block(std::string_view text) {
  ptx::Dim3 block;
  std::string_view rest = text;
  for (std::uint32_t* coordinate : {&block.x, &block.y, &block.z}) {
    const std::size_t comma = rest.find(',');
    const auto value = to_number<std::uint32_t>(trim(rest.substr(0, comma)));
    if (!value) break;
    *coordinate = *value;
    if (comma == std::string_view::npos) return block;
    rest.remove_prefix(comma + 1);
  }
  throw InputError("--block " + excerpt(text) + ": the form is X,Y,Z");
}

ExitStatus replay_ptx(const PtxArguments& arguments) {
  ptx::Options options = arguments.options;
  for (const std::string& block : arguments.blocks) options.blocks.push_back(parse_block(block));
  ptx::Capture capture = ptx::load_capture(arguments.capture);
  const ptx::Kernel kernel = ptx::load_kernel_file(
      arguments.kernel, arguments.entry.empty() ? capture.entry : arguments.entry);

  const InterruptGuard guard;
  options.should_stop = InterruptGuard::requested;
  std::optional<ptx::MemoryOutput> out;
  if (!arguments.out.empty()) out.emplace(arguments.out);
  check_files(arguments, capture);
  std::optional<OutputFile> report;
  if (!arguments.report.empty()) report.emplace(arguments.report);

  const ptx::Result result = ptx::run(kernel, capture.launch, options);
  InterruptGuard::check();
  if (report) report->write(ptx::report_json_text(kernel, capture.launch, options, result));
  if (out) out->commit(capture.launch);
  if (report) report->commit();
  print_error(ptx::findings_text(kernel, result));
  if (!arguments.quiet) print(ptx::summary_text(kernel, capture.launch, result));
  return result.kernel_is_wrong() ? kProgramIsWrong : kClean;
}

}  // namespace ktsim::cli
