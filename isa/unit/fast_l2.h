// A unit's L2 adapter in the fast mode.
#pragma once

#include "isa/agent/l2_adapter.h"
#include "isa/unit/fast_unit.h"

namespace ktsim {

/// It is the fabric that its unit sees, and it answers at once.
class FastL2 final : public Fabric {
 public:
  FastL2(const Context& context, NodeId node, Fabric& mesh);

  [[nodiscard]] const L2Window& window() const { return adapter_.window(); }
  /// Returns true if the flit is the adapter's, and so does not reach the unit.
  bool receive(const Flit& flit);

  void send(const Flit& flit) override;
  void read(const Origin& origin, Address from, std::span<std::byte> out) override;

  [[nodiscard]] L2Adapter& adapter() { return adapter_; }

 private:
  const MeshMap& map_;
  L2Adapter adapter_;
  Fabric& mesh_;
};

}  // namespace ktsim
