// A cluster's results on their way from the accumulator to the burst buffer.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/cluster/tile.h"
#include "isa/cluster/transfers.h"
#include "sc_models/core/cluster_pipeline.h"
#include "sc_models/core/part.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

class Archive;

/// A word is counted from its issue, so the queue cannot overflow: issue stops first.
class DrainQueue {
 public:
  struct Item {
    int index = 0;  ///< Its place in the drain.
    Word word;
  };

  DrainQueue(const Machine& machine, Tile& tile, const DrainTarget& target, Agenda& agenda);

  [[nodiscard]] bool busy() const { return to_issue_ > 0 || outstanding_ != 0 || waiting_; }
  /// True while so many words are outstanding that nothing may issue.
  [[nodiscard]] bool at_limit() const { return outstanding_ >= limit_; }
  [[nodiscard]] int popped() const { return popped_; }
  /// The cycle in which the accumulator took the last read of a DRAIN.
  [[nodiscard]] Cycle last_command() const { return last_command_; }

  /// An emitting sweep starts: words are numbered from zero again.
  void restart();
  /// Takes effect in the next `step`.
  void start(const ClusterInstruction& drain) { starting_ = drain; }
  /// An issue of an emitting sweep. Without a sub-tile it is counted, but yields no word.
  void emit(std::optional<int> sub_tile, Cycle issued);

  /// One cycle. Returns the word that leaves, which one can only if the burst buffer `has_room`.
  std::optional<Item> step(Cycle cycle, bool has_room);

  void persist(Archive& archive);

 private:
  void begin(const ClusterInstruction& drain);
  /// Reads the next sub-tile of a DRAIN, and says how many words that makes.
  int issue(Cycle cycle);
  void push_fp16(int sub_tile, Cycle command);

  ClusterPipeline pipeline_;
  int limit_;
  Tile& tile_;
  const DrainTarget& target_;
  Agenda& agenda_;
  TimedQueue<Item> words_;
  TimedQueue<bool> announcements_;
  std::optional<ClusterInstruction> starting_;

  // The counters are as wide as the hardware's: a program that unbalances them hangs as it does.
  std::uint16_t outstanding_ = 0;
  std::uint16_t produced_ = 0;
  std::uint16_t popped_ = 0;
  int wanted_ = 0;
  int to_issue_ = 0;
  bool raw_ = false;
  bool waiting_ = false;  ///< A fused DRAIN has not had its words yet.
  Cycle next_issue_ = kLongAgo;
  Cycle last_command_ = kLongAgo;
};

}  // namespace ktsim
