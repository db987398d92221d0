// An entry and all that it calls, decoded and ready to run.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "isa/ptx/types.h"

namespace ktsim::ptx {

class Warp;

/// What a statement does to the warp's active lanes.
using Action = std::function<void(Warp&)>;

/// `p` or `!p`.
struct Condition {
  Row row{};
  bool negated = false;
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
};

struct Kernel {
  std::string file;
  std::deque<Function> functions;  ///< The entry first.
  std::size_t statements = 0;
  std::vector<Variable> variables;
  std::uint64_t argument_bytes = 0;
  std::uint64_t static_shared_bytes = 0;
  std::uint64_t dynamic_shared_start = 0;
  /// The size of the smallest access that may go to shared memory, up to 4.
  int shared_grain = 4;
};

/// Parses PTX as nvcc writes it, and decodes one entry; an empty name means the only one. `file` is
/// for messages. Throws `InputError` with the line of a statement that is malformed or unsupported.
Kernel load_kernel(std::string_view text, const std::string& file, std::string_view entry = {});

}  // namespace ktsim::ptx
