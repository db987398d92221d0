// The latest values that one model has written, and which of them a design has yet to match.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <unordered_map>

#include "testbench/debug/dataflow.h"

namespace ktsim {

/// In the form in which `ktsim.h` gives each place's elements. An entry of a cluster has none.
std::array<std::uint32_t, kLanes> element_bits(const ValueWritten& event);
/// As in `V3[17]`.
std::string element_name(WordPlace word, std::size_t lane);
double element_value(WordPlace::Space space, std::uint32_t bits);

class WriteLog {
 public:
  struct Write {
    Origin origin;
    WordPlace word;
    LaneMask lanes = 0;
    LaneMask unmatched = 0;
    std::array<std::uint32_t, kLanes> bits{};
  };
  struct LoopPass {
    Origin loop;   ///< The VLOOP.
    Origin first;  ///< The step with which the pass begins.
    int number = 0;
    int of = 0;
  };

  WriteLog(const Context& context, NodeId node);
  WriteLog(const WriteLog&) = delete;
  WriteLog& operator=(const WriteLog&) = delete;

  /// From now on the design must match each write to this space.
  void expose(WordPlace::Space space) { exposed_ |= 1U << static_cast<int>(space); }
  [[nodiscard]] bool is_exposed(WordPlace::Space space) const {
    return (exposed_ >> static_cast<int>(space) & 1) != 0;
  }
  [[nodiscard]] bool is_owed(const Write& write) const {
    return write.unmatched != 0 && is_exposed(write.word.space);
  }

  /// The oldest write to an element that is not matched, or null.
  [[nodiscard]] Write* next_to(WordPlace word, std::size_t lane);
  /// An instruction's last write to an element, or null.
  [[nodiscard]] const Write* made_by(const Origin& origin, WordPlace word, std::size_t lane) const;
  /// The first in program order, or null.
  [[nodiscard]] const Write* first_owed() const;
  /// Null outside a loop.
  [[nodiscard]] const LoopPass* pass_of(const Origin& origin) const;
  /// True if none of the writes from the pass's start up to this one is matched, even in part.
  [[nodiscard]] bool is_untouched(const LoopPass& pass, const Write& write) const;

  void on(const ValueWritten& event);
  void on(const KernelStepBegan& event);

 private:
  struct Queue {
    std::deque<Write*> writes;
    std::size_t matched = 0;  ///< From the front on.
  };

  void forget_oldest();

  NodeId node_;
  std::deque<Write> log_;
  std::unordered_map<std::uint64_t, Queue> by_word_;
  std::map<Origin, LoopPass> passes_;  ///< By first step. One of number 0 follows each loop.
  LoopPass pass_;
  unsigned exposed_ = 0;
};

}  // namespace ktsim
