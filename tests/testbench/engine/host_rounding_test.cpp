// A process that has changed its floating-point modes gets the same bits.
#include <gtest/gtest.h>

#include <cfenv>

#include "tests/support/program.h"
#include "tests/support/random_program.h"
#include "tests/support/same_bytes.h"

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace ktsim::test {
namespace {

TEST(HostRounding, ChangesNoBitAndIsLeftAsItWas) {
  const Capture capture = random_program(3);
  for (const Timing timing : kBothModes) {
    const Bytes usual = run(capture, {.timing = timing}).bytes;
    for (const int mode : {FE_UPWARD, FE_TOWARDZERO}) {
      std::fenv_t before;
      std::fegetenv(&before);
      std::fesetround(mode);
#ifdef __SSE2__
      constexpr unsigned kFlushSubnormals = 0x8040;
      _mm_setcsr(_mm_getcsr() | kFlushSubnormals);
      const unsigned modes = _mm_getcsr() >> 6;
#endif
      const Bytes bytes = run(capture, {.timing = timing}).bytes;
#ifdef __SSE2__
      EXPECT_EQ(_mm_getcsr() >> 6, modes);
#endif
      std::fesetenv(&before);
      EXPECT_TRUE(same_bytes(bytes, usual));
    }
  }
}

}  // namespace
}  // namespace ktsim::test
