// What is inside an accelerator, in either timing.
#pragma once

#include <memory>
#include <vector>

#include "isa/agent/address_map.h"
#include "isa/events/blockage.h"
#include "isa/machine/unit_view.h"
#include "isa/mesh/l2_window.h"
#include "sc_models/control_socket.h"
#include "sc_models/make_bank.h"
#include "sc_models/seat.h"
#include "sc_models/status_lines.h"

namespace ktsim {

class Archive;
class UnitTiming;
struct Turn;

/// `AcceleratorBase` says what these do. Modules that a body makes are the accelerator's children.
class AcceleratorBody : public ControlRegisters {
 public:
  using DramSocket = tlm::tlm_initiator_socket<kDramBits>;

  virtual ~AcceleratorBody() = default;

  virtual DramSocket& dram_reads() = 0;
  virtual DramSocket& dram_writes() = 0;
  /// Both have the same timing.
  virtual void join(AcceleratorBody& above) = 0;
  /// It has nothing left to do, and takes no access until `hold` is false again.
  void set_reset(bool hold) {
    if (hold && !held_) reset();
    held_ = hold;
  }
  [[nodiscard]] bool is_in_reset() const override { return held_; }

  virtual AliasedMemory& staging_store() = 0;
  [[nodiscard]] virtual bool memory_busy() const = 0;
  [[nodiscard]] virtual bool at_rest() const = 0;
  [[nodiscard]] virtual std::vector<Blockage> blockages() const = 0;
  [[nodiscard]] virtual L2Window l2_window(NodeId unit) const = 0;
  virtual UnitView view(NodeId unit) = 0;
  virtual bool is_idle() = 0;
  virtual void persist(Archive& archive) = 0;
  virtual void persist_timing(Archive& /*archive*/) {}
  /// These two are a timed body's.
  virtual std::vector<Turn*> turns() { return {}; }
  virtual UnitTiming* timing_of(NodeId /*unit*/) { return nullptr; }
  /// Of a loosely timed body: from now on work takes no time.
  virtual void drop_estimate() {}

 private:
  virtual void reset() = 0;

  bool held_ = false;
};

/// `owner` is the accelerator.
std::unique_ptr<AcceleratorBody> make_timed_body(sc_core::sc_module& owner, const Context& context,
                                                 StatusLines& status,
                                                 const std::vector<Seat>& seats,
                                                 const MakeBank& make_bank);
std::unique_ptr<AcceleratorBody> make_loose_body(const Context& context, StatusLines& status);

}  // namespace ktsim
