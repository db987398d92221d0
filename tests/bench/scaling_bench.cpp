// The command's CPU time and peak memory on generated captures, as the work and the mesh grow.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>

#include "testbench/input/capture_writer.h"
#include "tests/support/program.h"

namespace ktsim::test {
namespace {

namespace fs = std::filesystem;

constexpr int kRuns = 5;

/// The same small product in every round, on the same memory.
Capture rounds(int count) {
  Program program;
  const Address a = program.random_entries(16);
  const Address b = program.random_entries(16);
  const Address c = program.output(64);
  for (int round = 0; round < count; ++round) {
    program.send(kCluster,
                 {fill(Side::kA, a, 16), fill(Side::kB, b, 16), gemm(8, 8, 2), drain(c, 64)});
    program.end_round();
  }
  return program.capture();
}

/// One RUN that loads, computes and stores over and over.
Capture loop(int passes) {
  constexpr int kWords = 8;
  Program program;
  program.describe_memory(kCore, 0, program.random_fp16(kWords), kWords)
      .describe_memory(kCore, 1, program.output(kWords), kWords)
      .describe_l1(kCore, 2, kWords);
  const Kernel body{vfill(0),          kVbar,
                    vld(0, 2),         alu(VectorOp::kAdd, 1, 0, 0, 0),
                    vst(1, 2, kWords), vdrain(1, kWords)};
  return program.launch(kCore, Kernel().set_length(128).repeat(passes, body).add(kVhalt)).capture();
}

/// The host writes this many megabytes, and reads them back.
Capture data(int megabytes) {
  const int words = megabytes * (1'000'000 / static_cast<int>(kWordBytes));
  Program program;
  return program.read(program.constant_fp16(words, 0x3C00), words).capture();
}

/// Work for one cluster, in the corner of a square map that is full of clusters.
template <int kRounds>
Capture mesh(int side) {
  const auto row = [side](const char* first, const char* inner, const char* last) {
    std::string text = first;
    for (int x = 2; x < side; ++x) text += fmt::format(" {}", inner);
    return fmt::format("{} {}", text, last);
  };
  std::string map = row("xxx", "vec", "xxx/");
  for (int y = 2; y < side; ++y) map += row(y == 2 ? "mag" : "nul", "mat", "nul/");
  Capture capture = rounds(kRounds);
  capture.machine = Program(map + row("xxx", "nul", "xxx")).machine();
  return capture;
}

/// Throws unless the child succeeds.
rusage in_child(const std::function<void()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    action();
    _exit(0);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) {
    throw std::runtime_error("a child process failed");
  }
  return usage;
}

double seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

/// The row's `Time` is the command's best CPU time. Its `CPU` is only this process's.
void scaling(benchmark::State& state, Capture (*generate)(int), const char* mode) {
  const fs::path directory = fs::temp_directory_path() / fmt::format("ktsim-bench-{}", getpid());
  // A child starts with its parent's memory, so this process must never hold a capture.
  in_child([&] { save_capture(directory, generate(static_cast<int>(state.range(0)))); });
  for ([[maybe_unused]] auto _ : state) {
    double best = std::numeric_limits<double>::infinity();
    for (int run = 0; run < kRuns; ++run) {
      const rusage usage = in_child([&] {
        execl(KTSIM_COMMAND, "ktsim", "run", "-q", directory.c_str(), "--mode", mode, "--out",
              "/dev/null", nullptr);
        _exit(EXIT_FAILURE);
      });
      best = std::min(best, seconds(usage.ru_utime) + seconds(usage.ru_stime));
      state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
    }
    state.SetIterationTime(best);
  }
  fs::remove_all(directory);
}

bool register_all() {
  const auto add = [](const char* name, Capture (*generate)(int), int small, int large) {
    for (const char* mode : {"timed", "fast"}) {
      benchmark::RegisterBenchmark(fmt::format("scaling/{}/{}", name, mode).c_str(), scaling,
                                   generate, mode)
          ->Arg(small)
          ->Arg(large)
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  };
  add("rounds", rounds, 2'000, 20'000);
  add("loop", loop, 10'000, 100'000);
  add("data", data, 20, 200);
  add("mesh_1_round", mesh<1>, 3, 16);
  add("mesh_10000_rounds", mesh<10'000>, 3, 16);
  return true;
}

[[maybe_unused]] const bool kRegistered = register_all();

}  // namespace
}  // namespace ktsim::test
