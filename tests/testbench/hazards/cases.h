// Small programs that run into one hazard each, or just miss it.
#pragma once

#include <cstdint>
#include <ostream>
#include <span>

#include "tests/support/program.h"

namespace ktsim::test {

enum class Seen : std::uint8_t { kNot, kPossible, kCertain };

struct HazardCase {
  const char* id;
  const char* variant;  ///< Tells the cases of one hazard apart.
  HazardClass hazard_class;
  Seen timed;
  Seen fast;
  void (*build)(Program& program, bool hit);

  /// The program that runs into the hazard, or its near miss.
  [[nodiscard]] Capture capture(bool hit) const;

  friend std::ostream& operator<<(std::ostream& stream, const HazardCase& each) {
    return stream << each.id << ' ' << each.variant;
  }
};

std::span<const HazardCase> hazard_cases();
/// The first case of a hazard.
Capture triggering(std::string_view id);

/// The first finding of a hazard, or null.
const Finding* finding_of(const Report& report, std::string_view id);

// More nodes of the `2x2` mesh.
inline constexpr NodeId kRowMate{2, 1};     ///< A cluster that shares `kCluster`'s memory port.
inline constexpr NodeId kFarCluster{1, 2};  ///< One that has the other port.
inline constexpr NodeId kSecondCore{2, 0};
inline constexpr NodeId kThirdCore{3, 1};

/// Fills bank 0 with random operands, and sweeps them.
void multiply(Program& program, NodeId cluster, const ClusterInstruction& sweep);

/// The descriptors that `set_up_core` leaves: a register's words in L1, two registers' words of
/// input, and one register's of output.
inline constexpr int kL1Walk = 0;
inline constexpr int kInput = 1;
inline constexpr int kOutput = 2;
/// The descriptor of `burst`.
inline constexpr int kPeer = 3;

void set_up_core(Program& program, NodeId core);
/// Runs `body` on `kCore`, with random values in V0, V1 and V2. V2 is the result.
void compute(Program& program, const Kernel& body);
/// A VDRAIN of the words from L1 word 0 on, to a unit. It sets the descriptor that it needs.
VectorInstruction burst(Program& program, NodeId core, NodeId to, int offset, int words,
                        NodeId ack = kAgent);

ClusterInstruction emitting(ClusterInstruction sweep, Address to);
/// The same, to where a DRAIN goes.
ClusterInstruction emitting(ClusterInstruction sweep, const ClusterInstruction& target);
ClusterInstruction fused(Address to, int sub_tiles);
ClusterInstruction shared(ClusterInstruction load, NodeId peer);

}  // namespace ktsim::test
