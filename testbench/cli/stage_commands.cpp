// `ktsim stages` and `ktsim swin`.
#include "testbench/cli/stage_commands.h"

#include <fmt/format.h>

#include <algorithm>

#include "testbench/cli/interrupts.h"
#include "testbench/io/output_directory.h"
#include "testbench/io/text.h"
#include "testbench/ptx/report.h"
#include "testbench/ptx/stages.h"
#include "testbench/ptx/swin.h"

namespace ktsim::cli {
namespace {

using NamedFiles = std::vector<std::pair<std::string, std::span<const std::byte>>>;

/// Writes all of them or none, and none over an input.
void save_files(const std::filesystem::path& directory, const NamedFiles& files,
                const std::vector<std::filesystem::path>& inputs) {
  OutputDirectory out(directory);
  for (const auto& [name, bytes] : files) {
    check_outputs({}, {directory / name}, inputs);
    out.write(name, bytes);
  }
  out.commit();
}

}  // namespace

ExitStatus compare_stages(const StagesArguments& arguments) {
  if (arguments.out.empty() && arguments.against.empty())
    throw InputError("give --against, --out or both");
  PtxJob job(arguments);
  const std::vector<ptx::Stage> stages = ptx::load_stages(arguments.stages);

  const InterruptGuard guard;
  const ptx::StageRun run = within(arguments.stages.string(), [&] {
    return ptx::run_stages(job.kernel, job.capture.launch, stages, job.options);
  });
  InterruptGuard::check();
  print_error(ptx::findings_text(job.kernel, run.result));

  job.inputs.push_back(arguments.stages);
  NamedFiles files;
  std::string text;
  std::string first;
  for (const ptx::StageDump& dump : run.dumps) {
    files.emplace_back(dump.name + ".bin", dump.bytes);
    if (arguments.against.empty()) continue;
    const std::filesystem::path& path =
        job.inputs.emplace_back(arguments.against / files.back().first);
    const FileView other = view_file(path);
    const auto difference =
        within(path.string(), [&] { return ptx::compare_stage(dump, other.bytes); });
    text += fmt::format("{:<12} {}\n", dump.name,
                        difference ? fmt::format("{} differ", difference->count) : "equal");
    if (difference && first.empty())
      first = fmt::format("mismatch: stage {}: {}\n", dump.name, difference->text);
  }
  if (!arguments.out.empty()) save_files(arguments.out, files, job.inputs);
  print(text);
  print_error(first);
  return first.empty() && !run.result.kernel_is_wrong() ? kClean : kProgramIsWrong;
}

ExitStatus encode_swin(const SwinArguments& arguments) {
  const ptx::Capture capture = ptx::load_capture(arguments.capture);
  const std::vector<ptx::Allocation>& memory = capture.launch.allocations;
  swin::Layout layout;
  std::ranges::copy(arguments.weights, layout.weights.begin());
  const auto dumps = within(arguments.capture.string(), [&] {
    if (memory.size() < 2 || memory[1].index != 1)
      throw InputError("allocation 0 must be the input, and 1 the weights");
    return swin::dump_stages(memory[0].bytes, memory[1].bytes, arguments.mma, layout);
  });
  NamedFiles files;
  for (const auto& [name, bytes] : dumps) files.emplace_back(name + ".bin", bytes);
  save_files(arguments.out, files, capture.files);
  return kClean;
}

}  // namespace ktsim::cli
