// A call ends where the names change, the host steps in, or one unit needs another's results.
#include "testbench/profile/advisor.h"

#include <algorithm>

namespace ktsim {

void Advisor::begin_round(const RoundBegan& event, const Names& names, bool after_transfer) {
  round_ = event.round;
  needs_other_unit_ = false;
  if (!after_transfer && names.tensors.empty() && event.name == kernel_ && names.caller == caller_)
    return;
  next_call();
  kernel_ = event.name;
  caller_ = names.caller;
}

bool Advisor::reads(std::size_t round, bool is_own) {
  if (round < first_round_) return round >= first_round_before_;
  if (is_own) call_.has_chains = true;
  if (is_own || round == round_) return false;
  needs_other_unit_ = true;
  return true;
}

void Advisor::end_round(const RoundRecord& round) {
  if (needs_other_unit_) next_call();
  call_.add(round, machine_);
}

void Advisor::next_call() {
  add_call(sums_);
  call_ = {};
  first_round_before_ = std::exchange(first_round_, round_);
}

void Advisor::add_call(Sums& sums) const {
  for (std::size_t index = 0; const Remedy& remedy : remedies()) {
    if (Saving saving = remedy.estimate(call_, machine_); saving.cycles > 0) {
      Sum& sum = sums[{index, kernel_, caller_}];
      sum.cycles += saving.cycles;
      if (saving.cycles > sum.largest.cycles) sum.largest = std::move(saving);
    }
    ++index;
  }
}

std::vector<Advice> Advisor::advice() const {
  Sums sums = sums_;
  add_call(sums);
  std::vector<Advice> all;
  for (const Remedy& remedy : remedies())
    all.push_back({std::string(remedy.id), 0, std::string(remedy.summary)});
  for (const auto& [key, sum] : sums) {
    const auto& [index, kernel, caller] = key;
    all[index].cycles_saved += sum.cycles;
    all[index].places.push_back({kernel, caller, sum.cycles, sum.largest.change});
  }
  for (Advice& advice : all)
    std::ranges::stable_sort(advice.places, std::greater(), &Advice::Place::cycles_saved);
  return all;
}

}  // namespace ktsim
