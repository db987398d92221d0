// Tells Highway which targets to compile. Include it before any Highway header.
#pragma once

// Each further target costs seconds of compiling, and the kernels keep vectors in arrays, which
// scalable vectors do not allow.
#define KTSIM_SIMD_TARGETS (HWY_AVX3_DL | HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON)
#define HWY_DISABLED_TARGETS ~(KTSIM_SIMD_TARGETS | HWY_SCALAR | HWY_EMU128)
#define HWY_WANT_AVX3_DL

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

/// False while Highway compiles its fallback target, for which the plain forms stand in. An
/// `-inl.h` file is included even then, or its toggling guard would fall out of step.
#define KTSIM_REAL_SIMD (HWY_TARGET & KTSIM_SIMD_TARGETS)
