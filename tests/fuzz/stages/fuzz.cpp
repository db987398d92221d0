// Any text as the stages of a small kernel.
#include "testbench/ptx/capture.h"
#include "testbench/ptx/stages.h"
#include "tests/fuzz/harness.h"

void ktsim::fuzz::try_input(std::string_view input) {
  static const ptx::Kernel kKernel =
      ptx::load_kernel_file(KTSIM_SOURCE_DIR "/examples/ptx/transpose.ptx");
  static const ptx::Launch kLaunch = ptx::load_launch(KTSIM_SOURCE_DIR "/examples/ptx/transpose");
  const std::vector<ptx::Stage> stages = ptx::load_stages(scratch_file("stages.json", input));
  ptx::Launch launch = kLaunch;
  for (const ptx::StageDump& dump :
       ptx::run_stages(kKernel, launch, stages, {.blocks = {{0, 0, 0}}}).dumps) {
    ptx::compare_stage(dump, std::vector(dump.bytes.size(), std::byte{1}));
  }
}
