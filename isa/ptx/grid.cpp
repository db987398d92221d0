// Runs a launch's blocks: at once for as long as none meets another, or else one by one.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>
#include <variant>

#include "isa/base/error.h"
#include "isa/ptx/block.h"

namespace ktsim::ptx {
namespace {

/// The caller has asked for it, or another thread has given up.
struct Abandoned {};

constexpr int kMaxThreads = 256;

void check_fit(const Kernel& kernel, const Launch& launch, const Options& options) {
  const auto is_within = [](Dim3 size, std::uint64_t most) {
    return std::uint64_t{size.x} * size.y <= most && size.volume() != 0 && size.volume() <= most;
  };
  if (!is_within(launch.block, kMaxBlockThreads))
    throw InputError(fmt::format("a block of {} does not have 1 to {} threads",
                                 to_string(launch.block), kMaxBlockThreads));
  if (!is_within(launch.grid, kMaxBlocks))
    throw InputError(fmt::format("a grid of {} does not have 1 to {} blocks",
                                 to_string(launch.grid), kMaxBlocks));
  if (std::max(launch.dynamic_shared_bytes,
               kernel.dynamic_shared_start + launch.dynamic_shared_bytes) > kMaxSharedBytes)
    throw InputError(fmt::format("{}: a block needs more than {} bytes of shared memory",
                                 kernel.file, kMaxSharedBytes));
  const Signature& signature = kernel.signature;
  const auto refusal = [&](const std::string& cause) {
    return InputError(
        fmt::format("{}: {} {}\n{}", kernel.file, signature.name, cause, to_string(signature)));
  };
  if (launch.arguments.size() < kernel.argument_bytes)
    throw refusal(fmt::format("takes {} bytes of arguments, and the launch has {}",
                              kernel.argument_bytes, launch.arguments.size()));
  if (signature.required_block.value_or(launch.block) != launch.block)
    throw refusal("has a .reqntid, which a block of " + to_string(launch.block) + " breaks");
  if (launch.block.volume() > signature.most_threads.value_or(kMaxBlockThreads))
    throw refusal("has a .maxntid, which a block of " + to_string(launch.block) + " breaks");
  for (const auto* images : {&launch.textures, &launch.surfaces}) {
    for (const auto& [handle, image] : *images) {
      if (image.width < 1 || image.height < 1 || image.channels < 1 || image.channels > 4 ||
          !image.has_known_bits())
        throw InputError(fmt::format("the image of handle {:#x} has no valid format", handle));
    }
  }
  for (const Dim3 block : options.blocks) {
    if (block.x >= launch.grid.x || block.y >= launch.grid.y || block.z >= launch.grid.z)
      throw InputError(fmt::format("block {} is outside the grid of {}", to_string(block),
                                   to_string(launch.grid)));
  }
}

std::vector<Grid::Watchers> watchers_of(const Kernel& kernel, const Options& options) {
  if (options.hooks.empty() && options.replacements.empty() && !options.provenance) return {};
  const auto refuse = [&](const auto& range, std::string_view where) {
    return InputError(fmt::format("{}: {} has no statement on lines {} to {}", kernel.file, where,
                                  range.first_line, range.last_line));
  };
  std::vector<Grid::Watchers> watchers(kernel.statements);
  for (const Hook& hook : options.hooks) {
    bool is_used = false;
    for (const Function& function : kernel.functions) {
      for (const Statement& statement : function.statements) {
        if (statement.line < hook.first_line || statement.line > hook.last_line) continue;
        watchers[statement.number].hooks.push_back(&hook);
        is_used = true;
      }
    }
    if (!is_used) throw refuse(hook, "the kernel");
  }
  const std::vector<Statement>& entry = kernel.functions.front().statements;
  for (const Replacement& replacement : options.replacements) {
    const auto first = std::ranges::lower_bound(entry.begin(), entry.end() - 1,
                                                replacement.first_line, {}, &Statement::line);
    const auto end = std::ranges::upper_bound(first, entry.end() - 1, replacement.last_line, {},
                                              &Statement::line);
    if (first == end) throw refuse(replacement, "the entry");
    watchers[first->number].replacement = &replacement;
    watchers[first->number].after_replacement = end - entry.begin();
  }
  return watchers;
}

std::uint64_t block_count(const Grid& grid) {
  return grid.options.blocks.empty() ? grid.launch.grid.volume() : grid.options.blocks.size();
}

void start_block(const Grid& grid, Block& block, std::uint64_t number) {
  block.start(
      grid.options.blocks.empty() ? grid.launch.grid.point(number) : grid.options.blocks[number],
      number);
}

/// Of two findings at one statement, and of two accesses that are as bad, the earlier block's
/// stays.
Result result_of(std::vector<Tally> tallies) {
  Tally& all = tallies.front();
  for (const Tally& tally : std::span(tallies).subspan(1)) {
    all.blocks += tally.blocks;
    all.statements += tally.statements;
    all.output.insert(all.output.end(), tally.output.begin(), tally.output.end());
    for (const auto& [key, entry] : tally.findings) {
      const auto [kept, is_new] = all.findings.try_emplace(key, entry);
      if (is_new) continue;
      const std::int64_t count = kept->second.second.count + entry.second.count;
      if (entry.first < kept->second.first) kept->second = entry;
      kept->second.second.count = count;
    }
    for (std::size_t statement = 0; statement < all.banks.size(); ++statement) {
      auto& kept = all.banks[statement];
      auto other = tally.banks[statement];
      const auto order = [](const auto& entry) {
        return std::tuple(entry.second.accesses == 0, -entry.second.worst_conflicts, entry.first);
      };
      if (order(other) < order(kept)) std::swap(kept, other);
      kept.second.accesses += other.second.accesses;
      kept.second.conflicts += other.second.conflicts;
    }
  }
  Result result{false, all.blocks, all.statements, tallies.size() > 1, {}, {}};
  if (tallies.size() > 1) std::ranges::sort(all.output);
  for (const auto& [block, text] : all.output) result.output += text;
  if (result.output.size() > kMaxOutputBytes) {
    result.output.resize(kMaxOutputBytes);
    result.output +=
        fmt::format("\n[ktsim keeps only the first {} bytes of output]\n", kMaxOutputBytes);
  }
  for (const auto& [key, entry] : all.findings) result.findings.push_back(entry.second);
  for (const auto& [block, use] : all.banks) {
    if (use.accesses != 0) result.banks.push_back(use);
  }
  std::ranges::stable_sort(result.findings, {}, &Finding::line);
  std::ranges::stable_sort(result.banks, std::greater(), &BankUse::conflicts);
  return result;
}

/// Blocks that wait stay, and take turns once no further one can start.
void run_blocks(const Grid& grid, Tally& tally) {
  const auto check = [&] {
    if (grid.options.should_stop && grid.options.should_stop()) throw Abandoned();
  };
  const std::uint64_t room =
      kMaxResidentThreads / std::max<std::uint64_t>(grid.launch.block.volume(), kWarpSize);
  std::deque<std::unique_ptr<Block>> waiting;
  std::unique_ptr<Block> block;
  for (std::uint64_t next = 0; next < block_count(grid) || !waiting.empty();) {
    if (next < block_count(grid) && waiting.size() < room) {
      if (!block) block = std::make_unique<Block>(grid, tally, check);
      start_block(grid, *block, next++);
    } else {
      block = std::move(waiting.front());
      waiting.pop_front();
    }
    if (!block->run()) waiting.push_back(std::exchange(block, nullptr));
  }
}

Result run_in_order(const Grid& grid) {
  Tally tally;
  std::optional<Finding> last;
  bool stopped = false;
  try {
    run_blocks(grid, tally);
  } catch (const Halted& halted) {
    last = halted.finding;
  } catch (const Abandoned&) {
    stopped = true;
  }
  Result result = result_of({std::move(tally)});
  if (last)
    result.findings.insert(
        std::ranges::upper_bound(result.findings, last->line, {}, &Finding::line), *last);
  result.stopped = stopped;
  return result;
}

/// One attempt. On any trouble it is given up, since only a run in order says which trouble is
/// first.
class ParallelRun {
 public:
  explicit ParallelRun(const Grid& grid) : grid_(grid) {}

  std::variant<Result, Interference> run(int threads) {
    std::vector<Tally> tallies(threads);
    {
      std::vector<std::jthread> workers;
      attempt([&] {
        for (Tally& tally : std::span(tallies).subspan(1))
          workers.emplace_back([&] { attempt([&] { work(tally, false); }); });
        work(tallies.front(), true);
      });
      // Only this thread may ask.
      while (running_ != 0 && !has_failed_ && !asked_to_stop())
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    if (stopped_) return Result{true, 0, 0, true, {}, {}};
    if (has_failed_) return trouble_;
    return result_of(std::move(tallies));
  }

 private:
  bool asked_to_stop() {
    if (grid_.options.should_stop && grid_.options.should_stop()) has_failed_ = stopped_ = true;
    return stopped_;
  }

  void work(Tally& tally, bool is_caller) {
    // Of its own while it runs, so that threads share no line of the cache.
    Tally own;
    Block block(grid_, own, [&] {
      if (has_failed_ || (is_caller && asked_to_stop())) throw Abandoned();
    });
    for (std::uint64_t number = next_++; number < block_count(grid_); number = next_++) {
      start_block(grid_, block, number);
      if (!block.run()) throw Interference();
    }
    tally = std::move(own);
  }

  template <class Work>
  void attempt(const Work& work) {
    ++running_;
    try {
      work();
    } catch (const Interference& interference) {
      if (!has_failed_.exchange(true)) trouble_ = interference;
    } catch (...) {
      has_failed_ = true;
    }
    --running_;
  }

  const Grid& grid_;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<int> running_ = 0;
  std::atomic<bool> has_failed_ = false;
  bool stopped_ = false;
  Interference trouble_;
};

Result run_grid(const Grid& grid) {
  const auto& [kernel, launch, options, memory, watchers] = grid;
  const std::uint64_t wanted =
      options.threads > 0 ? options.threads : std::thread::hardware_concurrency();
  const auto threads =
      static_cast<int>(std::min<std::uint64_t>({wanted, block_count(grid), kMaxThreads}));
  for (std::vector<std::size_t> written;
       threads > 1 && watchers.empty() && !kernel.uses_heap && !kernel.is_cooperative;) {
    memory.watch(written);
    auto outcome = ParallelRun(grid).run(threads);
    if (auto* result = std::get_if<Result>(&outcome)) return std::move(*result);
    memory.restore();
    const std::optional<std::size_t> region = std::get<Interference>(outcome).region;
    if (!region) break;
    written.push_back(*region);
  }
  return run_in_order(grid);
}

}  // namespace

Result run(const Kernel& kernel, Launch& launch, const Options& options) {
  check_fit(kernel, launch, options);
  GlobalMemory memory(kernel, launch);
  Result result = run_grid({kernel, launch, options, memory, watchers_of(kernel, options)});
  memory.write_symbols();
  return result;
}

std::string_view to_string(Finding::Kind kind) {
  constexpr std::array kNames{"unwritten-read",   "unset-variable", "unset-register",
                              "warp-synchronous", "unset-constant", "unset-result",
                              "shared-race",      "bad-access",     "trap",
                              "deadlock",         "statement-limit"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::int64_t Result::shared_bank_conflicts() const {
  std::int64_t sum = 0;
  for (const BankUse& use : banks) sum += use.conflicts;
  return sum;
}

bool Result::kernel_is_wrong() const { return std::ranges::any_of(findings, &Finding::is_error); }

}  // namespace ktsim::ptx
