// The `.html` trace: one page with the summary, the mesh, the timeline, hazards and the bank map.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "testbench/io/output_file.h"
#include "testbench/trace/bank_history.h"
#include "testbench/trace/timeline/link_flits.h"
#include "testbench/trace/timeline/page_records.h"
#include "testbench/trace/timeline/recorder.h"
#include "testbench/trace/trace.h"

namespace ktsim {

/// The run goes into the page as JSON, which the scripts in `page/` draw.
class HtmlPage final : public Trace {
 public:
  HtmlPage(const std::filesystem::path& path, Context& context, const TraceScope& scope,
           const timeline::PageLimits& limits = {});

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

  [[nodiscard]] std::string run_json(const Report& report) const;

  const TraceScope& scope_;
  OutputFile file_;
  std::size_t most_records_;
  timeline::PageRecords records_;
  std::deque<Mesh> meshes_;
};

}  // namespace ktsim
