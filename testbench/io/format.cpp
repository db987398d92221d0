// Refuses another format, and a newer version, by name.
#include "testbench/io/format.h"

#include <fmt/format.h>

#include "testbench/io/text.h"

namespace ktsim {

std::uint64_t check_format(const JsonValue& root, std::string_view format, std::uint64_t newest) {
  const std::string& given = root.at("format").as_string("'format'");
  if (!same_name(given, format))
    throw InputError(fmt::format("the format is {}, not '{}'", excerpt(given), format));
  const auto version = root.at("version").as_unsigned("'version'", INT32_MAX);
  if (version > newest) {
    throw InputError(fmt::format("{} version {} is newer than this ktsim, which reads version {}",
                                 format, version, newest));
  }
  if (version == 0) throw InputError(fmt::format("{} has no version {}", format, version));
  return version;
}

}  // namespace ktsim
