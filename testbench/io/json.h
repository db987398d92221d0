// JSON that keeps every digit of a number, with accessors that say what is wrong.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ktsim {

inline constexpr std::size_t kMaxJsonDepth = 64;
/// Values held at once. Those handed to a `JsonStream` stop counting.
inline constexpr std::size_t kMaxJsonValues = std::size_t{1} << 20;

/// A library's own tree would round a flit, an integer of up to 288 bits, to a double. Accessors
/// throw `InputError` with the cause, to which the caller adds the place.
struct JsonValue {
  enum class Kind : std::uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string key;   ///< Its name, if it is a member of an object.
  std::string text;  ///< A string's contents; a number, a boolean or null as written.
  std::vector<JsonValue> children;
  /// In place of `text`, for a long integer within the element that a `JsonStream` is given.
  std::string_view borrowed{};

  [[nodiscard]] std::string_view written() const { return borrowed.empty() ? text : borrowed; }
  /// Throws unless the value is of this kind. Messages call the value `what`.
  void require(Kind wanted, std::string_view what) const;
  [[nodiscard]] const std::string& as_string(std::string_view what) const;
  [[nodiscard]] const std::vector<JsonValue>& as_array(std::string_view what) const;
  /// An integer from 0 to `max`.
  [[nodiscard]] std::uint64_t as_unsigned(std::string_view what, std::uint64_t max) const;

  /// An object's member, whatever its letter case, or null. A repeated key is refused.
  [[nodiscard]] const JsonValue* find(std::string_view name) const;
  /// The same for a member that must be there.
  [[nodiscard]] const JsonValue& at(std::string_view name) const;

  /// For a message: "an array", "the string 'x'".
  [[nodiscard]] std::string describe() const;
};

/// Takes each element of one array of the top object as it ends, and leaves that array empty, so
/// that a long file is never held whole.
struct JsonStream {
  std::string_view key{};
  std::string_view element_name{};  ///< A syntax error in element 3 begins "<name> 3: ".
  std::function<void(const JsonValue& element, std::size_t index)> take{};
  /// Members of the top object whose contents are checked, and not kept.
  std::vector<std::string_view> skipped{};
};

/// Throws `InputError`, naming the line and column of a syntax error.
JsonValue parse_json(std::string_view text, const JsonStream& stream = {});

/// In quotes, and fit for an HTML script. Bytes that are no UTF-8 become `?`.
std::string json_string(std::string_view text);
/// JSON that cannot end the HTML element that it stands in.
std::string without_markup(std::string json);

}  // namespace ktsim
