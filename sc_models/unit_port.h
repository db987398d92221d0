// A unit's port on the mesh.
#pragma once

#include "sc_models/core/unit_timing.h"
#include "sc_models/flit_module.h"

namespace ktsim {

/// The port and its unit hand over within a cycle, so one timing class serves both, and this
/// module's process drives it.
class UnitPort final : public FlitModule {
 public:
  FlitPort& mesh;

  UnitPort(const sc_core::sc_module_name& name, const Machine& machine)
      : FlitModule(name, machine), mesh(add_port("mesh", 0)) {}

  using FlitModule::drive;
};

/// What the top needs of a cluster or a vector core.
class Unit : public sc_core::sc_module {
 public:
  UnitPort port;

  [[nodiscard]] virtual std::optional<Blockage> blockage() const = 0;

 protected:
  Unit(const sc_core::sc_module_name& name, const Machine& machine)
      : sc_core::sc_module(name), port("port", machine) {}
};

}  // namespace ktsim
