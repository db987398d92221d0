// Puts the control socket, the interrupt and the reset around a body of either timing.
#include "sc_models/accelerator.h"

#include <fmt/format.h>

#include "isa/agent/interlink.h"
#include "isa/base/error.h"
#include "sc_models/accelerator_body.h"
#include "sc_models/escaped_exception.h"
#include "sc_models/signal_probe.h"

namespace ktsim {

AcceleratorBase::AcceleratorBase(const sc_core::sc_module_name& name, const Context& context,
                                 Timing timing, const std::vector<Seat>& seats,
                                 const MakeBank& make_bank)
    : sc_core::sc_module(name),
      context_(context),
      timing_(timing),
      body_(timing == Timing::kFast ? make_loose_body(context, status_)
                                    : make_timed_body(*this, context, status_, seats, make_bank)),
      control_(std::make_unique<ControlSocket>("registers", *body_)) {
  SC_METHOD(drive_interrupt);
  sensitive << status_.interrupt_changed;
  SC_METHOD(follow_reset);
  sensitive << reset;
}

AcceleratorBase::~AcceleratorBase() = default;

void AcceleratorBase::bind_control(ForwardExport& forward, BackwardPort& backward) {
  forward.bind(control_->socket.get_base_export());
  control_->socket.get_base_port().bind(backward);
}

void AcceleratorBase::bind_dram(tlm::tlm_command command, ForwardPort& forward,
                                BackwardExport& backward) {
  auto& inner = command == tlm::TLM_READ_COMMAND ? body_->dram_reads() : body_->dram_writes();
  inner.get_base_port().bind(forward);
  backward.bind(inner.get_base_export());
}

void AcceleratorBase::drive_interrupt() {
  if (interrupt.size() != 0) interrupt->write(status_.interrupt);
}

void AcceleratorBase::follow_reset() {
  if (reset.size() == 0) return;
  keeping_exception([this] { body_->set_reset(reset->read()); });
  if (!reset->read()) return;
  control_->reset();
  status_.set_interrupt(false);
}

void AcceleratorBase::join(AcceleratorBase& above) {
  if (neighbour(context_, LinkSide::kUp) != above.context_.mesh() ||
      neighbour(above.context_, LinkSide::kDown) != context_.mesh()) {
    throw InputError(fmt::format("mesh {} does not follow mesh {} in the line of a machine of {}",
                                 above.context_.mesh(), context_.mesh(),
                                 context_.machine().meshes));
  }
  if (timing_ != above.timing_) throw InputError("meshes that are joined need the same timing");
  body_->join(*above.body_);
}

AliasedMemory& AcceleratorBase::staging_store() { return body_->staging_store(); }
const std::string& AcceleratorBase::refusal() const { return control_->refusal(); }
bool AcceleratorBase::memory_busy() const { return body_->memory_busy(); }
bool AcceleratorBase::at_rest() const { return body_->at_rest(); }
std::vector<Blockage> AcceleratorBase::blockages() const { return body_->blockages(); }

void sc_trace(sc_core::sc_trace_file* file, const AcceleratorBase& accelerator,
              const std::string& name, const SignalFilter& filter) {
  if (accelerator.timing_ == Timing::kFast)
    throw InputError("a loosely timed accelerator has no signals to trace");
  accelerator.probes_.push_back(std::make_unique<SignalProbe>(sc_core::sc_gen_unique_name("probe"),
                                                              accelerator.context_, filter));
  accelerator.probes_.back()->add_to(file, name);
}

}  // namespace ktsim
