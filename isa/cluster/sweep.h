// What a GEMM computes: its issues, in order, each one A entry times one B entry into a sub-tile.
#pragma once

#include "isa/cluster/instruction.h"
#include "isa/cluster/tile.h"
#include "isa/machine/context.h"

namespace ktsim {

/// One A entry times one B entry.
inline constexpr int kMacsAnIssue = kEntryLanes * kEntryLanes * kBlockLength;

/// From the accumulator's read of a sub-tile until its write can be read.
inline constexpr int kAccumulatorReuseCycles = 5;

/// An entry of a cluster's L1. In a smaller L1 than the fields can name, both parts alias.
struct L1Place {
  Side side{};
  int bank = 0;
  int entry = 0;

  static constexpr L1Place of(const Machine& machine, Side side, int bank, int entry) {
    return {side, bank & (machine.l1_banks - 1), entry & (machine.l1_bank_entries - 1)};
  }
  /// The entries of both sides, and this one's number among them.
  static constexpr std::size_t count(const Machine& machine) {
    return 2 * static_cast<std::size_t>(machine.l1_banks * machine.l1_bank_entries);
  }
  [[nodiscard]] constexpr std::size_t index(const Machine& machine) const {
    return static_cast<std::size_t>(
        (static_cast<int>(side) * machine.l1_banks + bank) * machine.l1_bank_entries + entry);
  }

  friend constexpr bool operator==(L1Place, L1Place) = default;
};

constexpr BankId bank_of(NodeId cluster, L1Place place) {
  return {cluster, place.side == Side::kA ? BankSide::kA : BankSide::kB, place.bank};
}

constexpr L1Place place_of(BankId bank, int entry) {
  return {bank.side == BankSide::kA ? Side::kA : Side::kB, bank.bank, entry};
}

/// K is the outermost loop, then the rows of sub-tiles, then the columns. A double-pumped issue
/// takes two K blocks.
class Sweep {
 public:
  Sweep(const Context& context, const ClusterInstruction& gemm);

  [[nodiscard]] const ClusterInstruction& instruction() const { return gemm_; }
  [[nodiscard]] int sub_tiles() const { return gemm_.sub_tiles(); }
  [[nodiscard]] int issues() const { return sub_tiles() * passes_; }
  /// The issues from here on are the last pass over the tile, one a sub-tile.
  [[nodiscard]] int last_pass() const { return issues() - sub_tiles(); }
  /// An issue that opens a sub-tile emits nothing, though the drain queue counts it.
  [[nodiscard]] bool emits_words() const { return gemm_.emit && (gemm_.acc || passes_ > 1); }
  /// True if the tile is so small that one issue's sum is not back before the next needs it.
  [[nodiscard]] bool is_narrow() const;
  /// The cycles from one issue to the next.
  [[nodiscard]] int pace() const;

  /// The entry that an issue reads on one side. A pumped issue also reads the one after it.
  [[nodiscard]] L1Place operand(Side side, int issue) const;
  /// The first of the entries that the whole sweep reads on one side, and how many there are.
  [[nodiscard]] L1Place first_operand(Side side) const { return operand(side, 0); }
  [[nodiscard]] int operand_count(Side side) const;

  /// Calls `visit(first, stride, count)` for each run of issues that reads an entry. There is
  /// more than one run only if the operand wraps round its bank.
  template <class Visit>
  void for_each_reader(L1Place place, Visit visit) const {
    const L1Place first = first_operand(place.side);
    if (place.bank != first.bank) return;
    const int bank_size = context_->machine().l1_bank_entries;
    for (int index = (place.entry - first.entry) & (bank_size - 1);
         index < operand_count(place.side); index += bank_size) {
      const int pass = index % gemm_.blocks() / blocks_an_issue_ * sub_tiles();
      const int group = index / gemm_.blocks();
      if (place.side == Side::kA) {
        visit(pass + group * gemm_.columns(), 1, gemm_.columns());
      } else {
        visit(pass + group, gemm_.columns(), gemm_.rows());
      }
    }
  }
  /// The last issue that reads an entry, or -1.
  [[nodiscard]] int last_reader(L1Place place) const;
  /// True if that issue takes the K block after its own too.
  [[nodiscard]] bool is_pair(int issue) const;
  /// The issue that `pump-odd-nk` spoils, or -1.
  [[nodiscard]] int false_pair() const;

  /// Performs the issues from `first` up to `end`. `a` and `b` are the two banks that it reads.
  void run(int first, int end, const Entry* a, const Entry* b, Tile& tile) const;

 private:
  /// Performs as many of `count` issues as one call of the arithmetic can, and says how many.
  int run_row(int issue, int count, const Entry* a, const Entry* b, Tile& tile) const;

  const Context* context_;
  ClusterInstruction gemm_;
  int blocks_an_issue_;
  int passes_;
};

}  // namespace ktsim
