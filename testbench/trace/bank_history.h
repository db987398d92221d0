// What happened to each entry of each L1 bank and when, in memory that does not grow with time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "isa/machine/context.h"
#include "isa/machine/unit_kind.h"
#include "testbench/trace/scope.h"

namespace ktsim {

/// Time is the rounds in scope, laid end to end, without the host's work between them. It is cut
/// into a fixed number of bins, which double in length whenever the run outgrows them.
class BankHistory {
 public:
  static constexpr std::size_t kBins = 1024;

  /// A bit for each `BankUse`, one for a conflict at a RAM, and one for a collision.
  using Marks = std::uint8_t;
  static constexpr Marks kConflict = 0x40;
  static constexpr Marks kCollision = 0x80;
  static constexpr Marks mark_of(BankUse use) {
    return static_cast<Marks>(1U << static_cast<unsigned>(use));
  }

  struct Ram {
    std::array<std::int64_t, kBins> accesses{};
    std::array<bool, kBins> has_conflict{};
    std::int64_t conflicts = 0;
  };
  struct Bank {
    std::vector<std::array<Marks, kBins>> entries;  ///< Up to the highest that is used.
    std::int64_t collisions = 0;
    BankShape shape;
    std::vector<Ram>* rams = nullptr;  ///< Its side's.
  };
  struct Round {
    Cycle began;       ///< Its first cycle that is in scope.
    Cycles start = 0;  ///< On this history's time line.
    std::size_t number = 0;
    Cycles skipped = 0;  ///< Its cycles before `began`.
  };

  BankHistory(Context& context, const TraceScope& scope);
  BankHistory(const BankHistory&) = delete;
  BankHistory& operator=(const BankHistory&) = delete;

  void on(const RoundBegan& event);
  void on(const RoundEnded& event);
  void on(const BankAccessed& event);
  void on(const SweepComputed& event);
  void on(const BankCollision& event);
  void on(const RamConflict& event);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const TraceFilter& filter() const { return scope_.filter(); }
  /// Only those that were used.
  [[nodiscard]] const std::map<BankId, Bank>& banks() const { return banks_; }
  /// By side, whose `bank` is 0. Only those that were used.
  [[nodiscard]] const std::map<BankId, std::vector<Ram>>& rams() const { return rams_; }
  [[nodiscard]] const std::vector<Round>& rounds() const { return rounds_; }
  [[nodiscard]] Cycles length() const { return length_; }
  [[nodiscard]] Cycles bin_cycles() const { return Cycles{1} << bin_shift_; }

  /// Joins each two bins.
  void coarsen();

 private:
  /// Makes room for the cycle.
  std::size_t bin_of(Cycle cycle);
  void mark(BankId id, int entry, Cycle cycle, Marks marks);

  const Machine& machine_;
  const Clocks& clocks_;
  const TraceScope& scope_;
  std::map<BankId, Bank> banks_;
  std::map<BankId, std::vector<Ram>> rams_;
  std::vector<Round> rounds_;
  Cycles length_ = 0;
  int bin_shift_ = 0;
};

}  // namespace ktsim
