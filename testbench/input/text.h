// Names as people type them, and the wording that input errors share.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "isa/base/error.h"

namespace ktsim {

/// Ignores letter case, and takes `-` and `_` as one.
bool same_name(std::string_view a, std::string_view b);

/// The one of `names` that takes the fewest edits to reach. `names` is not empty.
std::string nearest_name(std::string_view name, std::span<const std::string> names);

std::string_view trim(std::string_view text);

/// A user's text for a message: in quotes, cut short, and without control characters.
std::string excerpt(std::string_view text);

/// Calls `read`, and puts `place` before the message of any `InputError` that it throws.
template <typename Read>
auto within(std::string_view place, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(std::string(place) + ": " + error.what());
  }
}

/// The same for a numbered place, such as `op 3`.
template <typename Read>
auto within(std::string_view place, std::size_t index, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(std::string(place) + " " + std::to_string(index) + ": " + error.what());
  }
}

}  // namespace ktsim
