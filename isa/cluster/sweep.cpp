// Walks a GEMM's issues and hands them to the arithmetic in rows.
#include "isa/cluster/sweep.h"

#include <algorithm>

namespace ktsim {

Sweep::Sweep(const Context& context, const ClusterInstruction& gemm)
    : context_(&context),
      gemm_(gemm),
      blocks_an_issue_(context.machine().pumped ? 2 : 1),
      passes_((gemm.blocks() + blocks_an_issue_ - 1) / blocks_an_issue_) {}

bool Sweep::is_narrow() const { return sub_tiles() < kAccumulatorReuseCycles; }

int Sweep::pace() const {
  return gemm_.blocks() == 1 ? 1 : (kAccumulatorReuseCycles + sub_tiles() - 1) / sub_tiles();
}

L1Place Sweep::operand(Side side, int issue) const {
  const int block = issue / sub_tiles() * blocks_an_issue_;
  const int sub_tile = issue % sub_tiles();
  const bool a = side == Side::kA;
  const int group = a ? sub_tile / gemm_.columns() : sub_tile % gemm_.columns();
  return L1Place::of(context_->machine(), side, a ? gemm_.abank : gemm_.bbank,
                     (a ? gemm_.aoff : gemm_.boff) + group * gemm_.blocks() + block);
}

int Sweep::operand_count(Side side) const {
  return (side == Side::kA ? gemm_.rows() : gemm_.columns()) * gemm_.blocks();
}

int Sweep::last_reader(L1Place place) const {
  int last = -1;
  for_each_reader(place, [&](int first, int stride, int count) {
    last = std::max(last, first + (count - 1) * stride);
  });
  return last;
}

bool Sweep::is_pair(int issue) const {
  return blocks_an_issue_ == 2 && (issue < last_pass() || gemm_.blocks() % 2 == 0);
}

int Sweep::false_pair() const {
  // The flag that marks a lone last block reaches the merge one issue late, so the first such
  // issue still sees a pair, unless a gap before it gave the flag time.
  const bool follows_pair = blocks_an_issue_ == 2 && passes_ > 1 && !is_pair(last_pass());
  return follows_pair && pace() == 1 && context_->errata().pump_odd_nk ? last_pass() : -1;
}

void Sweep::run(int first, int end, const Entry* a, const Entry* b, Tile& tile) const {
  while (first < end) first += run_row(first, end - first, a, b, tile);
}

int Sweep::run_row(int issue, int count, const Entry* a, const Entry* b, Tile& tile) const {
  const MatrixArithmetic& matrix = context_->matrix();
  const int bank_size = context_->machine().l1_bank_entries;
  const int stride = gemm_.blocks();
  const int block = issue / sub_tiles() * blocks_an_issue_;
  const int sub_tile = issue % sub_tiles();
  const int a_entry = operand(Side::kA, issue).entry;
  const int b_entry = operand(Side::kB, issue).entry;
  const int b_next = (b_entry + 1) & (bank_size - 1);

  const bool whole_pair = is_pair(issue);
  const bool spoilt = issue == false_pair();

  // A row ends where the tile's row does, and where the bank or the tile wraps.
  const int b_last = whole_pair ? std::max(b_entry, b_next) : b_entry;
  const int fitting = std::min({spoilt ? 1 : count, sub_tiles() - sub_tile,
                                tile.capacity() - (sub_tile & (tile.capacity() - 1))});
  const int columns = std::min({fitting, gemm_.columns() - sub_tile % gemm_.columns(),
                                (bank_size - 1 - b_last) / stride + 1});
  // Whole rows go together, as far as A does not wrap.
  const int a_next = (a_entry + 1) & (bank_size - 1);
  const int a_last = whole_pair ? std::max(a_entry, a_next) : a_entry;
  const int rows = columns != gemm_.columns()
                       ? 1
                       : std::min(fitting / columns, (bank_size - 1 - a_last) / stride + 1);
  count = rows * columns;

  const bool apart = gemm_.acc && matrix.sums_chained_gemm_apart();
  const BlockRow row{a + a_entry,
                     b + b_entry,
                     static_cast<std::size_t>(stride),
                     apart ? &tile.partial(sub_tile) : &tile[sub_tile],
                     static_cast<std::size_t>(columns),
                     gemm_.anchor,
                     block == 0 && (apart || !gemm_.acc)};
  const PairedBlock next{a + a_next, b + b_next, spoilt};
  matrix.accumulate_rows(row, whole_pair || spoilt ? std::optional(next) : std::nullopt,
                         static_cast<std::size_t>(rows));
  if (apart && issue >= last_pass()) {
    for (int index = sub_tile; index < sub_tile + count; ++index) {
      matrix.add(tile[index], tile.partial(index));
    }
  }
  return count;
}

}  // namespace ktsim
