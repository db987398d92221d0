// Keeps the host's floating-point modes out of the model's arithmetic.
#pragma once

#ifdef __SSE2__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace ktsim {

/// While one lives, the thread rounds to nearest even, keeps subnormals and traps nothing, which
/// the SIMD paths rely on. A process may have changed that, as by loading a library that was built
/// with `-ffast-math`.
class StandardRounding {
 public:
  StandardRounding(const StandardRounding&) = delete;
  StandardRounding& operator=(const StandardRounding&) = delete;

#ifdef __SSE2__
  StandardRounding() {
    if (differs()) _mm_setcsr(kStandard);
  }
  ~StandardRounding() {
    if (differs()) _mm_setcsr(outer_);
  }

 private:
  static constexpr unsigned kStandard = 0x1F80;
  static constexpr unsigned kStickyFlags = 0x3F;

  [[nodiscard]] bool differs() const { return (outer_ & ~kStickyFlags) != kStandard; }

  unsigned outer_ = _mm_getcsr();
#else
  StandardRounding() {
    std::fegetenv(&outer_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~StandardRounding() { std::fesetenv(&outer_); }

 private:
  std::fenv_t outer_{};
#endif
};

}  // namespace ktsim
