// A card behind the one address space in which a host sees all its windows.
#pragma once

#include <filesystem>

#include "testbench/engine/card.h"

namespace ktsim {

/// The default is where KohakuTPU's driver looks when it has no board file.
struct Windows {
  std::uint64_t control_base = 0x4'0080'0000;
  std::uint64_t control_stride = 0x1'0000;
  /// Mesh `i`'s memory is at `(i + memory_offset) << memory_shift`.
  int memory_shift = kMeshShift;
  int memory_offset = 0;
  /// A driver with no board file looks at the default control windows first, and from then on gets
  /// the default layout.
  bool yields_to_default = false;
};

/// For a host that names no board: a card's own, or else the default.
Windows windows_of(const Machine& machine);

/// From one of KohakuTPU's `multimesh` board files. Throws `InputError`, also if it contradicts the
/// machine.
Windows load_windows(const std::filesystem::path& board, const Machine& machine);

/// A block is ascending 64-bit accesses. The control window of a mesh that the machine lacks reads
/// as zero, which is how the driver finds that out. Any other address outside the windows is an
/// `InputError`.
class HostBus {
 public:
  HostBus(Card& card, const Windows& windows) : card_(card), windows_(windows) {}

  [[nodiscard]] const Windows& windows() const { return windows_; }
  /// The mesh whose control window holds an address.
  [[nodiscard]] std::optional<int> controls(std::uint64_t address) const;

  std::uint64_t read64(std::uint64_t address);
  void write64(std::uint64_t address, std::uint64_t value);
  void read_block(std::uint64_t address, std::span<std::byte> out);
  void write_block(std::uint64_t address, std::span<const std::byte> bytes);

 private:
  struct Target {
    bool is_control = false;
    int mesh = 0;
    std::uint64_t address = 0;  ///< A register's offset, or the address that instructions use.
  };

  Target decode(std::uint64_t address, std::size_t size);
  void upload_quantised(const Target& target, std::span<const std::byte> fp16);

  Card& card_;
  Windows windows_;
};

}  // namespace ktsim
