// A platform with its own initiator and memory, which has the accelerator multiply two matrices.
// usage: embedding [--loose]
#include <array>
#include <cmath>
#include <iostream>
#include <string_view>

#include "examples/embedding/cpu.h"
#include "examples/embedding/memory_port.h"
#include "examples/embedding/protocol_checker.h"
#include "sc_models/accelerator.h"
#include "sc_models/memory_adapter.h"

namespace embedding {
namespace {

// C = A * B^T. An L1 entry is four rows of 32 values, and a word of the result is 4 by 4.
constexpr int kSide = 16;
constexpr int kDepth = 32;
constexpr int kTile = 4;
constexpr int kTiles = kSide / kTile;

/// All of the memory, in fp16. The operands are row-major, and the result is by sub-tiles.
struct Image {
  using Operand = std::array<std::array<std::uint16_t, kDepth>, kSide>;

  Operand a;
  Operand b;
  std::array<std::uint16_t, kSide * kSide> c;
};

/// For zeros and normal numbers.
double from_fp16(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const double magnitude = exponent == 0 ? 0 : std::ldexp(1024 + (bits & 1023), exponent - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

/// Values from 1/2 to 2, one in four of them negative.
void fill(Image::Operand& operand, std::uint32_t seed) {
  for (auto& row : operand) {
    for (std::uint16_t& value : row) {
      seed = seed * 1'664'525 + 1'013'904'223;
      value =
          static_cast<std::uint16_t>((seed >> 30 == 0 ? 0xB800 : 0x3800) | (seed >> 16 & 0x7FF));
    }
  }
}

std::vector<ktsim::ClusterInstruction> matmul() {
  std::vector<ktsim::ClusterInstruction> program(4);
  for (const std::size_t side : {0U, 1U}) {
    program[side].op = ktsim::ClusterOp::kFill;
    program[side].sel = side == 0 ? ktsim::Side::kA : ktsim::Side::kB;
    program[side].addr = {side == 0 ? offsetof(Image, a) : offsetof(Image, b)};
    program[side].n = kTiles;
  }
  program[2].op = ktsim::ClusterOp::kGemm;
  program[2].gm = program[2].gn = kTiles;
  program[2].nk = 1;
  program[2].anchor = ktsim::ClusterInstruction::kNeutralAnchor;
  program[3].op = ktsim::ClusterOp::kDrain;
  program[3].addr = {offsetof(Image, c)};
  program[3].n = kTiles * kTiles;
  return program;
}

/// The operands are quantised to seven bits, so a sum is right to about 1% of its terms' size.
int wrong_elements(const Image& image) {
  int wrong = 0;
  for (std::size_t row = 0; row < kSide; ++row) {
    for (std::size_t column = 0; column < kSide; ++column) {
      double sum = 0;
      double size = 0;
      for (std::size_t k = 0; k < kDepth; ++k) {
        const double term = from_fp16(image.a[row][k]) * from_fp16(image.b[column][k]);
        sum += term;
        size += std::abs(term);
      }
      const std::size_t sub_tile = row / kTile * kTiles + column / kTile;
      const std::size_t place = (sub_tile * kTile + row % kTile) * kTile + column % kTile;
      if (std::abs(from_fp16(image.c[place]) - sum) > size / 100) ++wrong;
    }
  }
  return wrong;
}

template <class Checker>
bool keeps_the_protocol(const Checker& checker) {
  const std::vector<std::string> violations = checker.violations();
  std::cout << checker.name() << ": " << checker.transactions() << " transactions, "
            << violations.size() << " violations\n";
  for (const std::string& violation : violations) std::cout << "  " << violation << '\n';
  return violations.empty();
}

int run(ktsim::Timing timing) {
  Image image{};
  fill(image.a, 1);
  fill(image.b, 2);
  const auto bytes = std::as_writable_bytes(std::span(&image, 1));

  const ktsim::Context context;
  ktsim::AcceleratorOf<32, ktsim::kDramBits> tpu("tpu", context, timing);
  ktsim::MemoryAdapter<64> adapter("adapter");
  Cpu cpu("cpu", {1, 1}, matmul());
  MemoryPort memory("memory", bytes, {80, sc_core::SC_NS});
  ProtocolChecker<32> control("control");
  ProtocolChecker<64> bursts("bursts");
  sc_core::sc_signal<bool> interrupt("interrupt");
  cpu.socket.bind(control.in);
  control.out.bind(tpu.control);
  tpu.interrupt.bind(interrupt);
  cpu.interrupt.bind(interrupt);
  tpu.dram_reads.bind(adapter.reads);
  tpu.dram_writes.bind(adapter.writes);
  adapter.memory.bind(bursts.in);
  bursts.out.bind(memory.socket);
  tlm::tlm_global_quantum::instance().set({1, sc_core::SC_US});

  // A DRAIN completes before its writes land. No module has a clock, so this returns once they
  // have.
  sc_core::sc_start();

  bool kept = keeps_the_protocol(control);
  kept = keeps_the_protocol(bursts) && kept;
  const int wrong = wrong_elements(image);
  std::cout << (cpu.done() ? "done" : "stuck") << " at " << sc_core::sc_time_stamp() << ", with "
            << wrong << " of " << image.c.size() << " elements wrong\n";
  return cpu.done() && kept && wrong == 0 ? 0 : 1;
}

}  // namespace
}  // namespace embedding

// SystemC's shared library has the `main` that calls it, and this project hides its symbols.
[[gnu::visibility("default")]] int sc_main(int argc, char** argv) {
  const bool is_loose = argc > 1 && std::string_view(argv[1]) == "--loose";
  return embedding::run(is_loose ? ktsim::Timing::kFast : ktsim::Timing::kTimed);
}
