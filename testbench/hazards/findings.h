// Where the checks report to. It folds repeats and puts the messages together.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <unordered_map>
#include <vector>

#include "isa/vector/state.h"
#include "testbench/hazards/finding.h"
#include "testbench/hazards/program.h"

namespace ktsim {

/// A set of findings, a bit each. All that come after the 62nd share the last two bits.
using Labels = std::uint64_t;

/// What a hazard touches: entries, words or bytes, and a count of what it spoils.
struct Extent {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t spoilt = 0;

  /// As in `3` or `3..15`.
  [[nodiscard]] std::string range() const;
  [[nodiscard]] std::string address_range() const;
};

/// One occurrence of a hazard.
struct Sighting {
  Hazard hazard{};
  Origin blamed;   ///< Its node is the finding's, unless `at` says otherwise.
  Origin other{};  ///< The second instruction, if it takes two.
  Cycle cycle = kNever;
  Extent extent{};
  bool certain = true;
  std::optional<NodeId> at{};
};

class Findings {
 public:
  /// Says what happens, as sentences. It is called at the end of the run, with the extent of all
  /// that the first pair of instructions did, so it must hold no references.
  using Describe = std::function<std::string(const Extent&)>;

  explicit Findings(const Program& program) : program_(program) {}

  /// Returns a number for `label`. A repeat costs a look-up and builds no text.
  template <class Describer>
  std::size_t report(const Sighting& sighting, const Describer& describe) {
    const std::size_t index = fold(findings_, finding_key(sighting), sighting);
    if (program_.context().events().observed<HazardSeen>()) announce(sighting);
    if (!findings_.records[index].describe) findings_.records[index].describe = describe;
    return index;
  }
  /// With the catalogue's own words.
  std::size_t report(const Sighting& sighting);

  /// `guarded` means that the hardware or the host keeps the order, whatever the slack.
  template <class Describer>
  void margin(const Sighting& sighting, Cycles slack, bool guarded, const Describer& describe) {
    if (Record* tightest = fold_margin(sighting, slack, guarded)) tightest->describe = describe;
  }

  /// The label for values that a finding has spoilt.
  Labels label(std::size_t finding);
  /// The host reads `elements` spoilt elements of the word at `address`.
  void reach_result(Labels labels, Address address, int elements);

  /// The cycle within the present round, for a message.
  [[nodiscard]] Cycles in_round(Cycle cycle) const {
    return program_.in_round(cycle, program_.round());
  }

  [[nodiscard]] std::vector<Finding> findings(const HazardOptions& options) const;
  [[nodiscard]] std::vector<Margin> margins() const;

 private:
  struct Record {
    Sighting first;
    std::size_t round = 0;
    std::int64_t count = 1;
    Origin last_blamed;
    std::bitset<kKernelWords> other_words{};  ///< Those of a kernel at which it repeats.
    Describe describe{};
    Labels label = 0;
    Cycles slack = std::numeric_limits<Cycles>::max();
    bool guarded = false;
  };
  struct Table {
    std::vector<Record> records;
    std::unordered_map<std::uint64_t, std::size_t> index;
    std::uint64_t last_key = ~std::uint64_t{0};
    std::size_t last_index = 0;
  };

  void announce(const Sighting& sighting) const;
  [[nodiscard]] std::uint64_t finding_key(const Sighting& sighting) const;
  std::size_t fold(Table& table, std::uint64_t key, const Sighting& sighting);
  /// Returns the record if this is its tightest sighting so far.
  Record* fold_margin(const Sighting& sighting, Cycles slack, bool guarded);
  void keep_tightest_margins();
  void fill_in(HazardSite& site, const Record& record) const;

  const Program& program_;
  Table findings_;
  Table margins_;
  int labels_used_ = 0;
  std::array<std::optional<AffectedResults>, 64> results_;
};

}  // namespace ktsim
