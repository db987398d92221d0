// An entry and all that it calls, decoded and ready to run.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "isa/ptx/signature.h"

namespace ktsim::ptx {

class Warp;

/// What a statement does to the warp's active lanes.
using Action = std::function<void(Warp&)>;

/// `p` or `!p`.
struct Condition {
  Row row{};
  bool negated = false;
};

/// How an access stands to those of other threads that nothing orders against it.
enum class Strength : std::uint8_t {
  kWeak,
  /// The ISA takes it for a relaxed atomic, but its result still depends on which thread is first.
  kVolatile,
  kStrong,  ///< An atomic of any order, or a volatile one that a thread waits on.
};

/// How a statement passes on that a register it reads has never been set.
enum class Spread : std::uint8_t {
  kExact,     ///< Its result is surely unknown.
  kDoubtful,  ///< It may mask the unknown bits away.
  kPacks,     ///< It moves or joins parts, of which a compiler leaves the unused ones unset.
  kSelects,   ///< Its reads are the two choices, and then the predicate.
  kShuffles,
  kStores,
  kHides,  ///< Right code gives it such values, as the unused arguments of a call.
};

struct Statement {
  int line = 0;
  std::string text;
  std::string opcode;  ///< Without its modifiers.

  // The rest is internal.
  Action action{};
  std::optional<Condition> guard{};
  std::optional<Row> members{};      ///< The lanes that must arrive before any goes on.
  std::optional<Condition> offer{};  ///< What each of those shows to the others.
  std::vector<Row> targets{};        ///< The registers that it writes.
  std::size_t number = 0;            ///< Within the kernel.
  bool tests_barrier = false;        ///< It asks whether an `mbarrier`'s phase is over.
  bool polls = false;                ///< A loop around it may be waiting for another thread.
  Strength strength{};
  bool acquires = false;
  bool releases = false;
  std::optional<Row> compared{};  ///< What a compare-and-swap expects.
  SourcePlace place{};

  // The declared registers that it reads, but for its guard: as addresses first, and then the rest.
  std::vector<Row> reads{};
  std::size_t addresses = 0;
  Space space{};  ///< Of its first address.
  Spread spread{};
  bool follows_unset = false;  ///< One of its registers may be unset when it runs.

  [[nodiscard]] std::span<const Row> values() const { return std::span(reads).subspan(addresses); }

  // Control flow. Lanes that have parted go on in the order of these ranks, and so meet again.
  std::vector<std::size_t> branches{};
  bool falls_through = true;
  bool ends_block = false;
  int rank = 0;
  int rank_after_loop = 0;  ///< For the head of a loop: that of lanes which come round again.
};

/// A variable in local memory, or a register.
struct Slot {
  std::optional<Row> row;
  std::uint64_t offset = 0;  ///< In the frame.
  std::uint64_t bytes = 0;
};

/// A row whose value is set when a function is entered.
struct Preset {
  enum class Kind : std::uint8_t { kConstant, kLocalAddress, kSpecial };
  Row row{};
  Kind kind{};
  std::uint64_t value = 0;  ///< The constant, the offset in the frame, or which special register.
};

struct Function {
  struct Register {
    Row row{};
    Type type;
  };

  std::string name;
  std::vector<Statement> statements;  ///< The last one returns.
  std::size_t rows = 0;
  std::vector<Preset> presets;
  std::vector<Row> maybe_unset;  ///< On some path, a read of each comes before any write.
  /// Those that a statement uses. Later ones of the same name have the keys of `namesake`.
  std::map<std::string, Register, std::less<>> registers;
  std::uint64_t frame_bytes = 0;
  std::uint64_t frame_alignment = 1;
  std::vector<Slot> parameters;
  std::vector<Slot> results;

  static std::string namesake(std::string_view register_name, int declared_at);
  /// Of several with this name, the last that is declared at or above `line`. Null if none is used.
  [[nodiscard]] const Register* register_at(std::string_view register_name, int line) const;
};

/// A `.global` or `.const` variable of the module.
struct Variable {
  std::string name;
  std::uint64_t address = 0;
  bool is_constant = false;
  std::uint64_t size = 0;
  std::vector<std::byte> initial;  ///< Zeros follow.
  bool has_initialiser = false;
};

struct Kernel {
  std::string file;
  std::deque<Function> functions;  ///< The entry first.
  std::size_t statements = 0;
  std::vector<Variable> variables;
  Signature signature;

  // The rest is internal.
  std::map<std::string, std::uint64_t>
      variable_sizes;  ///< Also of those that the entry never names.
  std::map<std::uint32_t, std::string> source_files;
  std::uint64_t argument_bytes = 0;
  std::uint64_t dynamic_shared_start = 0;
  /// The size of the smallest access that may go to shared memory, up to 4.
  int shared_grain = 4;
  bool uses_heap = false;
  bool uses_reserved_shared = false;
  bool is_cooperative = false;  ///< It looks for the workspace of `grid.sync()`.

  [[nodiscard]] const Statement& statement(std::size_t number) const;
  /// As in `add.cu:7`, or `add.cu:7, inlined from math.h:20`. Empty without a `.loc`.
  [[nodiscard]] std::string source_of(const Statement& statement) const;
};

/// Parses PTX as nvcc writes it, and decodes one entry; an empty name means the only one. `file` is
/// for messages. Throws `InputError` with the line of a statement that is malformed or unsupported.
Kernel load_kernel(std::string_view text, const std::string& file, std::string_view entry = {});

}  // namespace ktsim::ptx
