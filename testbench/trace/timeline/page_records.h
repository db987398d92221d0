// The timeline's records as the page's scripts read them.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "testbench/io/output_file.h"
#include "testbench/trace/timeline/records.h"

namespace ktsim::timeline {

struct PageLimits {
  /// A chunk is compressed on its own, and the page unpacks only those that it shows from near.
  std::size_t chunk_records = 20'000;
  /// A run with no more chunks than this is written plainly.
  std::size_t plain_chunks = 8;
  /// About 100 MB. Past it, only names, rounds and findings are kept.
  std::size_t most_records = 8'000'000;
};

/// Writes the elements of a JSON array, each with a comma after it.
class PageRecords final : public Sink {
 public:
  PageRecords(OutputFile& file, const PageLimits& limits) : file_(file), limits_(limits) {}

  void write(const Track& track) override;
  void write(const Slice& slice) override;
  void write(const Arrow& arrow) override;
  void write(const Marker& marker) override;
  void write(const Sample& sample) override;
  void finish();

  /// The cycle from which records are missing, if any are.
  [[nodiscard]] std::optional<Cycle> detail_end() const {
    return is_cut_ ? std::optional(detail_end_) : std::nullopt;
  }

 private:
  struct Chunk {
    std::string text;
    Cycle begin = kNever;
    Cycle end;
    std::map<TrackId, std::vector<Slice>> slices;
    std::map<TrackId, std::vector<Sample>> samples;
    std::map<TrackId, std::vector<Marker>> markers;

    /// What stands for it from afar: for each track, a record for each of a few stretches.
    [[nodiscard]] std::string outline() const;
  };

  /// The chunk that takes a record of these cycles. Null past the limit.
  Chunk* admit(Cycle begin, Cycle end);
  void pack_all();

  OutputFile& file_;
  PageLimits limits_;
  std::vector<Chunk> chunks_;
  bool packs_ = false;
  std::size_t records_ = 0;
  Cycle detail_end_;  ///< No record that was admitted begins this late.
  bool is_cut_ = false;
};

}  // namespace ktsim::timeline
