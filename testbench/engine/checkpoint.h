// A machine between two rounds, as a file.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "isa/agent/device.h"

namespace ktsim {

inline constexpr std::uint64_t kCheckpointVersion = 1;

struct Checkpoint {
  std::string source;  ///< The file that messages name.
  Machine machine;
  Timing timing{};  ///< Of its last round.
  Numerics numerics{};
  bool checked = false;
  std::string capture;  ///< The digest of its operations. Empty for a machine that a program drove.
  std::vector<std::byte> state;
};

std::vector<std::byte> to_bytes(const Checkpoint& checkpoint);
/// These two throw `InputError` for what is no checkpoint, a damaged one, or a later release's.
Checkpoint checkpoint_from(std::span<const std::byte> bytes, const std::string& source);
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace ktsim
