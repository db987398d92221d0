// Coverage for a person, and as JSON.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testbench/gen/coverage.h"

namespace ktsim {
namespace {

std::string holes_text(const CoverGroup& group, std::size_t most_points) {
  std::string text;
  std::size_t points = 0;
  for (const CoverPoint& point : group.points) {
    std::string holes;
    for (const CoverPoint::Bin& bin : point.bins) {
      if (bin.hits == 0) holes += (holes.empty() ? "" : ", ") + bin.name;
    }
    if (!holes.empty() && ++points <= most_points) {
      text += fmt::format("  {:<22} {}\n", point.name, holes);
    }
  }
  if (points == 0) return "";
  if (points > most_points) {
    text += fmt::format("  and {} more, which --all lists\n", points - most_points);
  }
  return fmt::format("holes in {}\n{}", group.name, text);
}

}  // namespace

std::string coverage_totals_text(const Coverage& coverage) {
  const std::size_t runs = coverage.runs.size();
  std::string text = fmt::format("coverage of {} capture{}\n", runs, runs == 1 ? "" : "s");
  for (const CoverGroup* group : coverage.groups()) {
    text += fmt::format("  {:<12} {:>4} of {}\n", group->name, group->covered(), group->total());
  }
  return text;
}

std::string coverage_text(const Coverage& coverage, std::size_t most_points) {
  std::string text = coverage_totals_text(coverage);
  for (const CoveredRun& run : coverage.runs) {
    if (run.outcome != Outcome::kHang) continue;
    text += fmt::format("  note         {} hangs, and counts as far as it ran\n", run.source);
  }
  for (const CoverGroup* group : coverage.groups()) text += holes_text(*group, most_points);
  return text;
}

std::string coverage_json_text(const Coverage& coverage) {
  using Json = nlohmann::ordered_json;
  Json root{{"format", "ktsim-coverage"}, {"version", 1}, {"captures", Json::array()}};
  for (const CoveredRun& run : coverage.runs) {
    root["captures"].push_back({{"source", run.source}, {"outcome", to_string(run.outcome)}});
  }
  for (const CoverGroup* group : coverage.groups()) {
    Json points;
    for (const CoverPoint& point : group->points) {
      for (const CoverPoint::Bin& bin : point.bins) points[point.name][bin.name] = bin.hits;
    }
    root["groups"][std::string(group->name)] = {
        {"covered", group->covered()}, {"total", group->total()}, {"points", points}};
  }
  return root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ktsim
