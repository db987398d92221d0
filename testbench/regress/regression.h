// Many programs on a design in lockstep, side by side.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "testbench/gen/coverage.h"
#include "testbench/gen/options.h"
#include "testbench/io/processes.h"

namespace ktsim {

struct Case {
  enum class Status : std::uint8_t {
    kPassed,
    kFailed,
    kIdle,     ///< No flit was compared.
    kRefused,  ///< It could not be run.
  };

  std::string name;
  std::optional<gen::Options> generated;  ///< Or else it is the capture at `path`.
  std::filesystem::path path;
  std::uint32_t back_pressure = 0;

  Status status = Status::kIdle;
  std::string message{};
  std::string kind{};  ///< Of its failure.
  std::int64_t flits = 0;
  std::int64_t writes = 0;
  Cycles silent_cycles = 0;
  double seconds = 0;
  /// If it was shrunk: where to, how small, and its message there. Or else why not.
  std::filesystem::path shrunk{};
  std::string shrunk_size{};
  std::string shrunk_message{};
};

struct RegressionOptions {
  std::vector<std::filesystem::path> captures;
  std::function<Capture(const std::filesystem::path&)> load;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> seeds;  ///< The first and the last.
  gen::Options generator;
  bool steers = true;

  RunOptions run;
  /// They must be in lockstep.
  std::function<std::vector<Seat>(std::uint32_t back_pressure)> seats;
  std::optional<std::uint32_t> back_pressure;  ///< Without it each case has its own.

  std::size_t most_shrunk = 3;
  std::filesystem::path directory;
  PoolOptions pool;
};

struct Regression {
  std::vector<Case> cases;
  Coverage coverage;  ///< Of the seated units.

  [[nodiscard]] std::int64_t count(Case::Status status) const;
};

/// The result does not depend on the number of jobs. Failures of different kinds are shrunk first.
Regression regress(const RegressionOptions& options);

/// `details` gives the text of a case that has not passed.
std::string junit_text(const Regression& regression, const std::string& suite,
                       const std::function<std::string(const Case&)>& details);

}  // namespace ktsim
