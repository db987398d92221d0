// The recordings of the RTL that the tests replay, and what each expects.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "isa/base/cycle.h"
#include "isa/flit/address.h"
#include "testbench/input/capture.h"

namespace ktsim::test {

/// A recording's `expect.json`.
struct Expectation {
  struct Fault {
    NodeId node;
    std::uint32_t code = 0;
    friend auto operator<=>(const Fault&, const Fault&) = default;
  };
  struct Round {
    Cycles cycles = 0;  ///< They mean nothing in a round that hangs.
    std::vector<Fault> faults;
  };

  std::string outcome;
  std::vector<Round> rounds;
  std::string reference_outcome;
  std::int64_t reference_saturated = 0;
  std::vector<std::string> hazards;
  bool harmless = false;  ///< The timing saves the result from the hazards.
  bool timing_dependent = false;
};

struct Recording {
  std::string name;  ///< Unique, and fit to name a test.
  std::filesystem::path directory;

  [[nodiscard]] std::filesystem::path expected(const char* file) const {
    return directory / "expect" / file;
  }
  [[nodiscard]] Expectation expectation() const;
  /// A line has only the flit's header where the log is long.
  [[nodiscard]] std::vector<std::string> flit_log(const std::string& log = "ports.log.gz") const;
};

std::ostream& operator<<(std::ostream& stream, const Recording& recording);

/// A path under `examples/`.
std::filesystem::path example(const std::string& name);

/// One of `examples/recordings`.
inline Capture recording(const std::string& name) {
  return load_capture(example("recordings") / name);
}

/// Those in `examples/recordings`, and every one under `$KTSIM_CORPUS` if that is set.
std::vector<Recording> recordings();
/// The same for `examples/card` and `$KTSIM_CARD_CASES`.
std::vector<Recording> card_recordings();

}  // namespace ktsim::test
