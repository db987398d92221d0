// One mesh's end of the interlink: its registers, its packets, and their way along the line.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "isa/agent/registers.h"
#include "isa/flit/flit.h"
#include "isa/machine/context.h"

namespace ktsim {

class Archive;

/// The meshes stand in a line, and each has a link on either side. Their switches route for the
/// order 0, 1, 3, 2, however they are wired.
enum class LinkSide : std::uint8_t { kDown, kUp };
inline constexpr std::array kLinkSides{LinkSide::kDown, LinkSide::kUp};

constexpr std::size_t index_of(LinkSide side) { return static_cast<std::size_t>(side); }
constexpr LinkSide opposite(LinkSide side) {
  return side == LinkSide::kUp ? LinkSide::kDown : LinkSide::kUp;
}

/// The mesh at the far end of a link, if the machine has one there.
std::optional<int> neighbour(const Context& context, LinkSide side);

/// The mesh for which a flit's header marks it.
constexpr std::optional<int> far_mesh(const Header& header) {
  return header.rsvd >= kMostMeshes ? std::optional(header.rsvd % kMostMeshes) : std::nullopt;
}
/// The node in that mesh.
constexpr NodeId far_node(const Header& header) { return NodeId::unpack(header.txn); }

inline constexpr Register kInterlinkControl = Register::kInterlinkCommands;
inline constexpr Register kInterlinkMesh = Register::kInterlinkCommands + 1;
inline constexpr Register kInterlinkRing = Register::kInterlinkCommands + 2;
inline constexpr Register kInterlinkFaults = Register::kInterlinkStatus + 1;

/// The bits of `kInterlinkFaults`.
enum class InterlinkFault : std::uint8_t {
  kRemoteRequest = 1,
  kNoAckAddress = 2,
  kSwitch = 4,
  kDroppedFlit = 16,
};

struct Packet {
  enum class Kind : std::uint8_t { kWrite, kFlits, kDoorbell };
  static constexpr int kMostBeats = 32;
  static constexpr int kFifoBeats = 64;  ///< At the far end of a link, and so its credit.

  Kind kind{};
  int from = 0;
  int to = 0;
  std::uint8_t tag = 0;  ///< A doorbell's.
  Address address{};     ///< Where a write's word lands, in the far DRAM.
  Word word{};
  std::vector<Flit> flits{};  ///< As the far mesh gets them.

  [[nodiscard]] int beats() const {
    return kind == Kind::kFlits ? static_cast<int>(flits.size()) : 1;
  }
};

class Interlink {
 public:
  explicit Interlink(const Context& context) : context_(context) {}

  /// Both throw `InputError` for what is not modelled.
  [[nodiscard]] std::uint64_t read(Register offset) const;
  void write(Register offset, std::uint64_t value);
  [[nodiscard]] bool enabled() const { return enabled_; }

  /// True if the mover's write to this address crosses the link.
  [[nodiscard]] bool is_remote(Address to) const;
  [[nodiscard]] Packet write_packet(Address to, const Word& word) const;
  [[nodiscard]] bool wants_to_ring() const { return ring_.has_value(); }
  Packet take_doorbell();
  /// A unit's request is served by its own mesh, whichever it names. That only raises a fault.
  void check_request(Address address);
  void check_request(const Flit& flit);

  /// False while a packet is open that the flit does not belong to.
  [[nodiscard]] bool accepts(const Flit& flit) const;
  /// Returns the packet that the flit closes, if it does.
  std::optional<Packet> encapsulate(const Flit& flit);

  /// The link by which a packet leaves. Where none leads to its mesh, it is lost with a fault.
  std::optional<LinkSide> route(const Packet& packet, Cycle cycle = kNever);
  /// What the switch takes for granted: that a mesh is on this side, and whether a packet is for
  /// one beyond that.
  [[nodiscard]] bool expects_link(LinkSide side) const;
  [[nodiscard]] bool passes_through(LinkSide side, const Packet& packet) const;
  /// A packet is handed to a link. False, with a `Mishap`, if the wiring will never let it arrive.
  bool departs(LinkSide side, const Packet& packet, Cycle cycle = kNever);
  /// The switch has nowhere to send a packet.
  void lose(const Packet& packet, Cycle cycle = kNever);
  void count_sent(LinkSide side, const Packet& packet, Cycle cycle = kNever);
  void count_received(LinkSide side, const Packet& packet) {
    received_[index_of(side)].add(packet);
  }
  void count_doorbell(const Packet& doorbell);

  void persist(Archive& archive);

 private:
  struct Traffic {
    std::uint32_t packets = 0;
    std::uint32_t beats = 0;

    void add(const Packet& packet) {
      ++packets;
      beats += static_cast<std::uint32_t>(packet.beats());
    }
    [[nodiscard]] std::uint64_t packed() const { return std::uint64_t{beats} << 32 | packets; }
  };
  struct Doorbell {
    std::uint32_t count = 0;
    std::uint8_t tag = 0;
  };

  void raise(InterlinkFault fault) { faults_ |= static_cast<std::uint64_t>(fault); }

  const Context& context_;
  bool enabled_ = true;
  std::uint64_t faults_ = 0;
  std::optional<Packet> ring_;
  std::optional<Packet> open_;
  std::array<Doorbell, kMostMeshes> doorbells_;
  std::uint32_t rings_sent_ = 0;
  /// By side: how much credit for passing beats has come back as the other kind. A neighbour
  /// returns the kind that it sees, which differs from the sender's if it is not the expected one.
  std::array<int, kLinkSides.size()> strayed_credit_{};
  std::array<Traffic, kLinkSides.size()> sent_;
  std::array<Traffic, kLinkSides.size()> received_;
};

}  // namespace ktsim
