// Asks the processor which targets it can run.
#include "isa/numerics/simd/targets.h"

#include "isa/numerics/simd/highway_config.h"

#include <hwy/detect_targets.h>

namespace ktsim::numerics {

std::string_view target_name(SimdTarget target) {
  switch (target) {
    case SimdTarget::kAvx512Vnni: return "avx512_vnni";
    case SimdTarget::kAvx512: return "avx512";
    case SimdTarget::kAvx2: return "avx2";
    case SimdTarget::kSse4: return "sse4";
    case SimdTarget::kNeon: return "neon";
  }
  return "unknown";
}

std::vector<SimdTarget> supported_targets() {
  std::vector<SimdTarget> targets;
#ifdef __x86_64__
  // These are the features that Highway's releases enable for each target, less F16C and VAES:
  // Clang 14 cannot ask for those, and every processor with the rest has them.
  __builtin_cpu_init();
  const bool sse4 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("aes") &&
                    __builtin_cpu_supports("pclmul");
  const bool avx2 = sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd");
  const bool vnni = avx512 && __builtin_cpu_supports("avx512vnni") &&
                    __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                    __builtin_cpu_supports("avx512bitalg") &&
                    __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("gfni") &&
                    __builtin_cpu_supports("vpclmulqdq");
  if (vnni) targets.push_back(SimdTarget::kAvx512Vnni);
  if (avx512) targets.push_back(SimdTarget::kAvx512);
  if (avx2) targets.push_back(SimdTarget::kAvx2);
  if (sse4) targets.push_back(SimdTarget::kSse4);
#elif HWY_TARGETS & HWY_NEON
  targets.push_back(SimdTarget::kNeon);
#endif
  return targets;
}

std::optional<SimdTarget> best_target() {
  const auto targets = supported_targets();
  if (targets.empty()) return std::nullopt;
  return targets.front();
}

}  // namespace ktsim::numerics
