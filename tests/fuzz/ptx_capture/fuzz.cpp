// The input is a PTX launch's manifest. What the reader accepts must also be safe to run.
#include <cstdlib>

#include "testbench/ptx/capture.h"
#include "tests/fuzz/harness.h"

namespace ktsim::fuzz {
namespace {

/// It touches the corners of its images, whose handles are 1 and 2.
constexpr std::string_view kKernel = R"(.version 8.0
  .entry k(.param .u64 texture, .param .u64 surface) {
    .reg .b64 %t, %s; .reg .f32 %f<4>; .reg .b32 %far; .reg .pred %p;
    setp.ne.u32 %p, %laneid, 0; @%p exit;
    ld.param.u64 %t, [texture]; ld.param.u64 %s, [surface]; mov.u32 %far, 0x7FFFFFFF;
    tex.2d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [%t, {%far, %far}];
    sust.p.2d.v4.b32.clamp [%s, {%far, %far}], {%f0, %f1, %f2, %f3};
    tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%t, {%f0, %f3}];
  })";

ptx::Kernel set_up() {
  scratch_file("args.bin", {"\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0", 16});
  scratch_file("alloc-0.bin", "");
  scratch_file("alloc-1.bin", "four");
  scratch_file("alloc-2.bin", std::string(96, 't'));
  return ptx::load_kernel(kKernel, "k.ptx");
}

}  // namespace

void try_input(std::string_view input) {
  static const ptx::Kernel kernel = set_up();
  ptx::Launch launch = ptx::load_launch(scratch_file("manifest.txt", input));
  for (const ptx::Finding& finding : run(kernel, launch, {.blocks = {{0, 0, 0}}}).findings) {
    if (finding.message.find("outside every allocation") != std::string::npos) std::abort();
  }
}

}  // namespace ktsim::fuzz
