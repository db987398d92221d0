// How an accelerator tells a platform that its status has changed.
#pragma once

#include <systemc>

namespace ktsim {

struct StatusLines {
  sc_core::sc_event changed;
  sc_core::sc_event interrupt_changed;
  bool interrupt = false;

  void set_interrupt(bool level) {
    if (level != interrupt) interrupt_changed.notify(sc_core::SC_ZERO_TIME);
    interrupt = level;
  }
};

}  // namespace ktsim
