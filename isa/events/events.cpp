// The names that observers share.
#include "isa/events/events.h"

#include <array>

namespace ktsim {

std::string_view to_string(Activity activity) {
  static constexpr std::array<std::string_view, 6> kNames{"idle", "busy", "memory",
                                                          "link", "bank", "dependency"};
  return kNames[static_cast<std::size_t>(activity)];
}

}  // namespace ktsim
