// A trap and the shadow's errors, in words.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "isa/machine/instruction_text.h"
#include "testbench/io/text.h"
#include "testbench/report/report.h"

namespace ktsim {
namespace {

std::string error_percent(double error) {
  return error < 10 ? fmt::format("{:.2f}%", 100 * error) : fmt::format("{:.2g} times", error);
}

std::string call_text(const KernelError& call) {
  const std::string names = names_text(call.kernel, {call.region, {}, call.caller});
  return names.empty() ? fmt::format("round {}", call.round) : names;
}

}  // namespace

std::string trap_text(const Report& report) {
  if (!report.trap) return {};
  const TrapReport& trap = *report.trap;
  return fmt::format("trap[{}]: {}{}, round {}\n  {}\n  {}\n{}", trap.kind,
                     node_text(report.machine.map_of(trap.mesh), trap.node), mesh_suffix(trap.mesh),
                     trap.round, trap.instruction, trap.message,
                     names_line(report, report.rounds.at(trap.round).op));
}

std::string shadow_text(const Report& report) {
  if (!report.shadow) return {};
  const auto& [kernels, regions, jump] = *report.shadow;
  // Of a long run it shows those that lead up to the jump, or to the end.
  constexpr std::size_t kRows = 20;
  const std::size_t end = jump ? std::min(jump->kernel + 3, kernels.size()) : kernels.size();
  std::vector<std::vector<std::string>> rows{{"round", "adds", "so far", "kernel"}};
  for (std::size_t index = end - std::min(end, kRows); index < end; ++index) {
    const KernelError& call = kernels[index];
    rows.push_back({std::to_string(call.round), error_percent(call.added),
                    call.lost != 0 ? with_commas(call.lost) + " lost" : error_percent(call.so_far),
                    call_text(call)});
  }
  std::string text = "The error against float64:\n" + table_text(rows);
  if (rows.size() <= kernels.size())
    text += fmt::format("  The report has all {} kernels.\n", with_commas(std::ssize(kernels)));
  rows = {{"adds", "so far", "region"}};
  for (const RegionError& each : regions) {
    if (each.region.size() == 1 || regions.size() <= kRows) {
      rows.push_back({error_percent(each.added), error_percent(each.so_far),
                      fmt::to_string(fmt::join(each.region, " / "))});
    }
  }
  if (rows.size() > 1) text += "\n" + table_text(rows);
  if (!jump) return text + "\nIt jumps at no kernel.\n";
  return text + fmt::format("\nIt jumps at {}, by {}.\n{}\n", call_text(kernels[jump->kernel]),
                            jump->cause == "erratum"      ? "an erratum"
                            : jump->cause == "race"       ? "a race"
                            : jump->cause == "non-finite" ? "a value that is not finite"
                                                          : jump->cause,
                            jump->message);
}

}  // namespace ktsim
