// Holds what reached the RTL's units against what the mesh and memory owe them.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <variant>
#include <vector>

#include "isa/agent/memory_read.h"
#include "isa/mesh/memory.h"
#include "testbench/cosim/log_reader.h"

namespace ktsim {

class FabricCheck {
 public:
  explicit FabricCheck(const Context& context) : context_(context) {}

  [[nodiscard]] SparseMemory& memory() { return memory_; }
  /// The host has let all writes land.
  void settle();

  /// A unit has sent this flit, and it is right.
  void sent(const Expected& expected, Cycle cycle);
  /// Returns the whole flit if the logged one, which is no instruction, is right.
  std::variant<Flit, Difference> arrived(const LoggedFlit& logged, Cycle cycle);
  /// A flit that has not reached the unit yet.
  [[nodiscard]] std::optional<Flit> owed(NodeId unit);

 private:
  /// One receiver's share of a read request.
  struct Read {
    MemoryRead request;
    int receiver = 0;
    Side side{};
    Cycle asked;
    int delivered = 0;

    [[nodiscard]] int words_a_burst() const {
      return request.is_plain() ? request.burst_words() : request.entry_words();
    }
    [[nodiscard]] Address address() const {
      return request.burst_address(delivered / words_a_burst());
    }
  };
  /// A word that a unit has written in this round, and what it replaced.
  struct Write {
    Address address;
    Word before;
    Word value;
    Cycle acknowledged = kNever;
  };
  struct Writer {
    std::deque<std::pair<std::size_t, bool>> unacknowledged;  ///< In `writes_`; ends a burst.
  };

  void sent_to_memory(const Expected& expected, NodeId port, Cycle cycle);
  std::variant<Flit, Difference> response_arrived(const LoggedFlit& logged);
  void store(Address address, Word value, Cycle acknowledged);
  void acknowledge(NodeId unit, Cycle cycle);
  [[nodiscard]] std::vector<Word> burst_of(const Read& read) const;
  [[nodiscard]] Expected next_response(const Read& read, std::span<const Word> burst) const;
  [[nodiscard]] std::optional<Flit> matching_response(const Read& read,
                                                      const LoggedFlit& logged) const;

  const Context& context_;
  SparseMemory memory_;
  std::vector<Write> writes_;
  std::map<NodeId, Writer> writers_;
  /// By receiver, and then by the unit that asked or by the sender. Only those keep their order.
  std::map<NodeId, std::map<NodeId, std::deque<Read>>> reads_;
  std::map<NodeId, std::map<NodeId, std::deque<Expected>>> on_the_way_;
};

}  // namespace ktsim
