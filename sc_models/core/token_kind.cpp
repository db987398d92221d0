// Runs a `UnitModel` in either mode. It computes as it starts, and its accesses then cross the
// mesh.
#include "sc_models/core/token_kind.h"

#include <algorithm>
#include <deque>

#include "isa/unit/fast_unit.h"
#include "sc_models/core/unit_timing.h"

namespace ktsim {
namespace {

class FastToken final : public FastUnitOf<OpaqueInstruction> {
  using FastUnitOf::FastUnitOf;

  std::variant<Result, Blockage> execute(const OpaqueInstruction& /*instruction*/,
                                         bool /*resumed*/) override {
    UnitMemory memory(context_);
    const Result result = model_->execute(running(), memory);
    for (const auto& flits : {memory.read_flits(origin_), memory.write_flits(origin_)}) {
      for (const Flit& flit : flits) fabric_.send(flit);
    }
    return result;
  }
  void amend(UnitStatus& status) const override { add_answers(*model_, status); }

  std::unique_ptr<UnitModel> model_ = model_at(context_, node_);
};

/// It reads, spends the model's cost, writes, and retires when the writes are acknowledged.
class TokenTiming final : public UnitTiming {
 public:
  TokenTiming(const Context& context, NodeId node, Wire& wire,
              const std::vector<BankPort*>& /*banks*/)
      : UnitTiming(context, node, wire), model_(model_at(context, node)) {}

 private:
  enum class Phase : std::uint8_t { kIdle, kReads, kComputes, kWrites };

  void step(Cycle cycle, bool may_send) override {
    if (const Flit* flit = received(cycle)) {
      const FlitType type = flit->header.type;
      if (type == FlitType::kReadResponse || type == FlitType::kWriteAck) --awaited_;
      pop_received(cycle);
    }
    if (phase_ == Phase::kIdle) begin(cycle);
    if (may_send && !outbound_.empty()) {
      send(outbound_.front(), cycle);
      outbound_.pop_front();
      agenda().again();
    } else if (outbound_.empty() && awaited_ <= 0) {
      go_on(cycle);
    }
    if (phase_ != Phase::kIdle)
      note(phase_ == Phase::kComputes ? Activity::kBusy : Activity::kWaitsForMemory, cycle);
  }

  void begin(Cycle cycle) {
    const auto instruction = take_instruction<OpaqueInstruction>(cycle);
    if (!instruction) return;
    const Flit flit{running_header(), encode(*instruction), origin()};
    UnitMemory memory(context());
    result_ = model_->execute(flit, memory);
    cost_ = std::clamp<Cycles>(model_->cost(flit), 1, Cycles{1} << 40);
    writes_ = memory.write_flits(origin());
    enter(Phase::kReads, memory.read_flits(origin()),
          static_cast<std::int64_t>(memory.words_read()));
  }

  void go_on(Cycle cycle) {
    if (phase_ == Phase::kReads) {
      phase_ = Phase::kComputes;
      computed_at_ = cycle + cost_;
    }
    if (phase_ == Phase::kComputes) {
      if (cycle < computed_at_) return agenda().at(computed_at_);
      enter(Phase::kWrites, writes_,
            std::ranges::count_if(writes_, [](const Flit& flit) { return flit.header.last; }));
      agenda().again();
    } else if (phase_ == Phase::kWrites) {
      retire(result_, cycle);
      note(Activity::kIdle, cycle + 1);
      phase_ = Phase::kIdle;
    }
  }

  void enter(Phase phase, const std::vector<Flit>& flits, std::int64_t answers) {
    phase_ = phase;
    outbound_.assign(flits.begin(), flits.end());
    awaited_ = answers;
  }

  void amend(UnitStatus& status) const override { add_answers(*model_, status); }

  std::unique_ptr<UnitModel> model_;
  Phase phase_ = Phase::kIdle;
  Result result_;
  Cycles cost_ = 1;
  Cycle computed_at_;
  std::vector<Flit> writes_;
  std::deque<Flit> outbound_;
  std::int64_t awaited_ = 0;
};

}  // namespace

NodeKind add_token(const std::string& token, MakeUnitModel model) {
  const auto known = std::ranges::find(unit_kinds(), token, &UnitKind::token);
  if (known != unit_kinds().end() && !model) return known->id;
  return add_unit_kind({.token = token,
                        .name = token + " unit",
                        .module = token,
                        .list = token + "s",
                        .instructions = InstructionSet::of<OpaqueInstruction>(),
                        .fast = construct<FastToken>,
                        .timed = construct<TokenTiming>,
                        .is_token = true,
                        .model = std::move(model)});
}

}  // namespace ktsim
