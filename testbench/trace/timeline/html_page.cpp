// Streams the timeline's records into the page, and ends it with the report and the scripts.
#include "testbench/trace/timeline/html_page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "testbench/io/json.h"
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
#include "embedded/page.js.inc"
    ;
// clang-format on

/// The comments in `page.html` that stand for something, in their order.
constexpr std::array<std::string_view, 5> kSlots{"<!--style-->", "<!--records-->", "<!--banks-->",
                                                 "<!--run-->", "<!--scripts-->"};

/// The HTML between a slot and the one before it.
std::string_view html_before(std::size_t slot) {
  const std::size_t begin = slot == 0 ? 0 : kHtml.find(kSlots[slot - 1]) + kSlots[slot - 1].size();
  const std::size_t end = slot == kSlots.size() ? kHtml.size() : kHtml.find(kSlots[slot]);
  return kHtml.substr(begin, end - begin);
}

}  // namespace

HtmlPage::HtmlPage(const std::filesystem::path& path, Context& context, const TraceScope& scope,
                   std::size_t most_records)
    : scope_(scope), file_(path), most_records_(most_records) {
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
  return fmt::format(R"({{"bankRounds":[{}],"bankLength":{},"linkFlits":{}}})",
                     fmt::join(rounds, ","), banks ? banks->length() : 0, link_flits.json());
}

void HtmlPage::add_mesh(Context& context, const TraceScope& scope) {
  meshes_.emplace_back(context, scope, static_cast<timeline::Sink&>(*this));
}

void HtmlPage::finish(const Report& report) {
  std::string banks;
  for (Mesh& mesh : meshes_) {
    mesh.recorder.finish(report);
    if (mesh.banks) banks += fmt::format("<div>{}</div>", bank_map_svg(*mesh.banks));
  }
  file_.write(fmt::format("[\"end\"]]{}{}{}{}{}<script>\n{}</script>{}", html_before(2), banks,
                          html_before(3), run_json(report), html_before(4), kScripts,
                          html_before(5)));
  file_.commit();
}

void HtmlPage::write(const timeline::Track& track) {
  file_.write(fmt::format("[\"track\",{},{},{},\"{}\"],\n", track.id, json_string(track.group_name),
                          json_string(track.name), track.unit));
}

void HtmlPage::write(const timeline::Slice& slice) {
  if (slice.category != "round" && !admit(slice.begin)) return;
  const bool is_cut = slice.cut_before != 0 || slice.cut_after != 0;
  const std::string cut = is_cut ? fmt::format(",{},{}", slice.cut_before, slice.cut_after) : "";
  file_.write(fmt::format("[\"slice\",{},{},{},\"{}\",{},{},{},\"{}\",{}{}],\n", slice.track,
                          slice.begin.count, slice.end - slice.begin, slice.category,
                          json_string(slice.name), json_string(slice.text), slice.flit,
                          slice.counted, slice.count, cut));
}

void HtmlPage::write(const timeline::Arrow& arrow) {
  if (!admit(arrow.to.cycle)) return;
  file_.write(fmt::format("[\"arrow\",{},{},{},{}],\n", arrow.from.track, arrow.from.cycle.count,
                          arrow.to.track, arrow.to.cycle.count));
}

void HtmlPage::write(const timeline::Marker& marker) {
  if (marker.category != "finding" && !admit(marker.at.cycle)) return;
  file_.write(fmt::format("[\"marker\",{},{},\"{}\",{},{}],\n", marker.at.track,
                          marker.at.cycle.count, marker.category, json_string(marker.name),
                          json_string(marker.text)));
}

void HtmlPage::write(const timeline::Sample& sample) {
  if (!admit(sample.at.cycle)) return;
  file_.write(
      fmt::format("[\"value\",{},{},{}],\n", sample.at.track, sample.at.cycle.count, sample.value));
}

bool HtmlPage::admit(Cycle begin) {
  // Slices come when they end. Those under way at the limit still get in, so none is missing.
  if (records_ >= most_records_ && begin >= detail_end_) {
    is_cut_ = true;
    return false;
  }
  detail_end_ = std::max(detail_end_, begin + 1);
  ++records_;
  return true;
}

std::string HtmlPage::run_json(const Report& report) const {
  const std::vector<Cycle>& round_starts = meshes_.front().recorder.round_starts();
  std::vector<std::int64_t> starts(round_starts.size());
  std::ranges::transform(round_starts, starts.begin(), &Cycle::count);
  std::vector<std::string> meshes(meshes_.size());
  std::ranges::transform(meshes_, meshes.begin(), &Mesh::json);
  return fmt::format(R"({{"source":{},"cause":{},"problems":{},"roundStarts":[{}],)"
                     R"("filter":{},"mostRecords":{},"detailEnd":{},"stopped":{},"checked":{},)"
                     R"("meshes":[{}],"report":{}}})",
                     json_string(report.source), json_string(cause_text(report)),
                     json_string(problems_text(report)), fmt::join(starts, ","),
                     json_string(to_string(scope_.filter())), most_records_,
                     is_cut_ ? std::to_string(detail_end_.count) : "null", report.stopped,
                     report.checked, fmt::join(meshes, ","), without_markup(to_json_text(report)));
}

}  // namespace ktsim
