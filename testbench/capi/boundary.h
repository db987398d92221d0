// What every C function does at the library's edge: no exception gets past it.
#pragma once

#include <exception>
#include <optional>
#include <string>

#include "isa/base/error.h"
#include "isa/machine/context.h"
#include "isa/numerics/formats.h"
#include "isa/numerics/standard_rounding.h"
#include "testbench/capi/ktsim.h"
#include "testbench/hazards/finding.h"

namespace ktsim::capi {

/// Keeps the text for `ktsim_message`, and returns the status.
int fail(int status, const char* message) noexcept;

/// `call` returns nothing, or a mismatch's message if there is one.
template <class Call>
int guarded(const Call& call) noexcept {
  const StandardRounding rounding;
  try {
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
    } else if (const std::optional<std::string> mismatch = call()) {
      return fail(KTSIM_MISMATCH, mismatch->c_str());
    }
    return KTSIM_OK;
  } catch (const InputError& error) {
    return fail(KTSIM_BAD_INPUT, error.what());
  } catch (const std::exception& error) {
    return fail(KTSIM_BUG, error.what());
  } catch (...) {
    return fail(KTSIM_BUG, "an exception of an unknown type");
  }
}

template <class Value>
Value* not_null(Value* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(std::string("the argument `") + name + "` is null");
  return pointer;
}

/// Bits above the format's are ignored, as a port would drop them.
inline E8M15 e8m15(std::uint32_t bits) { return {bits & 0xFF'FFFF}; }

struct Setup {
  Machine machine;
  std::int64_t step_limit = kDefaultStepLimit;
  HazardOptions hazards{};
};

Setup setup_from(const char* machine, const char* settings);

}  // namespace ktsim::capi
