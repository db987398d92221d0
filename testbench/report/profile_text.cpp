// The profile in words and tables.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "testbench/io/text.h"
#include "testbench/report/breakdown.h"

namespace ktsim {
namespace {

using Cells = std::vector<std::vector<std::string>>;

/// Of a piece of advice. The report has them all.
constexpr std::size_t kShownPlaces = 3;

class ProfileText {
 public:
  ProfileText(const Report& report, std::size_t rows)
      : report_(report), whole_(report.cost()), peaks_(card_peaks(report)), rows_(rows) {}

  [[nodiscard]] std::string host() const {
    const double least = static_cast<double>(whole_.bytes_sent + whole_.bytes_fetched) /
                         Peaks::of(report_.machine).bytes;
    const auto row = [&](Cycles cycles, std::string what) {
      return std::vector{with_commas(cycles), percent(cycles, whole_.cycles()), std::move(what)};
    };
    return "\nThe device's time, and what the host adds to it\n" +
           table_text(
               {{"cycles", "share", "for"},
                row(whole_.cycles(), many(whole_.rounds, "round")),
                row(report_.settle_cycles(), "writes to settle"),
                row(staging_cycles(report_, whole_),
                    "staging " + many(whole_.staged_flits, "flit")),
                row(std::llround(least),
                    fmt::format("{} sent and {} fetched, at the memory's full speed",
                                size_text(whole_.bytes_sent), size_text(whole_.bytes_fetched)))});
  }

  [[nodiscard]] std::string path() const {
    auto causes = kCauses;
    std::ranges::stable_sort(causes, std::greater(),
                             [&](const CauseWords& each) { return whole_.path[each.cause]; });
    Cells cells{{"cycles", "share", "cause", "in which"}};
    for (const CauseWords& each : causes) {
      const Cycles cycles = whole_.path[each.cause];
      if (cycles == 0) break;
      cells.push_back({with_commas(cycles), percent(cycles, whole_.cycles()), std::string(each.key),
                       std::string(each.meaning)});
    }
    return "\nThe critical path\n" + table_text(cells);
  }

  [[nodiscard]] std::string costs(std::string_view noun, const std::vector<CostRow>& rows) const {
    Cells cells{{"cycles", "share", "rounds", "units", "of peak", "read", "written", "host",
                 "mostly", std::string(noun)}};
    add_rows(cells, rows, "");
    // The host's transfers belong to no kernel and no round.
    constexpr std::ptrdiff_t kHostColumn = 7;
    if (noun == "kernel" || noun == "round") {
      for (std::vector<std::string>& row : cells) row.erase(row.begin() + kHostColumn);
    }
    return fmt::format("\nBy {}\n{}", noun, table_text(cells));
  }

  [[nodiscard]] std::vector<CostRow> rounds() const {
    std::vector<CostRow> all;
    for (const RoundReport& round : report_.rounds) {
      const std::string names = names_text(report_, round.op);
      all.push_back({std::to_string(all.size()) + (names.empty() ? "" : ": " + names), round.cost});
    }
    std::ranges::stable_sort(all, std::greater(), [](auto& each) { return each.cost.cycles(); });
    return all;
  }

  [[nodiscard]] std::string roofline(const std::vector<CostRow>& kernels) const {
    Cells cells{{"ops a byte", "ops a cycle", "roof", "of it", "kernel"}};
    for (const CostRow& kernel : std::span(kernels).first(std::min(kernels.size(), rows_))) {
      const Roofline point(kernel.cost, peaks_);
      cells.push_back(
          {fmt::format("{:.2f}", point.ops_per_byte), fmt::format("{:.1f}", point.ops_per_cycle),
           point.is_memory_bound() ? "memory" : "compute",
           percent(std::max(point.share_of_peak, point.share_of_bandwidth)), kernel.name});
    }
    return fmt::format(
        "\nThe roofline, of {:.0f} multiply-adds, {:.0f} lane ops and {:.0f} bytes a cycle\n{}",
        peaks_.macs, peaks_.lane_ops, peaks_.bytes, table_text(cells));
  }

  [[nodiscard]] std::string advice() const {
    if (report_.advice.empty()) return "\nThere is no advice for this run.\n";
    std::string text = "\nAdvice. Each saving is that of the one change, so they do not add up.\n";
    for (int number = 0; const Advice& each : report_.advice) {
      text +=
          fmt::format("\n{}. {}: {} cycles ({}), {}\n{}", ++number, each.id,
                      with_commas(each.cycles_saved), percent(each.cycles_saved, whole_.cycles()),
                      each.set.empty() ? "estimated" : "measured", indented(advice_text(each)));
    }
    return text;
  }

 private:
  void add_rows(Cells& cells, const std::vector<CostRow>& rows, const std::string& indent) const {
    Cost rest;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (index >= rows_ && rows.size() > rows_ + 1) {
        rest += rows[index].cost;
        continue;
      }
      cells.push_back(cells_of(rows[index].cost, indent + rows[index].name));
      add_rows(cells, rows[index].parts, indent + "  ");
    }
    if (rows.size() > rows_ + 1)
      cells.push_back(cells_of(rest, fmt::format("{}({} more)", indent, rows.size() - rows_)));
  }

  [[nodiscard]] std::vector<std::string> cells_of(const Cost& cost, std::string name) const {
    return {with_commas(cost.cycles()),
            percent(cost.cycles(), whole_.cycles()),
            with_commas(cost.rounds),
            fmt::format("{:.1f}", cost.mean_units()),
            percent(Roofline(cost, peaks_).share_of_peak),
            size_text(cost.bytes_read),
            size_text(cost.bytes_written),
            size_text(cost.bytes_sent + cost.bytes_fetched),
            std::string(cost.cycles() == 0 ? "-" : cost.path.largest().key),
            std::move(name)};
  }

  const Report& report_;
  Cost whole_;
  Peaks peaks_;
  std::size_t rows_;
};

}  // namespace

std::string advice_text(const Advice& advice) {
  std::string text = advice.summary;
  for (const auto& [key, value] : advice.set)
    text += fmt::format("\nMeasured with --set {}={}.", key, value);
  const std::size_t shown = std::min(advice.places.size(), kShownPlaces);
  for (const Advice::Place& place : std::span(advice.places).first(shown)) {
    const std::string name = place_text(place.kernel, place.caller);
    text += fmt::format("\n{}: {}, for an estimated {}.", name.empty() ? kUnnamed : name,
                        place.change, many(place.cycles_saved, "cycle"));
  }
  if (const auto left = std::ssize(advice.places) - static_cast<std::ptrdiff_t>(shown); left != 0)
    text += fmt::format("\nThe report names {}.", many(left, "more place"));
  return text;
}

std::string profile_text(const Report& report, std::size_t rows) {
  const ProfileText parts(report, rows);
  const Breakdown breakdown(report);
  std::string text = fmt::format("{}: {}, {}\n{}\n", report.source, to_string(report.verdict()),
                                 many(report.cycles(), "cycle"), bottleneck_text(report));
  if (report.rounds.empty()) return text;
  text += parts.host() + parts.path();
  if (std::ranges::any_of(breakdown.regions, [](const auto& row) { return !row.parts.empty(); }))
    text += parts.costs("region", breakdown.regions);
  text += parts.costs("kernel", breakdown.kernels);
  if (breakdown.lines.size() > 1 || breakdown.lines.front().name != kUnnamed)
    text += parts.costs("line", breakdown.lines);
  return text + parts.costs("round", parts.rounds()) + parts.roofline(breakdown.kernels) +
         parts.advice();
}

}  // namespace ktsim
