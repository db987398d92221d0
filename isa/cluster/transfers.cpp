// Builds a cluster's requests and bursts.
#include "isa/cluster/transfers.h"

#include "isa/cluster/cluster_access.h"
#include "isa/flit/payloads.h"
#include "isa/mesh/unit_protocol.h"

namespace ktsim {
namespace {

constexpr std::uint8_t kDrainTag = 2;

}  // namespace

std::optional<Flit> fill_request(const ClusterInstruction& fill, const Origin& origin,
                                 NodeId memory_port) {
  const NodeId self = origin.node;
  if (!FillAccess(fill, self).fetches()) return std::nullopt;
  const ReadRequest request{.addr = fill.addr,
                            .len = kEntryWords - 1,
                            .quantise = !fill.preq,
                            .b_layout = fill.sel == Side::kB,
                            .stream = true,
                            .count = fill.count(),  // The field keeps the low eight bits.
                            .peers = fill.peers,
                            .npeer = fill.npeer};
  return Flit{
      {memory_port, self, FlitType::kReadRequest, static_cast<std::uint8_t>(fill.eoff), true},
      encode(request),
      origin};
}

DrainTarget::DrainTarget(const ClusterInstruction& instruction, const Origin& origin,
                         NodeId memory_port)
    : instruction_(instruction),
      header_(burst_header(origin.node, instruction.dnode ? instruction.dst : memory_port,
                           kDrainTag, instruction.dfin, instruction.dmesh)),
      origin_(origin) {}

bool DrainTarget::is_upset_by(const ClusterInstruction& next) const {
  // A DRAIN that reads the tile numbers the words afresh, wherever they go.
  if (next.op == ClusterOp::kDrain && !next.fuse) return true;
  return descriptor(0, 1) != DrainTarget(next, origin_, header_.dst).descriptor(0, 1);
}

Flit DrainTarget::descriptor(int first, int count) const {
  Flit flit{header_, {}, origin_};
  if (const auto start = address(first)) {
    flit.header.type = FlitType::kWriteRequest;
    flit.payload = encode(WriteRequest{*start, count - 1});
  } else {
    const int offset = static_cast<std::uint16_t>(instruction_.addr.value / kWordBytes) + first;
    flit.payload = encode(BurstDescriptor{instruction_.dbuf, offset, count - 1, instruction_.dflags,
                                          instruction_.dack});
  }
  return flit;
}

Flit DrainTarget::data(const Word& word, bool last) const {
  Flit flit{header_, word, origin_};
  if (!is_node()) flit.header.type = FlitType::kWriteData;
  flit.header.last = last;
  return flit;
}

}  // namespace ktsim
