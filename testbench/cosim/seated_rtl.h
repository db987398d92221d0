// RTL at a node of the mesh: what its simulator must offer, and how it is seated.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "sc_models/seat.h"
#include "testbench/cosim/pins.h"

namespace ktsim {

/// The design has called `$finish`, `$stop` or `$fatal`, or its simulator has given up.
class RtlStopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A design with the unit port, just out of reset. Either call may throw `RtlStopped`.
class RtlDesign {
 public:
  virtual ~RtlDesign() = default;

  /// Drives `in.flit`, `in.valid` and `out.busy`, lets the logic settle, and reads the other three.
  virtual void settle(PortPins& pins) = 0;
  /// The rising edge that ends the cycle.
  virtual void clock() = 0;

  /// Appends the writes that this edge will make, if the design has a retirement interface.
  virtual void retired(std::vector<RetiredWrite>& /*writes*/) {}
  /// For waveforms: the lines of a value change dump since the last call. The first call gives the
  /// declarations.
  virtual std::string dump() { return {}; }
};

using Plusargs = std::vector<std::string>;

/// A design that is built for one node.
struct RtlNode {
  NodeId node;
  std::function<std::unique_ptr<RtlDesign>(const Machine&, const Plusargs&)> make;
  std::string token{};  ///< Its word in a map, if that is one's own.
};

/// A shared library of designs is loaded only if it was built with the same number.
inline constexpr std::size_t kRtlLibraryVersion = 1 << 16 | sizeof(Machine);

struct RtlOptions {
  /// A model of the unit gets the same flits, and the first one that differs ends the run.
  bool lockstep = false;
  /// If not zero, `noc_out_busy` is also raised at random, the same way for the same seed.
  std::uint32_t back_pressure_seed = 0;
  Plusargs plusargs{};
};

/// The adapters add no cycle, so RTL with the model's timing gives the model's counts.
Seat seat_rtl(const RtlNode& rtl, const RtlOptions& options);

}  // namespace ktsim
