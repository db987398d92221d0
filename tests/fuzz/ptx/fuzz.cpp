// Parses and decodes PTX, and runs it briefly: watched on one thread, and unwatched on two.
#include <algorithm>
#include <cstring>

#include "isa/ptx/launch.h"
#include "tests/fuzz/harness.h"

namespace ktsim::fuzz {
namespace {

constexpr std::uint64_t kBase = 0x10000;
constexpr std::uint64_t kMostVariableBytes = 1 << 20;

/// The first argument points at the only allocation, which is texture 1 and surface 1 too.
ptx::Launch small_launch() {
  std::vector<std::byte> bytes(2048);
  std::ranges::generate(bytes, [next = 0]() mutable { return static_cast<std::byte>(next += 37); });
  const std::map<std::uint64_t, ptx::Image> images{{1, {kBase, 8, 8, 4, 16, true}}};
  ptx::Launch launch{{2, 1, 1},           {16, 3, 1}, 64,    std::vector<std::byte>(32),
                     {{0, kBase, bytes}}, images,     images};
  std::memcpy(launch.arguments.data(), &kBase, sizeof kBase);
  return launch;
}

}  // namespace

void try_input(std::string_view input) {
  const ptx::Kernel kernel = ptx::load_kernel(input, "fuzz.ptx");
  for (const ptx::Variable& variable : kernel.variables) {
    if (variable.size > kMostVariableBytes) return;
  }
  ptx::Launch first = small_launch();
  ptx::Launch second = first;
  const ptx::Result watched = run(kernel, first, {.statement_limit = 300, .provenance = true});
  const ptx::Result parallel = run(kernel, second, {.threads = 2, .statement_limit = 300});
  if (first.allocations.front().bytes != second.allocations.front().bytes ||
      watched.statements != parallel.statements ||
      watched.findings.size() != parallel.findings.size() ||
      watched.shared_bank_conflicts() != parallel.shared_bank_conflicts())
    throw InternalError("the result depends on how the kernel is run");
}

}  // namespace ktsim::fuzz
