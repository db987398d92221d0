// The host: it stages, kicks and polls as the KohakuTPU driver does.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "testbench/host/device.h"
#include "testbench/input/capture.h"

namespace ktsim {

/// A step that can never finish, and what the machine waits for.
struct Hang {
  std::size_t round = 0;
  Step step;
  int signals_seen = 0;  ///< For an await: from the node in this round.
  int signals_wanted = 0;
  std::vector<Blockage> blockages;
};

/// Gets the bytes of all reads in order, a piece at a time.
using OutputSink = std::function<void(std::span<const std::byte>)>;

/// Performs a capture's operations in order, up to the first round that hangs.
std::optional<Hang> replay(const Capture& capture, Device& device, const Context& context,
                           const OutputSink& output);

}  // namespace ktsim
