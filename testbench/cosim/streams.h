// The streams of a unit's outgoing flits, and what in each flit is timing rather than result.
#pragma once

#include <deque>

#include "isa/machine/mesh_map.h"
#include "testbench/cosim/difference.h"

namespace ktsim {

/// Flits keep their order within one of these. The order between them is timing.
enum class Stream : std::uint8_t { kCompletions, kAcks, kReads, kWrites, kBursts, kOthers };
inline constexpr std::size_t kStreams = 6;

Stream stream_of(const Flit& flit);

/// Follows the flits at one port of the model, to say what each outgoing one means.
class PortFollower {
 public:
  explicit PortFollower(NodeKind kind) : kind_(kind) {}

  void received(const Flit& flit);
  Expected sent(const Flit& flit);
  /// The oldest instruction whose completion has yet to be sent, if there is one.
  [[nodiscard]] Origin running() const {
    return instructions_.empty() ? Origin{} : instructions_.front().origin;
  }

 private:
  int next_word(const Flit& data);

  NodeKind kind_;
  std::deque<Flit> instructions_;
  Address write_cursor_;
  bool in_burst_ = false;
  bool is_raw_burst_ = false;
  Origin drain_;
  int drained_ = 0;
};

}  // namespace ktsim
