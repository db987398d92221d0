// Makes the timing of each kind of unit.
#include <map>

#include "sc_models/core/cluster_timing.h"
#include "sc_models/core/vector_timing.h"

namespace ktsim {

std::unique_ptr<UnitTiming> make_unit_timing(const Context& context, NodeId node, Wire& wire,
                                             const std::vector<BankPort*>& banks) {
  static const std::map<NodeKind, UnitKind::MakeTimed> kBuiltIn{
      {NodeKind::kCluster, construct<ClusterTiming>},
      {NodeKind::kVectorCore, construct<VectorTiming>}};
  const UnitKind& kind = unit_kind(context.machine().map.kind(node));
  return (kind.timed ? kind.timed : kBuiltIn.at(kind.id))(context, node, wire, banks);
}

}  // namespace ktsim
