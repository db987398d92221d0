// The checks of a kind of unit that brings none of its own.
#pragma once

#include "testbench/hazards/memory/memory_taint.h"
#include "testbench/hazards/unit_checks.h"

namespace ktsim {

/// All that such a unit writes to memory counts as made from all that it has ever read.
class OpaqueChecks final : public UnitChecks {
 public:
  explicit OpaqueChecks(CheckHub& hub) : memory_(hub.memory()) {}

  using UnitChecks::on;
  void on(const MemoryAccessed& event) override {
    Taint& held = held_[event.origin.node];
    for (std::size_t done = 0; done < event.bytes; done += kWordBytes) {
      if (event.write) {
        memory_.write(event.address + done, held);
      } else {
        held |= memory_.read(event.address + done, &event.origin).spread();
      }
    }
  }
  void receive(const Outbound& outbound, int /*index*/, Taint taint) override {
    held_[outbound.receiver] |= taint.spread();
  }

  void persist(Archive& archive) override;

 private:
  MemoryTaint& memory_;
  PerUnit<Taint> held_;
};

}  // namespace ktsim
