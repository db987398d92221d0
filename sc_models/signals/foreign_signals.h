// The signals that foreign units bring themselves.
#pragma once

#include <map>
#include <vector>

#include "isa/events/filter.h"
#include "isa/machine/context.h"
#include "sc_models/signals/schedule.h"

namespace ktsim {

/// They go into a module `rtl` within their unit's.
class ForeignSignals {
 public:
  ForeignSignals(const Context& context, const SignalFilter& filter, SignalSchedule& schedule);
  ForeignSignals(const ForeignSignals&) = delete;
  ForeignSignals& operator=(const ForeignSignals&) = delete;

  void on(const SignalDeclared& event);
  void on(const SignalChanged& event);

 private:
  const MeshMap& map_;
  const SignalFilter& filter_;
  SignalSchedule& schedule_;
  std::map<NodeId, std::vector<SignalId>> signals_;
};

}  // namespace ktsim
