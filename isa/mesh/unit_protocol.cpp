// Builds the flits with which units answer.
#include "isa/mesh/unit_protocol.h"

#include "isa/machine/unit_kind.h"
#include "isa/mesh/topology.h"

namespace ktsim {
namespace {

Flit signal_flit(NodeId self, NodeId to, std::uint8_t txn, Signal signal) {
  return {{to, self, FlitType::kSignal, txn, true}, encode(signal)};
}

std::uint64_t control_value(int index, const UnitStatus& status) {
  constexpr std::uint64_t kVersion = 4;
  constexpr std::uint64_t kBuffers = 2;
  const std::uint64_t type = is_unit(status.kind) ? unit_kind(status.kind).code : 0;
  const std::uint64_t depth = static_cast<std::uint16_t>(status.queue_depth);
  const std::uint64_t free = static_cast<std::uint16_t>(status.queue_depth - status.queued);
  switch (index) {
    case 0: return status.caps.value_or(type << 48 | kVersion << 40 | kBuffers << 36 | depth << 20);
    case 1: return static_cast<std::uint64_t>(status.busy) << 63 | free << 32;
    case 2: return std::uint64_t{status.retired} << 32 | status.busy_cycles;
    case 3: return status.debug;
    default: return 0;
  }
}

}  // namespace

Flit completion_flit(NodeId self, const Header& asked, Result result) {
  Signal signal{SignalCode::kDone, result.value};
  if (result.fault) {
    signal.code = SignalCode::kFault;
  } else if (asked.last) {
    signal = {SignalCode::kBatchDone, asked.txn};
  }
  return signal_flit(self, asked.src, asked.txn, signal);
}

Flit data_received_flit(NodeId self, NodeId to, std::uint8_t txn, int buffer) {
  return signal_flit(self, to, txn,
                     {SignalCode::kDataReceived, static_cast<std::uint32_t>(buffer)});
}

Header burst_header(NodeId self, NodeId to, std::uint8_t local_txn, NodeId final_node, int mesh) {
  constexpr int kRemote = 4;
  if (final_node == NodeId{}) return {to, self, FlitType::kData, local_txn};
  return {to,
          self,
          FlitType::kData,
          final_node.packed(),
          false,
          static_cast<std::uint8_t>(kRemote | mesh)};
}

bool wants_control_reply(const Flit& flit, const MeshMap& map) {
  // An L2 adapter answers in the name that it was called by, which may lie outside the map.
  const NodeKind sender = map.kind(exit_node(map, flit.header.src));
  return decode<Control>(flit.payload).op != Control::kReply || !is_unit(sender);
}

Flit control_reply_flit(NodeId self, const Flit& request, const UnitStatus& status) {
  const int index = decode<Control>(request.payload).index;
  return {{request.header.src, self, FlitType::kControl, request.header.txn, true},
          encode(Control{Control::kReply, index, control_value(index, status)})};
}

}  // namespace ktsim
