// Splits a log into lines, and keeps the flits that it has read ahead.
#include "testbench/cosim/log_reader.h"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <utility>

#include "isa/base/lines.h"
#include "testbench/io/text.h"

namespace ktsim {

LogReader::LogReader(const std::filesystem::path& path, double clock_mhz)
    : name_(path.string()), clock_mhz_(clock_mhz), file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) throw InputError(fmt::format("{}: cannot read it: {}", name_, std::strerror(errno)));
}

std::optional<LoggedFlit> LogReader::next() {
  while (ahead_.flits.empty() && read_more()) {
  }
  if (ahead_.flits.empty()) {
    if (ahead_.damage) throw InputError(*ahead_.damage);
    return std::nullopt;
  }
  LoggedFlit logged = std::move(ahead_.flits.front());
  ahead_.flits.pop_front();
  if (const auto time = logged.microseconds) {
    // Gap by gap, so that a period that the bench has rounded does not add up to a cycle.
    const double gap = *time - std::exchange(last_microseconds_, *time);
    logged.cycle = last_cycle_ =
        std::max<std::int64_t>(last_cycle_ + std::llround(gap * clock_mhz_), 0);
  }
  return logged;
}

std::set<NodeId> LogReader::absent(std::set<NodeId> nodes) {
  std::size_t seen = 0;
  for (bool more = true; more && !nodes.empty();) {
    more = read_more();
    for (; seen < ahead_.flits.size(); ++seen) nodes.erase(ahead_.flits[seen].node);
  }
  return nodes;
}

bool LogReader::read_more() {
  if (ahead_.damage) return false;
  std::optional<std::string> line;
  try {
    line = read_line();
  } catch (const InputError& damage) {
    ahead_.damage = damage.what();
  }
  if (!line) {
    if (!behind_hash_) return false;
    ahead_.flits = std::move(behind_hash_->flits);
    if (behind_hash_->damage) ahead_.damage = behind_hash_->damage;
    behind_hash_.reset();
    return !ahead_.flits.empty();
  }
  // Logs that were joined have a mark on any line.
  const std::string_view text = trim(without_utf8_mark(*line));
  if (!text.starts_with('#')) {
    take(text, line->ends_with('\n'), ahead_);
    if (!ahead_.flits.empty() || ahead_.damage) behind_hash_.reset();
  } else if (behind_hash_ && !behind_hash_->damage) {
    take(text.substr(1), line->ends_with('\n'), *behind_hash_);
  }
  return true;
}

std::optional<std::string> LogReader::read_line() {
  constexpr std::size_t kMaxLineBytes = 4096;
  // With room for CR, LF and the closing zero.
  std::array<char, kMaxLineBytes + 3> buffer;
  const bool read = gzgets(file_.get(), buffer.data(), buffer.size()) != nullptr;
  int error = Z_OK;
  gzerror(file_.get(), &error);
  // zlib notices a missing end while it still has whole lines to give.
  const std::string_view text = read ? buffer.data() : "";
  const bool whole = text.ends_with('\n');
  if (error != Z_OK && !whole) {
    throw InputError(place(line_ + 1) + ": " +
                     (error == Z_ERRNO       ? std::strerror(errno)
                      : error == Z_BUF_ERROR ? "the log is cut short: its gzip stream has no end"
                                             : "the gzip stream is damaged"));
  }
  if (!read) return std::nullopt;
  ++line_;
  if (trim(text).find('\r') != std::string_view::npos)
    throw InputError(place(line_) + ": the lines end in CR alone; save them with LF or CR LF");
  if (!whole && gzeof(file_.get()) == 0) {
    throw InputError(fmt::format("{}: this is not a short line of UTF-8 text, of up to {} bytes",
                                 place(line_), kMaxLineBytes));
  }
  return std::string(text);
}

void LogReader::take(std::string_view text, bool is_whole, Lines& into) const {
  try {
    std::optional<LoggedFlit> logged = parse_log_line(text.substr(0, text.find('#')));
    if (!logged) return;
    if (logged->is_short && into.has_leading_zeros)
      throw InputError("this flit lacks digits, though earlier ones keep their leading zeros");
    into.has_leading_zeros |= logged->has_leading_zero;
    logged->line = line_;
    into.flits.push_back(std::move(*logged));
  } catch (const InputError& wrong) {
    into.damage = fmt::format("{}: {}{}", place(line_),
                              is_whole ? "" : "the log may be cut short: ", wrong.what());
  }
}

std::string LogReader::place(std::int64_t line) const { return fmt::format("{}:{}", name_, line); }

}  // namespace ktsim
