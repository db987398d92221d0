// One launch of a kernel: what it is given, how it is watched, and what came of it.
#pragma once

#include <span>

#include "isa/ptx/kernel.h"
#include "isa/ptx/limits.h"

namespace ktsim::ptx {

class Block;

struct Allocation {
  int index = 0;
  std::uint64_t base = 0;
  std::vector<std::byte> bytes;
};

/// A texture or a surface: rows of texels without padding, in an allocation.
struct Image {
  std::uint64_t address = 0;
  int width = 0;
  int height = 0;
  int channels = 0;
  int bits = 0;  ///< 16 or 32 for floats; 8 for an unsigned byte, and 9 for a signed one.
  bool is_linear = false;
  bool is_normalised = true;  ///< Otherwise a texture's float coordinates count texels.

  [[nodiscard]] bool has_known_bits() const {
    return bits == 8 || bits == 9 || bits == 16 || bits == 32;
  }
  friend bool operator==(const Image&, const Image&) = default;
};

struct Launch {
  Dim3 grid;
  Dim3 block;
  std::uint64_t dynamic_shared_bytes = 0;
  std::vector<std::byte> arguments;
  std::vector<Allocation> allocations;      ///< A run changes them.
  std::map<std::uint64_t, Image> textures;  ///< By handle.
  std::map<std::uint64_t, Image> surfaces;
  /// The first bytes of `__constant__` and `__device__` variables, by name. A run changes them.
  std::map<std::string, std::vector<std::byte>> symbols{};
};

/// Where a k32 MMA rounds: once, or also after its first sixteen products.
enum class MmaMode : std::uint8_t { kExact, kSplit16 };

/// Called each time that some lanes of a warp run a statement of these lines. A statement that
/// branches, returns or waits has not yet done so when `after` is called.
struct Hook {
  int first_line = 0;
  int last_line = INT32_MAX;
  std::function<void(Warp&, const Statement&)> before{};
  std::function<void(Warp&, const Statement&)> after{};
};

/// Stands in for the entry's statements on these lines. All of a block's threads wait at the first,
/// as at a barrier; `run` is called once; and they go on after the last.
struct Replacement {
  int first_line = 0;
  int last_line = 0;
  std::function<void(Block&)> run{};
};

struct Options {
  std::vector<Dim3> blocks{};  ///< In this order. None means the whole grid.
  MmaMode mma = MmaMode::kExact;
  std::optional<int> fraction_bits{};  ///< To which a linear filter's weights are truncated.
  /// 0 is one for each core. With hooks, replacements or provenance the blocks run one by one.
  int threads = 0;
  std::int64_t statement_limit = 200'000'000;  ///< For the warps of one block together.
  bool provenance = false;
  std::vector<Hook> hooks{};
  std::vector<Replacement> replacements{};
  /// Asked often, but only by the thread that called `run`.
  std::function<bool()> should_stop{};
};

struct Finding {
  enum class Kind : std::uint8_t {
    kUnwrittenRead,  ///< Of shared or local memory.
    kUnsetVariable,
    kUnsetRegister,
    kWarpSynchronous,
    kUnsetConstant,  ///< This and those below make the kernel wrong.
    kUnsetResult,
    kSharedRace,
    kBadAccess,  ///< This and those below end the run.
    kTrap,
    kDeadlock,
    kStatementLimit,
  };

  Kind kind{};
  int line = 0;
  std::string statement;
  Dim3 block;
  Dim3 thread;
  std::string message;
  std::int64_t count = 1;  ///< Repeats at one statement fold into the first.
  std::string source{};    ///< As in `add.cu:7`, if the PTX has a `.loc`.

  [[nodiscard]] bool is_error() const { return kind >= Kind::kUnsetConstant; }
};

/// As in `shared-race`.
std::string_view to_string(Finding::Kind kind);

/// One statement's accesses to shared memory.
struct BankUse {
  int line = 0;
  std::string statement;
  std::int64_t accesses = 0;   ///< By a warp.
  std::int64_t conflicts = 0;  ///< Wavefronts beyond the first, over all groups of lanes.
  // The first of its worst accesses.
  int worst_conflicts = 0;
  int bytes = 0;  ///< For each lane.
  LaneSet lanes = 0;
  std::array<std::uint32_t, kWarpSize> addresses{};
};

struct Result {
  bool stopped = false;  ///< On request. Then the memory and all the rest are incomplete.
  std::int64_t blocks = 0;
  std::int64_t statements = 0;  ///< Run by a warp, however many of its lanes were active.
  bool ran_in_parallel = false;
  std::vector<Finding> findings;  ///< By line.
  std::vector<BankUse> banks;     ///< The most conflicts first.
  std::string output{};           ///< What `printf` wrote.

  [[nodiscard]] std::int64_t shared_bank_conflicts() const;
  [[nodiscard]] bool kernel_is_wrong() const;
};

/// Memory and the result are as if the blocks ran one after another, at any number of threads. One
/// that waits for a later block lets that run first.
/// Throws `InputError` if the launch or the options do not fit the kernel.
Result run(const Kernel& kernel, Launch& launch, const Options& options = {});

}  // namespace ktsim::ptx
