// Clocks a design, and turns its handshakes into the links' transactions.
#include "testbench/cosim/seated_rtl.h"

#include <fmt/format.h>

#include <random>
#include <utility>

#include "isa/base/error.h"
#include "isa/machine/instruction_text.h"
#include "sc_models/escaped_exception.h"
#include "sc_models/foreign_unit.h"
#include "sc_models/pin_adapter.h"
#include "testbench/cosim/dump_reader.h"
#include "testbench/cosim/port_check.h"

namespace ktsim {
namespace {

/// Mostly short stalls, which try the handshake, and a few long ones, which fill queues. All are
/// well short of the quiet that ends a round's settling.
class BackPressure {
 public:
  BackPressure(std::uint32_t seed, NodeId node)
      : on_(seed != 0), random_(std::uint64_t{seed} << 8 | node.packed()) {}

  bool stalls() {
    if (left_ > 0) --left_;
    if (on_ && left_ == 0 && random_() % 4 == 0) {
      const std::uint64_t longest = random_() % 32 == 0 ? 64 : 4;
      left_ = 1 + random_() % longest;
    }
    return left_ > 0;
  }

 private:
  bool on_;
  std::mt19937_64 random_;  ///< Used without a distribution, since those differ between libraries.
  std::uint64_t left_ = 0;
};

class SeatedRtl final : public ForeignUnit {
 public:
  SeatedRtl(const sc_core::sc_module_name& name, const Context& context, NodeId node,
            std::unique_ptr<RtlDesign> design, const RtlOptions& options)
      : ForeignUnit(name),
        context_(context),
        node_(node),
        design_(std::move(design)),
        back_pressure_(options.back_pressure_seed, node),
        adapter_("pins", context.machine(), [this](Cycle cycle) {
          keeping_exception([&] { step(cycle); });
          return !failure();
        }) {
    in.bind(adapter_.mesh.in);
    adapter_.mesh.out.bind(out);
    if (options.lockstep) check_.emplace(context, node);
    if (context.observed<SignalDeclared>()) dump_.emplace(context, node).read(design_->dump(), {});
  }

  [[nodiscard]] const LockstepTally* lockstep() const override {
    return check_ ? &check_->tally() : nullptr;
  }

  void finish() override {
    // What the mesh does not let the design send is not the design's fault.
    if (!check_ || adapter_.outbound() != nullptr) return;
    note(check_->finish());
  }

 private:
  void step(Cycle cycle) {
    try {
      exchange(cycle);
      if (!failure()) design_->clock();
    } catch (const RtlStopped& stopped) {
      fail(fmt::format("{} stops at cycle {}: {}", unit_text(), cycle.count, stopped.what()));
    }
  }

  void exchange(Cycle cycle) {
    const Flit* inbound = adapter_.inbound(cycle);
    pins_.in.valid = inbound != nullptr;
    if (inbound != nullptr) pins_.in.flit = *inbound;
    const bool stalled = back_pressure_.stalls();
    pins_.out.busy = adapter_.outbound() != nullptr ? !adapter_.is_taken(cycle) : stalled;
    design_->settle(pins_);
    // A link says whether it is busy only when it is offered a flit.
    if (pins_.out.moves() && adapter_.outbound() == nullptr) {
      if (check_) pins_.out.flit.origin = check_->origin_of(pins_.out.flit, cycle);
      adapter_.send(pins_.out.flit, cycle);
      pins_.out.busy = !adapter_.is_taken(cycle);
      if (pins_.out.busy) design_->settle(pins_);
    }
    if (pins_.in.moves()) adapter_.take(cycle);
    if (dump_ && context_.observed<SignalChanged>()) dump_->read(design_->dump(), cycle);
    if (check_) {
      note(check_->clock(pins_, cycle));
      retired_.clear();
      design_->retired(retired_);
      for (const RetiredWrite& write : retired_) note(check_->retired(write, cycle));
    }
    // An offer cannot be taken back from the mesh.
    if (adapter_.is_taken(cycle) && !(pins_.out.valid && pins_.out.flit == *adapter_.outbound())) {
      fail(fmt::format("{} breaks the handshake by cycle {}: it has not held this flit\n  {}",
                       unit_text(), cycle.count, to_string(*adapter_.outbound())));
    }
  }

  void note(const PortCheck::Failure& failure) {
    if (failure) fail(*failure);
  }

  [[nodiscard]] std::string unit_text() const { return node_text(context_.machine().map, node_); }

  const Context& context_;
  NodeId node_;
  std::unique_ptr<RtlDesign> design_;
  BackPressure back_pressure_;
  PortPins pins_;
  PinAdapter adapter_;
  std::optional<PortCheck> check_;
  std::vector<RetiredWrite> retired_;
  std::optional<DumpReader> dump_;
};

}  // namespace

Seat seat_rtl(const RtlNode& rtl, const RtlOptions& options) {
  return {rtl.node,
          [make = rtl.make, options](const char* name, const Context& context,
                                     NodeId node) -> std::unique_ptr<ForeignUnit> {
            try {
              return std::make_unique<SeatedRtl>(
                  name, context, node, make(context.machine(), options.plusargs), options);
            } catch (const RtlStopped& stopped) {
              throw InputError(fmt::format("the RTL at {} stops before the end of its reset: {}",
                                           to_string(node), stopped.what()));
            }
          },
          options.lockstep};
}

}  // namespace ktsim
