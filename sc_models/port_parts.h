// The L2 adapters and clock crossings that a machine puts between its nodes and its routers.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "isa/events/blockage.h"
#include "isa/machine/context.h"
#include "isa/mesh/l2_window.h"
#include "sc_models/mesh_link.h"

namespace ktsim {

class Archive;

class FlitPort;

/// router - L2 adapter - `MeshLink` - crossing - node. The hardware's units have their crossings
/// inside them, so that is where a monitor on a unit's pins would sit. A machine without these
/// parts gets no module from here.
class PortParts {
 public:
  explicit PortParts(const Context& context);
  ~PortParts();

  /// Binds a sender to a receiver through their link, and through the parts that belong on it.
  /// `foreign` says that the link's node is no model of ktsim's.
  void connect(const Link& link, bool foreign, FlitInitiatorSocket& sender, MeshLink& wires,
               FlitTargetSocket& receiver);

  /// Lets a memory port see whether its crossing is full, if it has one.
  void show_crossing(NodeId memory_port, FlitPort& port);

  [[nodiscard]] bool at_rest() const;
  /// Adds each unit that is not listed, though flits that it has sent are stuck here.
  void add_blockages(std::vector<Blockage>& blockages) const;
  /// It is off if the unit has no adapter.
  [[nodiscard]] L2Window l2_window(NodeId unit) const;

  /// Of the unit's adapter, if it has one.
  void persist(Archive& archive, NodeId unit);

 private:
  struct Parts;

  Parts& parts_at(const LinkEnd& node, bool foreign);

  const Context& context_;
  const Machine& machine_;
  std::map<NodeId, std::unique_ptr<Parts>> parts_;
};

}  // namespace ktsim
