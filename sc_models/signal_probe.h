// Keeps the accelerator's signals in variables, for SystemC's own trace files.
#pragma once

#include <systemc>
#include <vector>

#include "sc_models/clock.h"
#include "sc_models/signals/mesh_signals.h"
#include "sc_models/signals/unit_signals.h"

namespace ktsim {

/// The models run ahead of the kernel, so a process applies each change when its cycle comes.
class SignalProbe final : public sc_core::sc_module {
 public:
  SignalProbe(const sc_core::sc_module_name& name, const Context& context,
              const SignalFilter& filter);

  /// Every signal that is a number of at most 64 bits: a trace file can hold no text.
  void add_to(sc_core::sc_trace_file* file, const std::string& prefix) const;

 private:
  SC_HAS_PROCESS(SignalProbe);

  void update();

  Clock clock_;
  SignalSchedule schedule_;
  MeshSignals mesh_;
  UnitSignals units_;
  std::vector<sc_dt::uint64> values_;
  sc_core::sc_event due_;
};

}  // namespace ktsim
