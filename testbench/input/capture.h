// A capture: a machine, and the host's writes, rounds and reads in order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "isa/agent/device.h"
#include "isa/base/word.h"
#include "isa/events/names.h"
#include "isa/flit/address.h"
#include "isa/machine/machine.h"
#include "isa/numerics/arithmetic.h"
#include "testbench/io/input_file.h"

namespace ktsim {

inline constexpr std::uint64_t kCaptureVersion = 3;
/// Of all of a capture's reads together.
inline constexpr std::uint64_t kMaxOutputBytes = std::uint64_t{1} << 32;

/// Sets the dispatch credit.
struct Seed {
  int credit = 0;
};
/// Sends `count` staged flits, from slot `base` on, to a node.
struct Kick {
  NodeId node;
  int base = 0;
  int count = 0;
};
/// Polls until a node has signalled `count` more times.
struct Await {
  NodeId node;
  int count = 0;
};
struct Barrier {};
using Step = std::variant<Seed, Kick, Await, Barrier>;

/// One round, as the compiler emits it. Every kick lies within `slots` and the staging slots.
struct Artifact {
  /// A staging slot: the low 256 bits of a flit, and the header bits above them, if any.
  struct Slot {
    Word payload;
    std::uint32_t header = 0;
    int line = 0;  ///< In `file`.
  };

  std::string name;
  std::vector<Slot> slots;
  std::vector<Step> steps;
  int mesh = 0;
  std::string file{};  ///< The assembly that it comes from, if it does.
  SharedNames names{};
};

/// Copies bytes to the device.
struct WriteOp {
  Address address;
  std::span<const std::byte> bytes;  ///< Kept alive by the capture.
  SharedNames names{};
};
/// Appends device bytes to the output.
struct ReadOp {
  Address address;
  std::uint64_t size = 0;
  SharedNames names{};
};
/// Writes a control register.
struct SetOp {
  int mesh = 0;
  std::uint16_t offset = 0;
  std::uint64_t value = 0;
  SharedNames names{};  ///< Those of the round that it begins, if it begins one.
};
/// Reads a control register until its bits under `mask` are `value`.
struct PollOp {
  int mesh = 0;
  std::uint16_t offset = 0;
  std::uint64_t mask = 0;
  std::uint64_t value = 0;
};
/// These throw `InputError` for what is no register, or lies outside memory. Internal.
std::uint16_t register_offset(std::uint64_t offset);
void check_range(Address address, std::uint64_t size);

using Op = std::variant<WriteOp, Artifact, ReadOp, SetOp, PollOp>;

/// A poll has none.
SharedNames names_of(const Op& op);
void set_names(Op& op, const SharedNames& names);

/// Values of a tensor in assembly that its format cannot hold.
struct ClampedInput {
  std::string tensor;
  std::int64_t elements = 0;
};

struct Capture {
  std::string source;  ///< The file that messages name.
  std::string about;
  Machine machine;
  std::vector<Op> ops;
  std::vector<std::shared_ptr<const void>> storage;
  FileView data_file{};  ///< Internal.
  /// The ids of the hazards that it has on purpose.
  std::vector<std::string> allowed{};
  /// Those of a recording. The command and Python take them unless told otherwise.
  std::optional<Timing> timing{};
  std::optional<Numerics> numerics{};
  std::vector<ClampedInput> clamped_inputs{};
  bool is_assembled = false;  ///< It was written by `ktsim asm`, and so can be made again.

  /// Appends a write of bytes that the capture then owns.
  void add_write(Address address, std::vector<std::byte> bytes);
};

/// In the order of the enums.
inline constexpr std::array<std::string_view, 2> kTimingNames{"timed", "fast"};
inline constexpr std::array<std::string_view, 2> kNumericsNames{"rtl", "reference"};

/// Reads a capture directory, its `capture.json`, or a bare artifact, which becomes one round on
/// the default machine. Throws `InputError`, naming the file, the operation's index and the cause.
Capture load_capture(const std::filesystem::path& path);

}  // namespace ktsim
