// The columns of the table, and their quoting.
#include "testbench/sweep/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "testbench/io/text.h"

namespace ktsim {
namespace {

bool looks_like_formula(std::string_view text) {
  const bool negative_number =
      text.starts_with('-') && text.find_first_not_of("0123456789.", 1) == std::string_view::npos;
  return text.find_first_of("=+-@\t\r") == 0 && !negative_number;
}

std::string row(std::vector<std::string> fields, const std::vector<std::string>& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  for (std::string& field : fields) field = csv_field(field);
  return fmt::format("{}\n", fmt::join(fields, ","));
}

std::string count(std::optional<Cycles> cycles) { return cycles ? std::to_string(*cycles) : ""; }

std::string share(std::optional<double> part) { return part ? fmt::format("{:.4f}", *part) : ""; }

}  // namespace

std::string csv_field(std::string_view text) {
  std::string field = looks_like_formula(text) ? "'" : "";
  for (const char c : valid_utf8(text)) {
    if (c == '"') field += '"';
    field += static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\r' && c != '\n' ? '?' : c;
  }
  // Some locales' spreadsheets split at a semicolon.
  return text.find_first_of(",;\"\t\r\n") == std::string_view::npos ? field : '"' + field + '"';
}

std::string sweep_csv(const Grid& grid, std::span<const PointResult> results) {
  std::vector<std::string> keys;
  for (const Axis& axis : grid.axes()) keys.push_back(axis.key);
  std::string text =
      row(keys, {"cycles", "outcome", "cluster_busy", "vector_busy", "hazards", "least_slack",
                 "result_digest", "error", "verdict", "saturated", "conflicts", "stall_cycles",
                 "one_port_cycles", "ram_bits", "queue_bits"});
  for (std::size_t point = 0; point < results.size(); ++point) {
    const PointResult& result = results[point];
    // With the hash's name before it, a spreadsheet never takes a digest for a number.
    text += row(
        grid.values(point),
        {count(result.cycles), std::string(to_string(result.outcome)), share(result.cluster_busy),
         share(result.vector_busy), fmt::format("{}", fmt::join(result.hazards, " ")),
         count(result.least_slack), result.digest.empty() ? "" : "fnv1a:" + result.digest,
         result.error, std::string(to_string(result.verdict)), std::to_string(result.saturated),
         count(result.conflicts), count(result.stall_cycles), count(result.one_port_cycles),
         count(result.ram_bits), count(result.queue_bits)});
  }
  return text;
}

}  // namespace ktsim
