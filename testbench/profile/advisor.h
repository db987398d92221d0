// Groups rounds into calls, and sums up by kernel what changes of the program would save.
#pragma once

#include <map>
#include <tuple>

#include "testbench/profile/call.h"
#include "testbench/report/report.h"

namespace ktsim {

class Archive;

class Advisor {
 public:
  explicit Advisor(const Machine& machine) : machine_(machine) {}

  void begin_round(const RoundBegan& event, const Names& names, bool after_transfer);
  /// A unit reads what was written in `round`, by itself or by another. True if that round is one
  /// of the call before.
  bool reads(std::size_t round, bool is_own);
  void end_round(const RoundRecord& round);

  /// Unranked.
  [[nodiscard]] std::vector<Advice> advice() const;

  void persist(Archive& archive);

 private:
  struct Sum {
    Cycles cycles = 0;
    Saving largest;
  };
  /// By the remedy's index, the kernel and the caller.
  using Sums = std::map<std::tuple<std::size_t, std::string, std::string>, Sum>;

  void add_call(Sums& sums) const;
  void next_call();

  const Machine& machine_;
  Sums sums_;
  Call call_;
  std::string kernel_;
  std::string caller_;
  std::size_t round_ = 0;
  std::size_t first_round_ = 0;
  std::size_t first_round_before_ = 0;
  bool needs_other_unit_ = false;  ///< This round reads what another unit made in this call.
};

}  // namespace ktsim
