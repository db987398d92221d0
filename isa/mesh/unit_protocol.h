// The flits with which any unit answers: completions, acknowledgements and control replies.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/flit/flit.h"
#include "isa/flit/payloads.h"
#include "isa/machine/mesh_map.h"

namespace ktsim {

/// The signal that answers the instruction whose header is `asked`.
Flit completion_flit(NodeId self, const Header& asked, Result result);

/// The signal with which a burst's receiver acknowledges it.
Flit data_received_flit(NodeId self, NodeId to, std::uint8_t txn, int buffer);

/// The header of a burst's flits. A non-zero `final_node` marks it for the interlink.
Header burst_header(NodeId self, NodeId to, std::uint8_t local_txn, NodeId final_node, int mesh);

/// What a unit's port can be asked for.
struct UnitStatus {
  NodeKind kind{};
  int queue_depth = 0;
  int queued = 0;
  bool busy = false;
  std::uint32_t retired = 0;
  std::uint32_t busy_cycles = 0;
  std::uint64_t debug = 0;
  std::optional<std::uint64_t> caps{};  ///< In place of what the kind says that it is.
};

/// The hardware answers every `CU_CTRL`, so a raw request in one unit's name would have two ports
/// answer each other's replies for ever. The model drops a unit's reply, so that a run can end.
bool wants_control_reply(const Flit& flit, const MeshMap& map);
Flit control_reply_flit(NodeId self, const Flit& request, const UnitStatus& status);

}  // namespace ktsim
