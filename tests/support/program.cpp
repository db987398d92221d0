// Gathers the bytes that a run reads.
#include "tests/support/program.h"

#include <cstring>

namespace ktsim::test {

std::vector<std::uint16_t> Replay::fp16() const {
  std::vector<std::uint16_t> values(bytes.size() / sizeof(Fp16));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(Fp16));
  return values;
}

Replay run(const Capture& capture, RunOptions options) {
  Replay replay;
  options.output = [&](std::span<const std::byte> piece) {
    replay.bytes.insert(replay.bytes.end(), piece.begin(), piece.end());
  };
  replay.report = run_capture(capture, options);
  return replay;
}

}  // namespace ktsim::test
