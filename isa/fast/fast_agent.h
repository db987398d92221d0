// The memory agent in the fast mode: DRAM, the staging store, the mover and the interlink.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "isa/agent/address_map.h"
#include "isa/agent/device.h"
#include "isa/agent/interlink.h"
#include "isa/agent/mover.h"

namespace ktsim {

/// A move is over when the write that starts it returns, and a packet arrives as it is closed.
class FastAgent {
 public:
  /// `inject` puts a flit from another mesh into this one. Without `dram` it has one of its own.
  FastAgent(const Context& context, std::function<void(const Flit&)> inject,
            std::function<void(Interrupt)> raise, Memory* dram);

  /// The memories keep their contents.
  void reset();

  /// Links it to the mesh above it in the line.
  void join(FastAgent& above);

  Memory& memory_at(Address address) { return is_staged(context_, address) ? staging_ : dram_; }
  [[nodiscard]] const Mover& mover() const { return *mover_; }
  /// Accesses that observers see.
  void read(const Origin& origin, Address from, std::span<std::byte> out);
  void write(const Origin& origin, Address to, std::span<const std::byte> bytes);
  void count_port_bursts(std::size_t reads, std::size_t writes);

  [[nodiscard]] std::uint64_t status(Register offset) const;
  void command(Register offset, std::uint64_t value);

  /// Sees each flit that reaches a memory port. True if it is for the interlink, which takes it.
  bool diverts(const Flit& flit) { return interlink_ && offer_to_interlink(flit); }
  /// The same for a request that needs no flit.
  void check_request(Address address);

  [[nodiscard]] Device::Memories memories() { return {&own_dram_, &staging_}; }
  void persist(Archive& archive);

 private:
  bool offer_to_interlink(const Flit& flit);
  void move();
  void send(const Packet& packet);
  void pass(LinkSide side, const Packet& packet);
  void receive(LinkSide side, const Packet& packet);

  const Context& context_;
  std::function<void(const Flit&)> inject_;
  std::function<void(Interrupt)> raise_;
  AliasedMemory own_dram_;
  Memory& dram_;
  AliasedMemory staging_{kStagingStoreBytes};
  std::size_t port_reads_ = 0;
  std::size_t port_writes_ = 0;
  std::unique_ptr<Mover> mover_;
  bool has_used_mover_ = false;
  std::optional<Interlink> interlink_;
  std::array<FastAgent*, kLinkSides.size()> neighbours_{};
};

}  // namespace ktsim
