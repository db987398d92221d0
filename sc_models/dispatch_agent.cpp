// Gives the dispatch agent's timing the time, and announces its changes.
#include "sc_models/dispatch_agent.h"

#include <utility>

namespace ktsim {

DispatchAgent::DispatchAgent(const sc_core::sc_module_name& name, const Context& context,
                             StatusLines& status)
    : FlitModule(name, Clock(context, Domain::kAgent)),
      mesh(add_port("mesh", 0)),
      timing_(context, mesh),
      status_(status) {
  drive(timing_);
}

std::uint64_t DispatchAgent::read(Register offset) {
  const std::uint64_t value = timing_.read(offset, clock().now(), clock().after({}));
  schedule();
  return value;
}

void DispatchAgent::write(Register offset, std::uint64_t value, const sc_core::sc_time& delay) {
  timing_.write(offset, value, clock().after(delay));
  schedule();
}

void DispatchAgent::raise(Interrupt cause) {
  timing_.raise(cause, clock().now());
  schedule();
}

void DispatchAgent::renew() {
  timing_.reset();
  drive(timing_);
}

void DispatchAgent::after_advance() {
  if (std::exchange(status_.interrupt, state().interrupts()) != state().interrupts())
    clock().notify(status_.interrupt_changed, true);
  if (std::exchange(changes_announced_, timing_.changes()) != timing_.changes()) announce();
}

}  // namespace ktsim
