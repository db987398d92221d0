// The depths of a cluster's array and accumulator.
#pragma once

#include "isa/base/cycle.h"
#include "isa/cluster/sweep.h"
#include "isa/machine/machine.h"

namespace ktsim {

struct ClusterPipeline {
  /// From an issue until the RAM reads its entries: the address register.
  static constexpr Cycles kIssueToRead = 1;
  /// From an issue until its operands are in the array: the address, the RAM and its output
  /// register. The drain queue counts an emitting issue there.
  static constexpr Cycles kIssueToArray = 3;
  /// From the accumulator's write of a sub-tile until the sum is in the drain queue: one register
  /// for the raw form, and one more for the conversion to fp16.
  static constexpr Cycles kWriteToRaw = 1;
  static constexpr Cycles kWriteToFp16 = 2;

  /// From an issue until the accumulator takes its products.
  Cycles issue_to_command;
  /// From a command until its sum is written to the tile.
  Cycles command_to_write;
  /// From the last cycle of some work until the sequencer sees the busy flag drop.
  Cycles flag_delay;
  /// From a command until it sees the flag rise: if pumped, an input register and the flag's own.
  Cycles command_to_flag;

  explicit constexpr ClusterPipeline(const Machine& machine)
      : issue_to_command(machine.pumped ? kPumpedIssueToCommand : kIssueToArray + kArrayStages),
        command_to_write(kAccumulatorStages + (machine.pumped ? kMergeStages : 0)),
        flag_delay(machine.pumped ? 2 : 1),
        command_to_flag(machine.pumped ? 2 : 0) {}

  /// The first cycle in which the accumulator counts as idle after a command. It stays busy until
  /// the sub-tile can be used again.
  [[nodiscard]] constexpr Cycle idle_after(Cycle command) const {
    return command + command_to_write + kAccumulatorReuseCycles + flag_delay;
  }

 private:
  /// Four chained slices of the dot product: eleven registers, and two for each later slice.
  static constexpr Cycles kArrayStages = 11 + 2 * 3;
  /// At twice the clock: the RAM and its register, the array, and two to pair the products up,
  /// rounded down to the slow clock's edge.
  static constexpr Cycles kPumpedIssueToCommand = kIssueToRead + (2 + kArrayStages + 2) / 2;
  /// Scale, three to normalise, align, and add.
  static constexpr Cycles kAccumulatorStages = 6;
  /// The pumped accumulator's input register, two to merge the pair, and one more to normalise.
  static constexpr Cycles kMergeStages = 4;
};

}  // namespace ktsim
