// Streams the timeline's records into the page, and ends it with the report and the scripts.
#include "testbench/trace/timeline/html_page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "testbench/io/json.h"
#include "testbench/report/breakdown.h"
#include "testbench/trace/bank_map.h"

namespace ktsim {
namespace {

// CMake makes a string literal of each file in `page/`.
constexpr std::string_view kHtml =
#include "embedded/page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "embedded/page.css.inc"
    ;
// Each script needs those before it, so they must not be sorted.
// clang-format off
constexpr std::string_view kScripts =
#include "embedded/model.js.inc"
#include "embedded/painter.js.inc"
#include "embedded/timeline.js.inc"
#include "embedded/mesh.js.inc"
#include "embedded/regions.js.inc"
#include "embedded/banks.js.inc"
#include "embedded/page.js.inc"
    ;
// clang-format on

/// The comments in `page.html` that stand for something, in their order.
constexpr std::array<std::string_view, 6> kSlots{"<!--style-->",    "<!--records-->",
                                                 "<!--roofline-->", "<!--banks-->",
                                                 "<!--run-->",      "<!--scripts-->"};

/// The HTML between a slot and the one before it.
std::string_view html_before(std::size_t slot) {
  const std::size_t begin = slot == 0 ? 0 : kHtml.find(kSlots[slot - 1]) + kSlots[slot - 1].size();
  const std::size_t end = slot == kSlots.size() ? kHtml.size() : kHtml.find(kSlots[slot]);
  return kHtml.substr(begin, end - begin);
}

}  // namespace

HtmlPage::HtmlPage(const std::filesystem::path& path, Context& context, const TraceScope& scope,
                   const timeline::PageLimits& limits)
    : scope_(scope), file_(path), most_records_(limits.most_records), records_(file_, limits) {
  HtmlPage::add_mesh(context, scope);
  file_.write(fmt::format("{}<style>\n{}</style>{}[\n", html_before(0), kStyle, html_before(1)));
}

HtmlPage::Mesh::Mesh(Context& context, const TraceScope& scope, timeline::Sink& sink)
    : link_flits(context, scope), recorder(context, scope, sink) {
  if (scope.filter().has(SignalGroup::kBanks)) banks.emplace(context, scope);
}

std::string HtmlPage::Mesh::json() const {
  std::vector<std::string> rounds;
  for (const BankHistory::Round& round :
       banks ? banks->rounds() : std::vector<BankHistory::Round>())
    rounds.push_back(fmt::format("[{},{},{}]", round.number, round.start, round.skipped));
  return fmt::format(R"({{"bankRounds":[{}],"bankLength":{},"bankBin":{},"linkFlits":{}}})",
                     fmt::join(rounds, ","), banks ? banks->length() : 0,
                     banks ? banks->bin_cycles() : 1, link_flits.json());
}

void HtmlPage::add_mesh(Context& context, const TraceScope& scope) {
  meshes_.emplace_back(context, scope, records_);
}

void HtmlPage::finish(const Report& report) {
  std::string banks;
  for (Mesh& mesh : meshes_) {
    mesh.recorder.finish(report);
    if (mesh.banks) banks += fmt::format("<div>{}</div>", bank_map_svg(*mesh.banks));
  }
  records_.finish();
  file_.write(fmt::format("[\"end\"]]{}{}{}{}{}{}{}<script>\n{}</script>{}", html_before(2),
                          roofline_svg(report), html_before(3), banks, html_before(4),
                          run_json(report), html_before(5), kScripts, html_before(6)));
  file_.commit();
}

std::string HtmlPage::run_json(const Report& report) const {
  const std::vector<Cycle>& round_starts = meshes_.front().recorder.round_starts();
  std::vector<std::int64_t> starts(round_starts.size());
  std::ranges::transform(round_starts, starts.begin(), &Cycle::count);
  std::vector<std::string> meshes(meshes_.size());
  std::ranges::transform(meshes_, meshes.begin(), &Mesh::json);
  const std::optional<Cycle> detail_end = records_.detail_end();
  return fmt::format(R"({{"source":{},"cause":{},"problems":{},"roundStarts":[{}],)"
                     R"("filter":{},"mostRecords":{},"detailEnd":{},"stopped":{},"checked":{},)"
                     R"("meshes":[{}],"report":{}}})",
                     json_string(report.source), json_string(cause_text(report)),
                     json_string(problems_text(report)), fmt::join(starts, ","),
                     json_string(to_string(scope_.filter())), most_records_,
                     detail_end ? std::to_string(detail_end->count) : "null", report.stopped,
                     report.checked, fmt::join(meshes, ","), without_markup(to_json_text(report)));
}

}  // namespace ktsim
