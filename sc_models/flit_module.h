// The shell that turns a part's timing into a SystemC module: sockets, and one method process.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "sc_models/clock.h"
#include "sc_models/core/part.h"
#include "sc_models/flit_transaction.h"

namespace ktsim {

class CrossingTiming;
class FlitModule;

/// The two sockets at one of a module's ports.
class FlitPort final : public Wire, private FlitTransport {
 public:
  FlitTargetSocket in;
  FlitInitiatorSocket out;

  FlitPort(const std::string& name, FlitModule& owner, std::size_t index);

  Cycle send(const Flit& flit, Cycle cycle) override;
  void take(Cycle cycle) override;
  [[nodiscard]] Cycle room_at(const Flit& flit) const override;
  /// Its flits go straight into that crossing, whose full flag it can therefore see.
  void watch(CrossingTiming& crossing);

 private:
  friend class FlitModule;

  static constexpr std::size_t kLongestRun = 8;

  Cycle send_alone(const Flit& flit, Cycle cycle);
  Cycle transport(const Flit& flit, Cycle cycle, std::span<const LaterFlit> later);
  /// Sends the flits that it has gathered, as one transaction.
  void send_run();
  void respond();
  /// Throws `InputError` if the receiver has answered with an error.
  void end(tlm::tlm_generic_payload& sent) const;
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;

  FlitModule& owner_;
  std::size_t index_;
  std::size_t place_;  ///< Among its owner's ports.
  const CrossingTiming* crossing_ = nullptr;
  FlitPool pool_;
  std::size_t room_ = 0;  ///< As the receiver has granted it, less what has been gathered since.
  std::size_t gathered_ = 0;
  Cycle run_from_;
  std::array<LaterFlit, kLongestRun> run_;
  tlm::tlm_generic_payload* held_ = nullptr;  ///< The inbound flit whose sender has not been told.
  Cycle taken_ = kNever;                      ///< When that one is taken, if that is known.
  bool responding_ = false;                   ///< The sender has yet to end the last response.
};

/// The process runs only when the part has something due, so an idle module costs nothing.
class FlitModule : public sc_core::sc_module {
 public:
  /// Nothing is due until something comes from outside.
  [[nodiscard]] bool at_rest() const { return !is_known(wake_); }

  /// A reset takes these three steps, each in all modules before the next.
  void halt();
  void drop_flits();
  void restart();

 protected:
  FlitModule(const sc_core::sc_module_name& name, Clock clock);

  /// `index` is the port's number in the part.
  FlitPort& add_port(const std::string& port_name, std::size_t index);
  void drive(Part& part) { part_ = &part; }

  [[nodiscard]] const Clock& clock() const { return clock_; }
  /// Call it after any call into the part that may have brought its next wake forward.
  [[gnu::always_inline]] void schedule() {
    if (wake_ == kLongAgo) return;
    if (const Cycle next = part_->next_wake(); next < wake_ && is_known(next)) set_wake(next);
  }
  /// Calls `drive` with a part that is as after reset.
  virtual void renew() = 0;
  /// Runs at the end of the process.
  virtual void after_advance() {}

 private:
  friend class FlitPort;
  SC_HAS_PROCESS(FlitModule);

  void advance();
  void set_wake(Cycle cycle) { alarm_.set(clock_.ticks_of(wake_ = cycle)); }

  Clock clock_;
  Part* part_ = nullptr;
  std::vector<std::unique_ptr<FlitPort>> ports_;
  Alarm alarm_{[this] { advance(); }};
  Cycle advancing_in_ = kNever;  ///< While the part runs, its ports may gather flits.
  std::uint64_t gathering_ = 0;  ///< A bit for each port that has.
  Cycle wake_ = kNever;
  bool owes_response_ = false;
};

}  // namespace ktsim
