// A file that follows the stream of observations.
#pragma once

#include <filesystem>
#include <memory>

#include "isa/machine/context.h"
#include "testbench/host/device.h"

namespace ktsim {

/// The file appears when `finish` is called, and not otherwise.
class Trace {
 public:
  virtual ~Trace() = default;
  virtual void finish() = 0;
};

/// The extension picks the format. Throws `InputError` for one that is unknown, or that needs
/// cycles which the mode does not have.
std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, Context& context,
                                  Timing timing);

}  // namespace ktsim
