// What an address selects: a mesh, its DRAM or its staging store, and the bits that these decode.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "isa/machine/context.h"
#include "isa/mesh/memory.h"

namespace ktsim {

class Archive;

inline constexpr std::uint64_t kStagingStoreBytes = 2 << 20;

constexpr int mesh_named_by(Address address) {
  return static_cast<int>(address.value >> kMeshShift) % kMostMeshes;
}

constexpr Address dram_base(int mesh) { return {static_cast<std::uint64_t>(mesh) << kMeshShift}; }

/// Aperture 0.
constexpr Address staging_base(int mesh) { return dram_base(mesh) + kAddressSpace / 2; }

/// True if the mesh has a staging store, and the address is in its aperture.
inline bool is_staged(const Context& context, Address address) {
  constexpr int kApertureShift = 32;
  return context.machine().agent_l2 &&
         address.value >> kApertureShift == staging_base(context.mesh()).value >> kApertureShift;
}

/// The bytes that a DRAM tells apart. A lone mesh's takes all 40 bits.
constexpr std::uint64_t dram_span(const Machine& machine) {
  if (machine.meshes == 1) return kAddressSpace;
  return std::min(std::bit_ceil(static_cast<std::uint64_t>(machine.dram_gib) << 30),
                  dram_base(1).value);
}

/// The one name of the byte that a mesh serves for `address`, whichever alias that is.
inline Address unaliased(const Context& context, Address address) {
  if (is_staged(context, address))
    return staging_base(context.mesh()) + address.value % kStagingStoreBytes;
  if (context.machine().meshes == 1) return address;
  return dram_base(context.mesh()) + address.value % dram_span(context.machine());
}

/// A memory that repeats every `span` bytes, a power of two.
class AliasedMemory final : public Memory {
 public:
  explicit AliasedMemory(std::uint64_t span) : mask_(span - 1) {}

  void read(Address from, std::span<std::byte> out) const override {
    in_pieces(from, out, [this](Address at, auto piece) { memory_.read(at, piece); });
  }
  void write(Address to, std::span<const std::byte> bytes) override {
    in_pieces(to, bytes, [this](Address at, auto piece) { memory_.write(at, piece); });
  }
  void share(Address to, std::span<const std::byte> bytes,
             const std::shared_ptr<const void>& owner) {
    in_pieces(to, bytes, [&](Address at, auto piece) { memory_.share(at, piece, owner); });
  }
  [[nodiscard]] std::span<const std::byte> look(Address from,
                                                std::span<std::byte> spare) const override {
    const std::byte* found = memory_.in_place({from.value & mask_}, spare.size());
    return found != nullptr ? std::span(found, spare.size()) : Memory::look(from, spare);
  }
  std::span<std::byte> page(Address address) { return memory_.page({address.value & mask_}); }

  void persist(Archive& archive) { memory_.persist(archive); }

 private:
  template <class Bytes, class Access>
  void in_pieces(Address address, Bytes bytes, Access access) const {
    for (std::uint64_t offset = address.value & mask_; !bytes.empty(); offset = 0) {
      const std::size_t size = std::min<std::uint64_t>(bytes.size(), mask_ - offset + 1);
      access(Address{offset}, bytes.first(size));
      bytes = bytes.subspan(size);
    }
  }

  std::uint64_t mask_;
  SparseMemory memory_;
};

}  // namespace ktsim
