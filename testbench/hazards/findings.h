// Where the checks report to. It folds repeats and puts the messages together.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "isa/numerics/formats.h"
#include "isa/vector/state.h"
#include "testbench/hazards/finding.h"
#include "testbench/hazards/program.h"

namespace ktsim {

class Archive;
class TimingLog;

/// A set of findings, a bit each. Once the bits run short, the findings of one hazard share one.
using Labels = std::uint64_t;

/// What a hazard touches: entries, words or bytes, and a count of what it spoils.
struct Extent {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t spoilt = 0;

  void add(const Extent& more) {
    *this = {std::min(first, more.first), std::max(last, more.last), spoilt + more.spoilt};
  }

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
  std::optional<Domain> clock{};  ///< That `cycle` counts in, unless it is the node's.

  [[nodiscard]] NodeId node() const { return at.value_or(blamed.node); }
};

/// Results that differ from those of the machine without its errata.
struct Change {
  AffectedResults results;
  Fp16 got;  ///< The first of them, and what it should be.
  std::optional<Fp16> wanted;
};

class Findings {
 public:
  /// Says what happens, as sentences. It is called at the end of the run, with the extent of all
  /// that the first pair of instructions did, so it must hold no references.
  using Describe = std::function<std::string(const Extent&)>;

  Findings(const Program& program, HazardOptions options)
      : program_(program), options_(std::move(options)) {}

  /// Returns a number for `label`. A repeat costs a look-up and builds no text.
  template <class Describer>
  std::size_t report(const Sighting& sighting, const Describer& describe) {
    const std::size_t index = fold(findings_, finding_key(sighting), sighting);
    if (program_.context().events().observed<HazardSeen>()) announce(sighting);
    if (Describe* logged = log_ != nullptr ? log(sighting) : nullptr) *logged = describe;
    if (!findings_.records[index].describe) findings_.records[index].describe = describe;
    return index;
  }
  /// With the catalogue's own words.
  std::size_t report(const Sighting& sighting);

  /// `guarded` means that the hardware or the host keeps the order, whatever the slack.
  template <class Describer>
  void margin(const Sighting& sighting, Cycles slack, bool guarded, const Describer& describe) {
    if (Record* tightest = fold_margin(sighting, slack, guarded)) tightest->describe = describe;
    if (Describe* logged = log_ != nullptr ? log(sighting, slack, guarded) : nullptr)
      *logged = describe;
  }
  /// From now on that is told of all too, unless it is null.
  void log_into(TimingLog* log) { log_ = log; }
  void on(const RoundBegan& event);

  /// The label for values that a finding has spoilt.
  Labels label(std::size_t finding);
  /// This mesh's label for values that carry another mesh's `labels`.
  Labels adopt(Findings& other, Labels labels);
  /// The host reads these spoilt elements.
  void reach_result(Labels labels, const AffectedResults& results);

  void allow(Hazard hazard) { options_.allowed.push_back(hazard); }

  /// True once an erratum that is not allowed has changed some value, whatever became of it.
  [[nodiscard]] bool has_suspect() const;
  /// True if a race that is no such suspect may have changed values.
  [[nodiscard]] bool has_other_race() const;
  /// Blames the suspects among `labels`. False if nothing there could explain the change.
  bool convict(Labels labels, const Change& change);
  /// For a change that no label leads to: blames the suspects whose values are not followed, or
  /// with `any` all of them. False if there are none.
  bool convict_unlabelled(const Change& change, bool any);

  /// The mesh cycle within the present round of a cycle in a sighting's clock, for a message.
  [[nodiscard]] Cycles in_round(const Sighting& sighting, Cycle cycle) const {
    return program_.in_round(in_mesh(sighting, cycle), program_.round());
  }

  [[nodiscard]] std::vector<Finding> findings() const;
  /// Those that are new since the last call, or have begun to fail, but for what only costs cycles.
  /// With `again`, also those that fail and have done more harm.
  std::vector<Finding> take_news(bool again);
  [[nodiscard]] std::vector<Margin> margins() const;

  /// `meshes` has the findings of each.
  void persist(Archive& archive, std::span<Findings* const> meshes);

 private:
  static constexpr std::size_t kListedMargins = 256;

  struct Seen {
    Origin blamed;
    Cycle cycle;
    std::size_t round = 0;
    std::size_t op = 0;
    std::int64_t count = 1;
  };
  struct Record {
    Sighting first;
    Seen seen;  ///< The first, with the count of all.
    Seen last;
    bool timed = false;  ///< The mode in which it was seen.
    std::vector<Seen> instances{};
    std::optional<Change> change{};
    std::int64_t harm_told = -1;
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

  [[nodiscard]] Cycle in_mesh(const Sighting& sighting, Cycle cycle) const;
  void announce(const Sighting& sighting) const;
  Describe* log(const Sighting& sighting);
  Describe* log(const Sighting& sighting, Cycles slack, bool guarded);
  [[nodiscard]] std::uint64_t finding_key(const Sighting& sighting) const;
  std::size_t fold(Table& table, std::uint64_t key, const Sighting& sighting);
  /// Returns the record if this is its tightest sighting so far.
  Record* fold_margin(const Sighting& sighting, Cycles slack, bool guarded);
  void keep_tightest_margins();
  static void add_instance(Record& record, const Seen& seen);

  [[nodiscard]] bool is_suspect(const Record& record) const;
  [[nodiscard]] bool is_other_race(const Record& record) const;
  /// False if no suspect is involved.
  template <class Involved>
  bool blame_suspects(const Change& change, Involved is_involved);
  [[nodiscard]] std::optional<AffectedResults> results_of(const Record& record) const;
  [[nodiscard]] std::optional<AffectedResults> changed_by(const Record& record) const;
  [[nodiscard]] HazardClass class_of(const Record& record) const;
  [[nodiscard]] bool fails(const Record& record) const;
  [[nodiscard]] HazardInstance instance_of(const Seen& seen) const;
  void fill_in(HazardSite& site, const Record& record) const;
  [[nodiscard]] Finding finding_of(const Record& record) const;

  const Program& program_;
  HazardOptions options_;
  TimingLog* log_ = nullptr;
  Table findings_;
  Table margins_;
  int labels_used_ = 0;
  struct Adopted {
    Findings* from;
    Labels theirs;
    Labels ours;
  };
  std::vector<Adopted> adopted_;
  bool forwarding_ = false;  ///< Words may have gone to another mesh and back.
  std::map<Hazard, Labels> shared_labels_;
  std::array<AffectedResults, 64> results_;
};

}  // namespace ktsim
