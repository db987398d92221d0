// What a cluster makes of the words that reach it: read responses and `CU_DATA` bursts.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include "isa/cluster/instruction.h"
#include "isa/cluster/sweep.h"
#include "isa/flit/payloads.h"

namespace ktsim {

class Archive;

/// False for a burst that names a missing buffer or runs past its end.
bool fits_cluster(const BurstDescriptor& burst, const Machine& machine);
/// The entry that the word at `offset` of a burst for side A or B belongs to.
L1Place burst_place(const Machine& machine, int buffer, int offset);

/// It checks neither sender nor `last`, so two bursts that interleave are stored as a mixture.
class ClusterReceiver {
 public:
  /// What one flit completes.
  struct Effect {
    std::optional<L1Place> entry;  ///< Write `assembled` there.
    std::optional<int> sub_tile;   ///< Add `accumulators` to it.
    std::optional<Flit> ack;
  };

  ClusterReceiver(const Machine& machine, NodeId self) : machine_(machine), self_(self) {}

  /// A response lands in the side and bank of the FILL that is running, whoever asked for it.
  [[gnu::always_inline]] std::optional<L1Place> take_response(const Flit& flit,
                                                              const ClusterInstruction& fill) {
    const std::size_t word = flit.header.rsvd % kEntryWords;
    assembler_.put(word, flit.payload, fill.sel);
    if (word + 1 != kEntryWords) return std::nullopt;
    return L1Place::of(machine_, fill.sel, fill.fbank, flit.header.txn);
  }
  Effect take_burst_flit(const Flit& flit);
  /// For the last entry of a FILL that has skipped the flits. A burst can inherit its words.
  void assume_assembled(const Entry& entry, Side side);

  [[nodiscard]] Entry assembled(Side side) const { return assembler_.entry(side); }
  [[nodiscard]] const std::array<Word, 2>& accumulators() const { return accumulators_; }
  /// True between the descriptor and the last word of a burst for the tile.
  [[nodiscard]] bool tile_burst_open() const {
    return words_left_ > 0 && burst_.buffer == kBufferTile;
  }
  [[nodiscard]] bool has_fault() const { return fault_; }
  /// True if a burst was refused since the last call. That makes the next completion a fault.
  bool take_fault() { return std::exchange(fault_, false); }

  void persist(Archive& archive);

 private:
  void open(const Flit& flit);
  /// A word of an entry.
  struct Part {
    L1Place place;
    int word = 0;

    [[nodiscard]] std::optional<L1Place> completes() const;
  };

  /// Where the open burst's next word goes, if it goes to L1.
  [[nodiscard]] std::optional<Part> burst_part() const;
  std::optional<L1Place> assemble(Part part, const Word& word);

  const Machine& machine_;
  NodeId self_;
  EntryAssembler assembler_;
  std::array<Word, 2> accumulators_{};
  BurstDescriptor burst_;  ///< Its offset follows the words.
  Header opener_;
  int words_left_ = 0;
  bool refused_ = false;
  bool fault_ = false;
};

}  // namespace ktsim
