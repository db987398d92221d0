// Runs a few lines of PTX.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "isa/base/error.h"
#include "isa/ptx/launch.h"

namespace ktsim::ptx::test {

/// A kernel around `body`, which starts on line 10. `%in` and `%out` hold the addresses of two
/// buffers, and `%t` the thread's number in the grid. `%r`, `%rd`, `%h`, `%f`, `%fd` and `%p` have
/// 64 registers each. `module` comes after the kernel.
struct Bench {
  static constexpr std::uint64_t kIn = 0x7000'0000'0000;
  static constexpr std::uint64_t kOut = 0x7100'0000'0000;
  static constexpr std::size_t kBytes = 1 << 16;

  explicit Bench(const std::string& body, std::uint32_t threads = kWarpSize,
                 std::uint32_t blocks = 1, const std::string& module = "")
      : kernel(load_kernel(R"(.version 8.0
        .target sm_89
        .address_size 64
        .entry bench(.param .u64 in, .param .u64 out) {
          .reg .b32 %r<64>, %t; .reg .b64 %rd<64>, %in, %out; .reg .b16 %h<64>;
          .reg .f32 %f<64>; .reg .f64 %fd<64>; .reg .pred %p<64>;
          ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
          mad.lo.u32 %t, %ctaid.x, %ntid.x, %tid.x;

)" + body + "\n}\n" + module,
                           "bench.ptx")),
        launch{
            {blocks, 1, 1},
            {threads, 1, 1},
            0,
            std::vector<std::byte>(16),
            {{0, kIn, std::vector<std::byte>(kBytes)}, {1, kOut, std::vector<std::byte>(kBytes)}},
            {},
            {}} {
    const std::array pointers{kIn, kOut};
    std::memcpy(launch.arguments.data(), pointers.data(), sizeof pointers);
  }

  template <class Value>
  void put(const std::vector<Value>& values) {
    std::memcpy(launch.allocations[0].bytes.data(), values.data(), values.size() * sizeof(Value));
  }
  Result run(const Options& options = {}) { return ptx::run(kernel, launch, options); }
  template <class Value = std::uint32_t>
  [[nodiscard]] std::vector<Value> out(std::size_t count) const {
    std::vector<Value> values(count);
    std::memcpy(values.data(), launch.allocations[1].bytes.data(), count * sizeof(Value));
    return values;
  }

  Kernel kernel;
  Launch launch;
};

/// Lines that store `%r0` as the thread's word of `%out`.
inline const std::string kStoreR0 =
    "\nmad.wide.u32 %rd63, %t, 4, %out; st.global.u32 [%rd63], %r0;\n";

inline std::string refusal(const std::string& body, const std::string& module = "") {
  try {
    Bench(body, 1, 1, module).run();
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

inline std::vector<std::uint32_t> r0_after(const std::string& body, std::uint32_t threads,
                                           const std::string& module = "") {
  Bench bench(body + kStoreR0, threads, 1, module);
  const Result result = bench.run();
  EXPECT_TRUE(result.findings.empty()) << result.findings.front().message;
  return bench.out(threads);
}

inline Finding only_finding(const std::string& body, std::uint32_t threads = kWarpSize,
                            const Options& options = {}) {
  const Result result = Bench(body, threads).run(options);
  EXPECT_EQ(result.findings.size(), 1);
  return result.findings.at(0);
}

}  // namespace ktsim::ptx::test
