// What a run can be made to stop at.
#pragma once

#include <string_view>

namespace ktsim {

struct TrapKinds {
  bool nan = false;
  bool infinity = false;
  bool saturation = false;

  [[nodiscard]] bool any() const { return nan || infinity || saturation; }
  /// Takes `nan`, `inf`, `saturation` or `all`. Throws `InputError` for any other name.
  void add(std::string_view name);
};

}  // namespace ktsim
