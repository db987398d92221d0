// Holds a flit each way, and keeps the clock.
#include "sc_models/pin_adapter.h"

#include <utility>

namespace ktsim {

PinAdapter::PinAdapter(const sc_core::sc_module_name& name, const Machine& machine, Step step)
    : FlitModule(name, Clock(machine)), mesh(add_port("mesh", 0)), step_(std::move(step)) {
  drive(*this);
  SC_METHOD(tick);
}

void PinAdapter::take(Cycle cycle) {
  inbound_from_ = kNever;
  mesh.take(cycle);
}

void PinAdapter::send(const Flit& flit, Cycle cycle) {
  outbound_ = flit;
  taken_at_ = mesh.send(flit, cycle);
}

Cycle PinAdapter::offer(std::size_t /*port*/, const Flit& flit, Cycle cycle) {
  inbound_ = flit;
  inbound_from_ = cycle;
  return kNever;
}

void PinAdapter::tick() {
  // The kernel's first call comes within cycle 0, which is too late to step it.
  if (next_ != Cycle{} && !step_(next_)) return;
  if (is_taken(next_)) outbound_.reset();
  next_ = next_ + 1;
  next_trigger(clock().until(next_) - sc_core::sc_get_time_resolution());
}

}  // namespace ktsim
