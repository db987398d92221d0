// A card on ktsim's own DRAM, in a platform that is not the testbench's.
#pragma once

#include "isa/agent/interlink.h"
#include "sc_models/dram.h"
#include "testbench/engine/kernel_scope.h"
#include "tests/support/platform_cpu.h"

namespace ktsim::test {

/// Call it with each mesh's `context` and `accelerator`.
template <class Meshes>
void join_all(Meshes& meshes) {
  for (auto& mesh : meshes) {
    if (const auto above = neighbour(mesh.context, LinkSide::kUp))
      mesh.accelerator.join(meshes[static_cast<std::size_t>(*above)].accelerator);
  }
}

struct PlainPlatform {
  struct Mesh {
    Mesh(const Machine& machine, int number, Timing timing)
        : context(machine, Numerics::kRtl, kDefaultStepLimit, number),
          accelerator(sc_core::sc_gen_unique_name("tpu"), context, timing),
          dram(sc_core::sc_gen_unique_name("dram"), machine) {
      accelerator.dram_reads.bind(dram.reads);
      accelerator.dram_writes.bind(dram.writes);
      accelerator.interrupt.bind(interrupt);
    }

    Context context;
    Accelerator accelerator;
    Dram dram;
    sc_core::sc_signal<bool> interrupt;
  };

  PlainPlatform(const Machine& machine, Timing timing, CpuHabits habits = {})
      : cpu("cpu", machine, habits) {
    for (int number = 0; number < machine.meshes; ++number) {
      Mesh& mesh = meshes.emplace_back(machine, number, timing);
      cpu.sockets[meshes.size() - 1].bind(mesh.accelerator.control);
      mesh.accelerator.reset.bind(reset);
      cpu.add_mesh(mesh.context, mesh.accelerator, [&mesh](bool write, Address at, auto bytes) {
        write ? mesh.dram.memory().write(at, bytes) : mesh.dram.memory().read(at, bytes);
      });
    }
    join_all(meshes);
    EventStream& events = meshes.front().context.events();
    events.subscribe<RoundBegan>([this](const auto& event) { cycles -= event.cycle.count; });
    events.subscribe<RoundEnded>([this](const auto& event) { cycles += event.cycle.count; });
  }

  void run(std::function<void()> program) {
    cpu.program = std::move(program);
    sc_core::sc_start();
    if (!cpu.has_ended) throw std::runtime_error("the platform's program never ends");
  }
  std::vector<std::byte> play(const Capture& capture) {
    std::vector<std::byte> output;
    run([&] { cpu.play(capture, output); });
    return output;
  }

  KernelScope kernel;
  KernelScope::Active active{kernel};
  sc_core::sc_signal<bool> reset;
  PlatformCpu<kControlBits> cpu;
  std::deque<Mesh> meshes;
  Cycles cycles = 0;  ///< Of the rounds that have been played.
};

}  // namespace ktsim::test
