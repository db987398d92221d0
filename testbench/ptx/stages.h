// The intermediates of a PTX kernel, dumped by name and held against another implementation's.
#pragma once

#include <filesystem>

#include "isa/ptx/launch.h"

namespace ktsim::ptx {

struct Stage {
  /// Either `names`, after the last statement of these lines, or the registers in one operand of
  /// each statement there that starts with `opcode`: operand 0 after it, and any other before it.
  struct Pick {
    int first_line = 0;
    int last_line = 0;
    std::vector<std::string> names{};
    std::string opcode{};
    std::size_t operand = 0;
  };
  /// As the run leaves it. It is taken to hold an equal part for each block of the grid.
  struct Region {
    int allocation = 0;
    std::uint64_t offset = 0;
    std::optional<std::uint64_t> bytes{};
  };

  std::string name;
  Type type;  ///< Of the elements that are compared.
  std::vector<Pick> registers{};
  std::uint64_t threads = kMaxBlockThreads;  ///< Only this many of each block are dumped.
  std::optional<Region> region{};
};

/// Reads a `ktsim-stages` file. Throws `InputError`.
std::vector<Stage> load_stages(const std::filesystem::path& path);

/// Block after block, of those that run and in their order, and for registers thread after thread.
struct StageDump {
  std::string name;
  Type type;
  std::vector<std::byte> bytes{};
  std::uint64_t block_bytes = 0;
  std::uint64_t thread_bytes = 0;  ///< Zero for a region.
  struct Register {
    std::string name;
    int line = 0;
    int bytes = 0;
  };
  std::vector<Register> registers{};
  Dim3 grid{};
  std::vector<Dim3> blocks{};  ///< Empty for the whole grid.
};

struct StageRun {
  Result result;
  std::vector<StageDump> dumps;
};

/// Throws `InputError` for a stage that names what the kernel or the launch lacks.
StageRun run_stages(const Kernel& kernel, Launch& launch, const std::vector<Stage>& stages,
                    Options options = {});

/// Where the first element that differs is, and how many do.
struct StageDifference {
  std::uint64_t count = 0;
  Dim3 block;
  std::optional<int> thread;
  std::uint64_t element = 0;  ///< Within the thread, or else within the block's part.
  std::string text;           ///< All of that, with both values.
};

/// Throws `InputError` if `other` has another size.
std::optional<StageDifference> compare_stage(const StageDump& dump,
                                             std::span<const std::byte> other);

}  // namespace ktsim::ptx
