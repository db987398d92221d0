// What the interlink's registers do, and how flits and writes become packets.
#include "isa/agent/interlink.h"

#include <fmt/format.h>

#include "isa/agent/address_map.h"
#include "isa/base/error.h"

namespace ktsim {
namespace {

/// The line's order is a Gray code of two bits, so this also gives the mesh at a place.
constexpr int place_in_line(int mesh) { return mesh ^ mesh >> 1; }

constexpr Register kTraffic = Register::kInterlinkStatus + 6;
constexpr Register kRingsSent = Register::kInterlinkStatus + 14;

/// Version 1, four meshes, this one's number, two links, and the letters `IL`.
constexpr std::uint64_t capabilities(int mesh) {
  return 0x1402'494C | static_cast<std::uint64_t>(mesh) << 20;
}

/// Its origin would name an instruction of another mesh, so only the sender is kept.
Flit as_injected(const Flit& flit, int mesh) {
  const Header& header = flit.header;
  return {{far_node(header), header.src, header.type, 0, header.last},
          flit.payload,
          Origin::of_far_unit(mesh, header.src)};
}

}  // namespace

std::optional<int> neighbour(const Context& context, LinkSide side) {
  const Machine& machine = context.machine();
  const auto& order = machine.mesh_order;
  const std::ptrdiff_t step = side == LinkSide::kUp ? 1 : -1;
  for (auto place = std::ranges::find(order, context.mesh()) - order.begin() + step;
       place >= 0 && place < kMostMeshes; place += step) {
    if (const int mesh = order[static_cast<std::size_t>(place)]; mesh < machine.meshes) return mesh;
  }
  return std::nullopt;
}

std::uint64_t Interlink::read(Register offset) const {
  if (offset == Register::kInterlinkStatus) return enabled_ ? capabilities(context_.mesh()) : 0;
  if (offset == kInterlinkFaults) return faults_;
  if (offset == kRingsSent) return rings_sent_;
  if (const auto mesh = index_in(offset, Register::kDoorbells, kMostMeshes))
    return std::uint64_t{doorbells_[*mesh].tag} << 32 | doorbells_[*mesh].count;
  if (const auto index = index_in(offset, kTraffic, 2 * kLinkSides.size()))
    return (*index % 2 == 0 ? sent_ : received_)[*index / 2].packed();
  throw InputError(fmt::format(
      "register {:#x} of mesh {}: the interlink's counters of stalls and credits are not modelled",
      static_cast<int>(offset), context_.mesh()));
}

void Interlink::write(Register offset, std::uint64_t value) {
  const auto mesh = static_cast<int>(value % kMostMeshes);
  if (offset == kInterlinkControl) {
    enabled_ = (value & 1) != 0;
    if ((value & 2) != 0) {
      for (Doorbell& doorbell : doorbells_) doorbell.count = 0;
    }
    if ((value & 4) != 0) faults_ = 0;
  } else if (offset == kInterlinkMesh && mesh != context_.mesh()) {
    throw InputError(
        fmt::format("register {:#x} of mesh {}: giving a mesh another number ({}) is not modelled",
                    static_cast<int>(offset), context_.mesh(), mesh));
  } else if (offset == kInterlinkRing) {
    ring_ = {Packet::Kind::kDoorbell, context_.mesh(), mesh, static_cast<std::uint8_t>(value >> 8)};
  }
}

bool Interlink::is_remote(Address to) const {
  return enabled_ && mesh_named_by(to) != context_.mesh();
}

Packet Interlink::write_packet(Address to, const Word& word) const {
  const Address landing{static_cast<std::uint32_t>(to.value)};
  return {Packet::Kind::kWrite, context_.mesh(), mesh_named_by(to), 0, landing, word};
}

Packet Interlink::take_doorbell() {
  ++rings_sent_;
  return *std::exchange(ring_, std::nullopt);
}

void Interlink::check_request(Address address) {
  if (mesh_named_by(address) != context_.mesh()) raise(InterlinkFault::kRemoteRequest);
}

void Interlink::check_request(const Flit& flit) {
  const FlitType type = flit.header.type;
  if (type == FlitType::kReadRequest) check_request(decode<ReadRequest>(flit.payload).addr);
  if (type == FlitType::kWriteRequest) check_request(decode<WriteRequest>(flit.payload).addr);
}

bool Interlink::accepts(const Flit& flit) const {
  if (!open_ || !enabled_) return true;
  const Header& first = open_->flits.front().header;
  return far_mesh(flit.header) == open_->to && far_node(flit.header) == first.dst &&
         flit.header.src == first.src;
}

std::optional<Packet> Interlink::encapsulate(const Flit& flit) {
  if (!enabled_) {
    raise(InterlinkFault::kDroppedFlit);
    return std::nullopt;
  }
  if (!open_) {
    open_ = {Packet::Kind::kFlits, context_.mesh(), far_mesh(flit.header).value()};
    // The hardware takes the first flit of each packet for a descriptor.
    if (flit.header.type == FlitType::kData &&
        decode<BurstDescriptor>(flit.payload).ack == NodeId{})
      raise(InterlinkFault::kNoAckAddress);
  }
  open_->flits.push_back(as_injected(flit, context_.mesh()));
  if (!flit.header.last && open_->beats() < Packet::kMostBeats) return std::nullopt;
  return std::exchange(open_, std::nullopt);
}

std::optional<LinkSide> Interlink::route(const Packet& packet, Cycle cycle) {
  if (packet.to == context_.mesh() || packet.to >= context_.machine().meshes) {
    // The checks name a drain that goes astray where it is sent.
    packet.kind == Packet::Kind::kFlits ? raise(InterlinkFault::kSwitch) : lose(packet, cycle);
    return std::nullopt;
  }
  return place_in_line(packet.to) > place_in_line(context_.mesh()) ? LinkSide::kUp
                                                                   : LinkSide::kDown;
}

bool Interlink::expects_link(LinkSide side) const {
  return place_in_line(context_.mesh()) != (side == LinkSide::kUp ? kMostMeshes - 1 : 0);
}

bool Interlink::passes_through(LinkSide side, const Packet& packet) const {
  return place_in_line(packet.to) !=
         place_in_line(context_.mesh()) + (side == LinkSide::kUp ? 1 : -1);
}

bool Interlink::departs(LinkSide side, const Packet& packet, Cycle cycle) {
  const std::optional<int> next = neighbour(context_, side);
  int& strayed = strayed_credit_[index_of(side)];
  const bool passing = passes_through(side, packet);
  if (!next || Packet::kFifoBeats - (passing ? strayed : -strayed) < packet.beats()) {
    context_.emit(Mishap{next ? Mishap::Kind::kNoCreditLeft : Mishap::Kind::kPacketLost,
                         context_.machine().map.agent(), packet.to, cycle});
    return false;
  }
  if (passing != (packet.to != next)) strayed += passing ? packet.beats() : -packet.beats();
  return true;
}

void Interlink::lose(const Packet& packet, Cycle cycle) {
  raise(InterlinkFault::kSwitch);
  context_.emit(
      Mishap{Mishap::Kind::kPacketLost, context_.machine().map.agent(), packet.to, cycle});
}

void Interlink::count_sent(LinkSide side, const Packet& packet, Cycle cycle) {
  static constexpr std::array kKinds{"word", "flits", "doorbell"};
  sent_[index_of(side)].add(packet);
  context_.emit(PacketSent{cycle, side == LinkSide::kUp, packet.from, packet.to, packet.beats(),
                           kKinds[static_cast<std::size_t>(packet.kind)]});
}

void Interlink::count_doorbell(const Packet& doorbell) {
  Doorbell& from = doorbells_.at(static_cast<std::size_t>(doorbell.from));
  from = {from.count + 1, doorbell.tag};
}

}  // namespace ktsim
