// JSON text that is safe within a page's script element too.
#pragma once

#include <string>
#include <string_view>

namespace ktsim::timeline {

/// Any bytes as a JSON string with no `<` in it. What is not UTF-8 becomes `?`.
std::string json_string(std::string_view text);
/// The same value with no `<` in it.
std::string without_markup(std::string_view json);

}  // namespace ktsim::timeline
