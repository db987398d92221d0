// A kernel's word has the line of the last IMEM flit that set it before its RUN.
#include "isa/events/source_lines.h"

#include <fmt/format.h>

#include <algorithm>

namespace ktsim {

void SourceLines::stage(EventStream& events, const std::string& file, std::vector<int> lines) {
  staged_ = std::move(lines);
  if (file.empty()) return;
  if (files_.empty()) subscribe(events);
  if (files_.empty() || files_.back() != file) files_.push_back(file);
}

void SourceLines::subscribe(EventStream& events) {
  events.subscribe<Dispatched>([this](const Dispatched& event) { on(event); });
}

void SourceLines::on(const Dispatched& event) {
  const Origin& origin = event.flit.origin;
  instructions_.resize(origin.instruction + 1);
  if (event.slot < std::ssize(staged_))
    instructions_.back() = {files_.size() - 1, staged_[static_cast<std::size_t>(event.slot)]};
  if (const auto word = word_of_(event.flit))
    uploads_[{origin.node, *word}].push_back(origin.instruction);
}

SourceLines::Place SourceLines::find(const Origin& origin) const {
  if (origin.instruction >= instructions_.size()) return {};
  if (origin.step == 0) return instructions_[origin.instruction];
  const auto word = uploads_.find({origin.node, origin.pc});
  if (word == uploads_.end()) return {};
  const auto later = std::ranges::upper_bound(word->second, origin.instruction);
  return later == word->second.begin() ? Place{} : instructions_[*(later - 1)];
}

std::string SourceLines::place(const Origin& origin) const {
  const auto [file, number] = find(origin);
  return number == 0 ? "" : fmt::format("{}:{}", files_[file], number);
}

std::string SourceLines::note(const Origin& origin) const {
  const std::string text = place(origin);
  return text.empty() ? text : "  # " + text;
}

}  // namespace ktsim
