// Builds a `JsonValue` from RapidJSON's SAX events, keeping each number as text.
#include "testbench/io/json.h"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <limits>
#include <utility>

#include "isa/base/error.h"
#include "testbench/io/rapid_buffer.h"
#include "testbench/io/text.h"
#include "testbench/io/wide_integer.h"

namespace ktsim {
namespace {

using Kind = JsonValue::Kind;

constexpr std::size_t kExactDigits = std::numeric_limits<double>::digits10;

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 6> kNames{"null",     "true or false", "a number",
                                                   "a string", "an array",      "an object"};
  return kNames[static_cast<std::size_t>(kind)];
}

/// The reader works a double out of each number, though it is told to keep the text. Flits are most
/// of a capture, so this shows it only the last digit of a long integer.
struct Input : rapidjson::MemoryStream {
  using MemoryStream::MemoryStream;

  std::string_view skipped;
};

/// The reader calls it before each value.
inline void SkipWhitespace(Input& input) {  // NOLINT(readability-identifier-naming)
  constexpr std::size_t kLongestShown = 32;
  input.src_ = rapidjson::SkipWhitespace(input.src_, input.end_);
  if (input.Peek() < '1' || input.Peek() > '9') return;
  const std::size_t digits = leading_digits({input.src_, input.end_});
  if (digits <= kLongestShown) return;
  input.skipped = {std::exchange(input.src_, input.src_ + digits - 1), digits - 1};
}

class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  TreeBuilder(std::string_view text, const JsonStream& stream)
      : input_(text.data(), text.size()), stream_(stream) {}

  JsonValue parse() {
    const std::string_view text(input_.begin_, input_.size_);
    constexpr unsigned kFlags =
        rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseValidateEncodingFlag;
    rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, RapidAllocator> reader;
    const rapidjson::ParseResult result = reader.Parse<kFlags>(input_, *this);
    if (!result.IsError()) return std::move(root_);
    const std::string_view read = text.substr(0, result.Offset() - input_.skipped.size());
    std::string cause = rapidjson::GetParseError_En(result.Code());
    cause = static_cast<char>(std::tolower(cause.front())) + cause.substr(1, cause.size() - 2);
    constexpr std::string_view kBreaks = " \t\r\n,:[]{}";
    const std::string_view rest = text.substr(read.find_last_of(kBreaks) + 1);
    const std::string_view word = rest.substr(0, rest.find_first_of(kBreaks));
    if (read.size() == text.size()) {
      cause = "unexpected end of input";
    } else if (result.Code() == rapidjson::kParseErrorValueInvalid && !word.empty()) {
      cause = "invalid literal " + excerpt(word);
    }
    fail(fmt::format("not valid JSON at line {}, column {}: {}", std::ranges::count(read, '\n') + 1,
                     read.size() - (read.rfind('\n') + 1) + 1, cause));
  }

  bool Null() { return leaf(Kind::kNull, "null"); }
  bool Bool(bool value) { return leaf(Kind::kBoolean, value ? "true" : "false"); }
  bool RawNumber(const char* text, std::size_t size, bool /*copy*/) {
    const std::string_view skipped = std::exchange(input_.skipped, {});
    const std::string_view digits(skipped.empty() ? text : skipped.data(), skipped.size() + size);
    if (skipped.empty() || !in_streamed_array_) return leaf(Kind::kNumber, std::string(digits));
    count_value();
    JsonValue& value = open_.back().children.emplace_back();
    value.kind = Kind::kNumber;
    value.borrowed = digits;
    return true;
  }
  bool String(const char* text, std::size_t size, bool /*copy*/) {
    return leaf(Kind::kString, {text, size});
  }
  bool Key(const char* text, std::size_t size, bool /*copy*/) {
    key_.assign(text, size);
    return true;
  }
  bool StartArray() { return open(Kind::kArray); }
  bool StartObject() { return open(Kind::kObject); }
  bool EndArray(std::size_t /*size*/) { return close(); }
  bool EndObject(std::size_t /*size*/) { return close(); }

 private:
  [[nodiscard]] bool streaming() const {
    return stream_.take && open_.size() >= 2 && open_[1].kind == Kind::kArray &&
           same_name(open_[1].key, stream_.key);
  }

  [[noreturn]] void fail(const std::string& cause) const {
    if (!streaming()) throw InputError(cause);
    throw InputError(fmt::format("{} {}: {}", stream_.element_name, streamed_, cause));
  }

  void count_value() {
    if (open_.size() == 2) held_outside_element_ = held_;
    if (++held_ > kMaxJsonValues) fail(fmt::format("more than {} JSON values", kMaxJsonValues));
  }

  JsonValue make(Kind kind, std::string&& text) {
    count_value();
    return {kind, std::exchange(key_, {}), std::move(text), {}};
  }

  bool leaf(Kind kind, std::string&& text) { return add(make(kind, std::move(text))); }

  bool open(Kind kind) {
    if (open_.size() == kMaxJsonDepth) {
      fail(fmt::format("JSON nested more than {} deep", kMaxJsonDepth));
    }
    open_.push_back(make(kind, {}));
    // Most are a step, an op or a round's flits.
    constexpr std::size_t kFewChildren = 5;
    constexpr std::size_t kManyChildren = 128;
    in_streamed_array_ = kind == Kind::kArray && open_.size() > 2 && streaming();
    open_.back().children.reserve(in_streamed_array_ && !open_.back().key.empty() ? kManyChildren
                                                                                  : kFewChildren);
    return true;
  }

  bool close() {
    JsonValue value = std::move(open_.back());
    open_.pop_back();
    in_streamed_array_ = false;
    return add(std::move(value));
  }

  bool add(JsonValue&& value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.size() == 2 && streaming()) {
      stream_.take(value, streamed_++);
      held_ = held_outside_element_;
    } else if (open_.size() >= 2 && std::ranges::count(stream_.skipped, open_[1].key) != 0) {
      --held_;
    } else {
      open_.back().children.push_back(std::move(value));
    }
    return true;
  }

  Input input_;
  const JsonStream& stream_;
  JsonValue root_;
  std::vector<JsonValue> open_;  // Arrays and objects that have yet to end, outermost first.
  std::string key_;
  bool in_streamed_array_ = false;  // One within an element, which has held only leaves so far.
  std::size_t streamed_ = 0;
  std::size_t held_ = 0;
  std::size_t held_outside_element_ = 0;
};

}  // namespace

void JsonValue::require(Kind wanted, std::string_view what) const {
  if (kind == wanted) return;
  throw InputError(fmt::format("{} must be {}, not {}", what, name_of(wanted), describe()));
}

const std::string& JsonValue::as_string(std::string_view what) const {
  require(Kind::kString, what);
  return text;
}

const std::vector<JsonValue>& JsonValue::as_array(std::string_view what) const {
  require(Kind::kArray, what);
  return children;
}

std::uint64_t JsonValue::as_unsigned(std::string_view what, std::uint64_t max) const {
  // JSON has no hex, in which addresses are written, and some tools round a number of 64 bits.
  std::string_view digits = text;
  // Python prints a whole float like this. Up to this length it has not been rounded.
  if (kind == Kind::kNumber && digits.ends_with(".0") && digits.size() <= kExactDigits + 2)
    digits.remove_suffix(2);
  const bool is_hex = kind == Kind::kString && take_hex_prefix(digits);
  const auto value = to_number<std::uint64_t>(digits, is_hex ? 16 : 10);
  if ((kind == Kind::kNumber || is_hex) && value && *value <= max) return *value;
  throw InputError(
      fmt::format("{} must be an integer from 0 to {}, not {}", what, max, describe()));
}

const JsonValue* JsonValue::find(std::string_view name) const {
  const JsonValue* found = nullptr;
  for (const JsonValue& member : children) {
    if (!same_name(member.key, name)) continue;
    if (found != nullptr) throw InputError(fmt::format("the key '{}' is given twice", name));
    found = &member;
  }
  return found;
}

const JsonValue& JsonValue::at(std::string_view name) const {
  if (const JsonValue* member = find(name)) return *member;
  throw InputError(fmt::format("the key '{}' is missing", name));
}

std::string JsonValue::describe() const {
  switch (kind) {
    case Kind::kString: return "the string " + excerpt(text);
    case Kind::kArray:
    case Kind::kObject: return std::string(name_of(kind));
    default: return excerpt(written());
  }
}

JsonValue parse_json(std::string_view text, const JsonStream& stream) {
  // The parser would take a NUL as the end, and never see what follows it.
  if (const auto at = text.find('\0'); at != std::string_view::npos) {
    throw InputError(fmt::format("not valid JSON: byte {} is a NUL, so this is no UTF-8 text", at));
  }
  if (trim(text).empty()) throw InputError("not valid JSON: it is empty");
  return TreeBuilder(text, stream).parse();
}

std::string json_string(std::string_view text) {
  const std::string valid = valid_utf8(text);
  RapidBuffer json;
  rapidjson::Writer<RapidBuffer>(json).String(valid.data(),
                                              static_cast<rapidjson::SizeType>(valid.size()));
  return without_markup({json.GetString(), json.GetSize()});
}

std::string without_markup(std::string json) {
  // JSON has this character only within strings, where the escape means the same.
  boost::algorithm::replace_all(json, "<", "\\u003c");
  return json;
}

}  // namespace ktsim
