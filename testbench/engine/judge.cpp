// Compares a read with the twin's, as fp16, a page at a time.
#include "testbench/engine/judge.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

namespace ktsim {
namespace {

bool differs_beyond_last_place(Fp16 one, Fp16 other) {
  constexpr int kInfinity = 0x7C00;
  const std::array sizes{one.bits & 0x7FFF, other.bits & 0x7FFF};
  if (sizes[0] > kInfinity && sizes[1] > kInfinity) return false;
  if (sizes[0] >= kInfinity || sizes[1] >= kInfinity) return one != other;
  const bool same_sign = ((one.bits ^ other.bits) & 0x8000) == 0;
  return (same_sign ? std::abs(sizes[0] - sizes[1]) : sizes[0] + sizes[1]) > 1;
}

/// By the findings that reach them.
std::map<Labels, Change> changes_in(const ReadOp& read, const ReadMemory& read_memory,
                                    Checker& checker, Twin& twin) {
  std::map<Labels, Change> changes;
  std::array<Fp16, 2048> got;
  std::array<Fp16, 2048> wanted;
  const std::uint64_t end = read.address.value + read.size;
  for (std::uint64_t at = read.address.value & ~1ULL; at < end; at += sizeof got) {
    const std::size_t count = std::min<std::uint64_t>(got.size(), (end - at + 1) / 2);
    read_memory({at}, std::as_writable_bytes(std::span(got).first(count)));
    const bool has_twin = twin.read({at}, std::as_writable_bytes(std::span(wanted).first(count)));
    for (std::size_t index = 0; index < count; ++index) {
      if (has_twin &&
          (got[index] == wanted[index] || !differs_beyond_last_place(got[index], wanted[index])))
        continue;
      const Address address{at + 2 * index};
      const Labels labels =
          checker.taint_at(address).within(1U << address.value % kWordBytes / 2).labels;
      // Without the twin, all that an erratum reaches counts as changed.
      if (!has_twin && labels == 0) continue;
      const Change first{{}, got[index], has_twin ? std::optional(wanted[index]) : std::nullopt};
      changes.try_emplace(labels, first).first->second.results.add({1, address, address + 1});
    }
  }
  return changes;
}

}  // namespace

void judge_read(const ReadOp& read, const ReadMemory& read_memory, std::size_t mesh,
                std::span<Checker* const> checkers, Twin& twin) {
  const auto any = [&](bool (Findings::*test)() const) {
    return std::ranges::any_of(checkers, [&](Checker* each) { return (each->findings().*test)(); });
  };
  if (!any(&Findings::has_suspect)) return;
  for (const auto& [labels, change] : changes_in(read, read_memory, *checkers[mesh], twin)) {
    if (checkers[mesh]->findings().convict(labels, change) || !change.wanted ||
        any(&Findings::has_other_race)) {
      continue;
    }
    // It has come by a way that the checks do not follow.
    bool is_blamed = false;
    for (const bool all : {false, true}) {
      if (is_blamed) break;
      for (Checker* each : checkers) is_blamed |= each->findings().convict_unlabelled(change, all);
    }
  }
}

}  // namespace ktsim
