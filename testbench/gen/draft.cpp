// Chooses the memory that a random program reads and writes.
#include "testbench/gen/draft.h"

#include <algorithm>

namespace ktsim::gen {

Address Draft::input(int words, bool awkward) {
  const bool safe = careful();
  if (!safe || dice.one_in(4)) {
    const auto found =
        safe ? written(0, settled_, words) : written(settled_, outputs_.size(), std::min(words, 8));
    if (found) return *found;
  }
  return awkward ? program.awkward_fp16(words) : program.random_fp16(words);
}

Address Draft::output(int words) {
  if (!careful() && dice.one_in(2)) {
    if (const auto found = written(settled_, outputs_.size(), words)) return *found;
  }
  return outputs_.emplace_back(program.output(words), words).first;
}

void Draft::settle() {
  program.end_round();
  settled_ = outputs_.size();
}

std::optional<Address> Draft::written(std::size_t first, std::size_t end, int words) {
  if (first == end) return std::nullopt;
  const auto [address, size] = outputs_[first + dice.bits() % (end - first)];
  return size >= words ? std::optional(address) : std::nullopt;
}

}  // namespace ktsim::gen
