// The dispatch agent, with its share of the control registers.
#pragma once

#include "sc_models/core/dispatch_timing.h"
#include "sc_models/flit_module.h"
#include "sc_models/status_lines.h"

namespace ktsim {

class Archive;

class DispatchAgent final : public FlitModule {
 public:
  FlitPort& mesh;

  DispatchAgent(const sc_core::sc_module_name& name, const Context& context, StatusLines& status);

  /// Only a write can be ahead of the kernel.
  std::uint64_t read(Register offset);
  void write(Register offset, std::uint64_t value, const sc_core::sc_time& delay);
  void raise(Interrupt cause);

  [[nodiscard]] const Dispatcher& state() const { return timing_.state(); }
  void persist(Archive& archive) { timing_.persist(archive); }
  /// Notifies the status lines of a change.
  void announce() { clock().notify(status_.changed); }

 private:
  void renew() override;
  void after_advance() override;

  DispatchTiming timing_;
  StatusLines& status_;
  std::uint64_t changes_announced_ = 0;
};

}  // namespace ktsim
