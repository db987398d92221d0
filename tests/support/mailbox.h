// The register writes with which a host reaches a unit's control indices.
#pragma once

#include <vector>

#include "isa/agent/l2_adapter.h"
#include "isa/agent/registers.h"
#include "testbench/input/capture.h"

namespace ktsim::test {

/// Sends one `CU_CTRL` from the dispatch agent.
inline std::vector<SetOp> control_ops(const MeshMap& map, NodeId unit, const Control& control) {
  std::vector<SetOp> ops;
  const auto set = [&ops](Register offset, std::uint64_t value) {
    ops.push_back({0, static_cast<std::uint16_t>(offset), value});
  };
  for (int part = 0; const std::uint64_t limb : encode(control).limbs)
    set(Register::kTxFlit + part++, limb);
  set(Register::kTxFlit + 4, Header{unit, map.agent(), FlitType::kControl, 0, true}.packed());
  set(Register::kTxKick, 1);
  return ops;
}

/// Gives the machine L2 adapters, and has the host turn all of them on first.
inline Capture with_l2_windows(Capture capture) {
  capture.machine.unit_l2 = true;
  for (const NodeId unit : capture.machine.map.units()) {
    const auto ops = control_ops(capture.machine.map, unit, {Control::kWrite, kL2Enable, 1});
    capture.ops.insert(capture.ops.begin(), ops.begin(), ops.end());
  }
  return capture;
}

/// Where the windows are at reset.
inline constexpr Address kClusterWindow{0xF000'0000};
inline constexpr Address kCoreWindow{0xF100'0000};

}  // namespace ktsim::test
