// Tells Highway which targets to compile. Include it before any Highway header.
#pragma once

// Only Highway's headers are used. Its shared library calibrates a timer as it loads, which would
// add milliseconds to every run, so nothing may refer to it: neither its dispatch nor its asserts.
#define HWY_IS_DEBUG_BUILD 0

// The kernels keep vectors in arrays, which scalable vectors do not allow.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#ifdef __x86_64__
#define HWY_WANT_AVX3_DL
#define HWY_COMPILE_ALL_ATTAINABLE
#else
#define HWY_COMPILE_ONLY_STATIC
#endif

// Highway 1.0.3 enables AVX-VNNI where it means AVX-512 VNNI. Ice Lake and Zen 4 have only the
// latter, and a compiler may fuse a multiply and an add into the former, so no target allows it.
#if defined(__x86_64__) && !defined(__AVXVNNI__)
#include <hwy/base.h>
#undef HWY_PUSH_ATTRIBUTES
#ifdef __clang__
#define HWY_PUSH_ATTRIBUTES(features) \
  HWY_PRAGMA(                         \
      clang attribute push(__attribute__((target(features ",no-avxvnni"))), apply_to = function))
#else
#define HWY_PUSH_ATTRIBUTES(features) \
  HWY_PRAGMA(GCC push_options) HWY_PRAGMA(GCC target features ",no-avxvnni")
#endif
#endif

/// False while Highway compiles its fallback target, for which the plain forms stand in.
#define KTSIM_REAL_SIMD (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

/// Each target's copy of a function, in the order of `SimdTarget`. One not compiled is null.
#define KTSIM_TARGET_COPIES(function)                                                   \
  {                                                                                     \
    HWY_CHOOSE_AVX3_DL(function), HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), \
        HWY_CHOOSE_SSE4(function), HWY_CHOOSE_NEON(function)                            \
  }
