// The fast engine: a mesh's units and its memory agent, run in program order, with no time and no
// SystemC. `FastDevice` and the loosely timed accelerator each put a dispatch agent in front of it.
#pragma once

#include <array>
#include <bitset>
#include <deque>
#include <memory>

#include "isa/agent/memory_read.h"
#include "isa/fast/fast_agent.h"
#include "isa/unit/fast_unit.h"

namespace ktsim {

/// Each unit runs until it has to wait, and bursts and acknowledgements land at once.
class FastMesh final : private Fabric {
 public:
  /// The dispatch agent.
  class Listener {
   public:
    virtual void receive(const Flit& flit) = 0;
    virtual void raise(Interrupt cause) = 0;

   protected:
    ~Listener() = default;
  };

  /// Without `dram` it has one of its own.
  FastMesh(const Context& context, Listener& listener, Memory* dram = nullptr);

  /// Links it to the mesh above it in the line.
  void join(FastMesh& above);
  /// Abandons all work. The memories keep their contents.
  void reset();

  /// Delivers a flit of the dispatch agent's, and runs all that it sets going.
  void dispatch(const Flit& flit);
  [[nodiscard]] FastAgent& agent() { return agent_; }
  [[nodiscard]] FastUnit& unit(NodeId node) const { return *units_[node.packed()]; }

  [[nodiscard]] std::vector<Blockage> blockages() const;
  [[nodiscard]] bool is_idle() const;
  void persist(Archive& archive);

 private:
  void send(const Flit& flit) override;
  void read(const Origin& origin, Address from, std::span<std::byte> out) override;
  const Memory* read_in_place(const Origin& origin, Address from, std::size_t bytes) override;
  void read_words(const Origin& origin, Address from, std::span<Word> out) override;
  bool write_words(const Origin& origin, Address to, std::span<const Word> words,
                   std::size_t bursts) override;
  void serve_memory(const Flit& flit, NodeId port);
  void serve_read(const MemoryRead& request);

  const Context& context_;
  Listener& listener_;
  FastAgent agent_;
  std::array<std::unique_ptr<FastUnit>, kMeshNodes> units_;
  std::array<NodeId, kMeshNodes> exits_;
  std::array<Address, kMeshNodes> write_cursors_;  ///< Where each sender's next data flit goes.
  std::bitset<kMeshNodes> open_writes_;
  /// All meshes share it.
  std::shared_ptr<std::deque<FastUnit*>> woken_ = std::make_shared<std::deque<FastUnit*>>();
  FastMesh* above_ = nullptr;
};

}  // namespace ktsim
