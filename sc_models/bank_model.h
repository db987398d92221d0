// What a model of an L1's banks is given and answers. docs/extending.md shows how to bind one.
#pragma once

#include <systemc>
#include <tlm>

#include "isa/unit/bank.h"
#include "sc_models/make_bank.h"

namespace ktsim {

/// Every access of a unit's has one. A model that ignores it is a memory with no conflicts.
struct BankAccessExtension : tlm::tlm_extension<BankAccessExtension> {
  /// Its entries, instruction and cycles. A sweep is evaluated lazily, so its reads lie in the
  /// past, which no annotated delay can say.
  BankAccess access;
  /// With a cluster's write: the sweep's reads, of which the model has yet to hear. Or null.
  const ReadSchedule* reads = nullptr;
  /// The model sets it if it has not taken a write. The unit offers it again after the delay, or
  /// sooner if its reads have stopped.
  bool held = false;
  /// Internal: `L1Bank` then lends its bytes in place of copying them.
  const std::byte** lent = nullptr;

  [[nodiscard]] tlm::tlm_extension_base* clone() const override {
    return new BankAccessExtension(*this);
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const BankAccessExtension&>(other);
  }
};

/// The banks of one side of an L1. Addresses count bytes through all of them, with entries of
/// `BankShape::entry_bytes`. `b_transport` is called from a method, so it must not wait: the delay
/// that it adds is how much later than `access` says it serves the access. An error ends the run.
class BankModel : public sc_core::sc_module {
 public:
  virtual tlm::tlm_target_socket<>& target() = 0;

 protected:
  using sc_core::sc_module::sc_module;
};

}  // namespace ktsim
