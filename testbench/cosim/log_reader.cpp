// Parses `cycle x,y in|out hex`.
#include "testbench/cosim/log_reader.h"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "isa/base/lines.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::size_t kHeaderDigits = 8;
constexpr std::size_t kLimbDigits = 16;
constexpr std::size_t kFlitDigits = kHeaderDigits + 4 * kLimbDigits;
constexpr std::uint64_t kMaxCycle = std::uint64_t{1} << 50;
constexpr std::uint64_t kMaxCoordinate = 15;
constexpr std::size_t kMaxLineBytes = 4096;

std::string_view take_word(std::string_view& rest) {
  rest = trim(rest);
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
  rest.remove_prefix(word.size());
  return word;
}

std::uint64_t decimal(std::string_view text, std::uint64_t most, std::string_view what) {
  const auto value = to_number<std::uint64_t>(text);
  if (!value || *value > most)
    throw InputError(fmt::format("{} is no {} from 0 to {}", excerpt(text), what, most));
  return *value;
}

std::uint64_t hex(std::string_view digits) {
  if (const auto value = to_number<std::uint64_t>(digits, 16)) return *value;
  const bool unknown = digits.find_first_of("xXzZ") != std::string_view::npos;
  throw InputError(excerpt(digits) + (unknown ? " has bits that are X or Z" : " is not hex"));
}

LoggedFlit parse(std::string_view rest) {
  const std::string_view cycle = take_word(rest);
  const std::string_view node = take_word(rest);
  const std::string_view way = take_word(rest);
  std::string_view digits = take_word(rest);
  if (same_name(digits.substr(0, 2), "0x") && (digits.size() - 2) % kHeaderDigits == 0)
    digits.remove_prefix(2);
  const bool out = same_name(way, "out");
  const std::size_t comma = node.find(',');
  if (comma == std::string_view::npos || (!out && !same_name(way, "in")) || !trim(rest).empty())
    throw InputError("a line of a flit log is `CYCLE X,Y in|out HEX`");
  if (digits.size() != kHeaderDigits && digits.size() != kFlitDigits) {
    throw InputError(fmt::format("a flit has {} hex digits and a header {}, but this has {}",
                                 kFlitDigits, kHeaderDigits, digits.size()));
  }
  const auto coordinate = [](std::string_view text) {
    return static_cast<std::uint8_t>(decimal(text, kMaxCoordinate, "coordinate"));
  };
  LoggedFlit logged;
  logged.cycle = static_cast<std::int64_t>(decimal(cycle, kMaxCycle, "cycle"));
  logged.node = {coordinate(node.substr(0, comma)), coordinate(node.substr(comma + 1))};
  logged.out = out;
  logged.has_payload = digits.size() == kFlitDigits;
  logged.flit.header = Header::unpack(hex(digits.substr(0, kHeaderDigits)));
  for (std::size_t at = digits.size(); std::uint64_t & limb : logged.flit.payload.limbs) {
    if (logged.has_payload) limb = hex(digits.substr(at -= kLimbDigits, kLimbDigits));
  }
  return logged;
}

}  // namespace

LogReader::LogReader(const std::filesystem::path& path)
    : name_(path.string()), file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) throw InputError(fmt::format("{}: cannot read it: {}", name_, std::strerror(errno)));
}

std::optional<LoggedFlit> LogReader::next() {
  // With room for CR, LF and the closing zero.
  std::array<char, kMaxLineBytes + 3> buffer;
  while (true) {
    const bool read = gzgets(file_.get(), buffer.data(), buffer.size()) != nullptr;
    int error = Z_OK;
    gzerror(file_.get(), &error);
    // zlib notices a missing end while it still has whole lines to give.
    std::string_view text = read ? buffer.data() : "";
    const bool whole = text.ends_with('\n');
    if (error != Z_OK && !whole) {
      throw InputError(place(line_ + 1) + ": " +
                       (error == Z_ERRNO       ? std::strerror(errno)
                        : error == Z_BUF_ERROR ? "the log is cut short: its gzip stream has no end"
                                               : "the gzip stream is damaged"));
    }
    if (!read) return std::nullopt;
    ++line_;
    // Logs that were joined have a mark on any line.
    text = trim(without_utf8_mark(text));
    if (text.find('\r') != std::string_view::npos)
      throw InputError(place(line_) + ": the lines end in CR alone; save them with LF or CR LF");
    if (!whole && gzeof(file_.get()) == 0) {
      throw InputError(fmt::format("{}: this is not a short line of UTF-8 text, of up to {} bytes",
                                   place(line_), kMaxLineBytes));
    }
    text = text.substr(0, text.find('#'));
    if (text.empty()) continue;
    try {
      LoggedFlit logged = parse(text);
      logged.line = line_;
      return logged;
    } catch (const InputError& wrong) {
      throw InputError(fmt::format("{}: {}{}", place(line_),
                                   whole ? "" : "the log may be cut short: ", wrong.what()));
    }
  }
}

std::string LogReader::place(std::int64_t line) const { return fmt::format("{}:{}", name_, line); }

}  // namespace ktsim
