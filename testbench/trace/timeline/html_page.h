// The `.html` trace: one page with the summary, the mesh, the timeline, hazards and the bank map.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "testbench/io/output_file.h"
#include "testbench/trace/bank_history.h"
#include "testbench/trace/timeline/link_flits.h"
#include "testbench/trace/timeline/recorder.h"
#include "testbench/trace/trace.h"

namespace ktsim {

/// The run goes into the page as JSON, which the scripts in `page/` draw.
class HtmlPage final : public Trace, private timeline::Sink {
 public:
  /// About 25 MB, which a browser loads in seconds. Past it, only rounds and findings are kept.
  static constexpr std::size_t kMostRecords = 400'000;

  HtmlPage(const std::filesystem::path& path, Context& context, const TraceScope& scope,
           std::size_t most_records = kMostRecords);

  void add_mesh(Context& context, const TraceScope& scope) override;
  void finish(const Report& report) override;

 private:
  struct Mesh {
    Mesh(Context& context, const TraceScope& scope, timeline::Sink& sink);
    [[nodiscard]] std::string json() const;

    timeline::LinkFlits link_flits;
    timeline::Recorder recorder;
    std::optional<BankHistory> banks;
  };

  void write(const timeline::Track& track) override;
  void write(const timeline::Slice& slice) override;
  void write(const timeline::Arrow& arrow) override;
  void write(const timeline::Marker& marker) override;
  void write(const timeline::Sample& sample) override;

  /// Counts a record that begins in this cycle, unless it is past the limit.
  bool admit(Cycle begin);
  [[nodiscard]] std::string run_json(const Report& report) const;

  const TraceScope& scope_;
  OutputFile file_;
  std::size_t most_records_;
  std::size_t records_ = 0;
  Cycle detail_end_;  ///< No record that was admitted begins this late.
  bool is_cut_ = false;
  std::deque<Mesh> meshes_;
};

}  // namespace ktsim
