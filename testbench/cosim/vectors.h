// The flits at one unit's port in a timed run, as `$readmemh` files. See docs/readmemh.md.
#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "testbench/cosim/streams.h"
#include "testbench/run.h"

namespace ktsim {

/// A number of flits for each stream.
using StreamCounts = std::array<std::size_t, kStreams>;

struct PortVectors {
  struct Stimulus {
    Flit flit;
    StreamCounts waits{};  ///< What the unit must have sent before it gets this flit.
    std::string note;
  };
  struct Response {
    Expected expected;
    std::string note;
  };

  std::vector<Stimulus> stimulus;
  std::array<std::vector<Response>, kStreams> streams;
  Report report;  ///< Of the run.

  [[nodiscard]] StreamCounts counts() const;
};

/// The capture's map must have a unit at `node`. `options.timing` and `observe` are not used.
PortVectors record_vectors(const Capture& capture, NodeId node, RunOptions options = {});

/// The stimulus, the expected flits and the counts.
std::vector<std::filesystem::path> vector_files(const std::filesystem::path& directory);
/// Makes the directory if need be. Throws `InputError` if it cannot write there.
void write_vectors(const PortVectors& vectors, const std::filesystem::path& directory);

}  // namespace ktsim
