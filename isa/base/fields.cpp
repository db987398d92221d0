// Field values as text.
#include "isa/base/fields.h"

#include <fmt/format.h>

namespace ktsim::internal {

std::string number_text(std::uint64_t raw, Notation notation) {
  if (notation == Notation::kHex) return fmt::format("{:#x}", raw);
  return std::to_string(static_cast<std::int64_t>(raw));
}

}  // namespace ktsim::internal
