// An operation and an address, in the words of the program's author.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "testbench/report/report.h"

namespace ktsim {

std::string kernel_of(const Report& report, std::size_t op) {
  const auto round = std::ranges::lower_bound(report.rounds, op, {}, &RoundReport::op);
  return round != report.rounds.end() && round->op == op ? round->kernel : "";
}

std::string place_text(std::string_view kernel, std::string_view caller) {
  return fmt::format("{}{}{}", kernel, kernel.empty() || caller.empty() ? "" : " at ", caller);
}

std::string names_text(const Report& report, std::size_t op) {
  return names_text(kernel_of(report, op), report.names_of(op));
}

std::string names_text(std::string_view kernel, const Names& names) {
  std::string text = place_text(kernel, names.caller);
  if (!names.region.empty())
    text += fmt::format("{}{}", text.empty() ? "" : ", in ", fmt::join(names.region, " / "));
  return text;
}

std::string names_line(const Report& report, std::size_t op) {
  const std::string names = names_text(report, op);
  return names.empty() ? "" : indented("from " + names);
}

std::vector<std::string> tensors_of(const Report& report, const Finding& finding) {
  std::vector<std::string> names;
  const auto add = [&](Address address, std::size_t op) {
    const TensorName* tensor = report.tensor_at(address, op);
    if (tensor != nullptr && std::ranges::count(names, tensor->name) == 0)
      names.push_back(tensor->name);
  };
  const std::string_view text = finding.message;
  for (auto at = text.find("0x"); at != std::string_view::npos; at = text.find("0x", at + 1)) {
    Address address;
    std::from_chars(text.data() + at + 2, text.data() + text.size(), address.value, 16);
    add(address, finding.op);
  }
  if (const auto& results = finding.changed ? finding.changed : finding.results) {
    const auto read = std::ranges::find_if(report.transfers, [&](const HostAccessed& each) {
      return !each.write && each.op >= finding.op &&
             results->first.value - each.address.value < each.bytes;
    });
    if (read != report.transfers.end()) add(results->first, read->op);
  }
  return names;
}

}  // namespace ktsim
