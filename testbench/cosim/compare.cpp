// Plays the capture's host against the log: the host says what each round dispatches, and the log
// what then happened.
#include "testbench/cosim/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "isa/agent/dispatcher.h"
#include "isa/agent/l2_adapter.h"
#include "isa/base/error.h"
#include "isa/machine/instruction_text.h"
#include "isa/mesh/topology.h"
#include "testbench/cosim/arrivals.h"
#include "testbench/cosim/fabric_check.h"
#include "testbench/cosim/unit_check.h"
#include "testbench/run.h"

namespace ktsim {
namespace {

int differing_bits(const LoggedFlit& logged, const Flit& flit) {
  int bits = std::popcount(logged.flit.header.packed() ^ flit.header.packed());
  for (std::size_t limb = 0; logged.has_payload && limb < flit.payload.limbs.size(); ++limb)
    bits += std::popcount(logged.flit.payload.limbs[limb] ^ flit.payload.limbs[limb]);
  return bits;
}

/// A round's part of the log ends before the first instruction that comes after all of its own, so
/// the log's cycles need not tell the rounds apart.
class LogDevice final : public Device {
 public:
  /// With `arrivals`, the log lacks the units that `result` names, and those are what the model's
  /// run brings to the others.
  LogDevice(const Context& context, LogReader& log, Arrivals* arrivals, Comparison& result)
      : context_(context),
        map_(context.machine().map),
        has_adapters_(context.machine().unit_l2),
        dispatcher_(context.machine()),
        fabric_(context),
        arrivals_(arrivals),
        log_(log),
        result_(result) {
    for (const NodeId node : map_.units()) {
      if (!result.missing.contains(node)) units_.try_emplace(node, context, node);
    }
    next_ = log_.next();
    if (!next_) throw InputError(log.name() + ": the log has no flits");
  }

  void write_memory(Address to, std::span<const std::byte> bytes) override {
    fabric_.memory().write(to, bytes);
  }
  void read_memory(Address from, std::span<std::byte> out) override {
    fabric_.memory().read(from, out);
  }
  std::uint64_t read(Register offset) override { return dispatcher_.read(offset); }
  void write(Register offset, std::uint64_t value) override;
  bool await_dispatch() override { return true; }
  bool await_signals(NodeId /*node*/, std::uint16_t /*count*/) override { return true; }
  [[nodiscard]] Cycle now() const override { return kNever; }
  void align() override {}
  void settle() override;
  [[nodiscard]] std::vector<Blockage> blockages() const override { return {}; }

  /// `hang` is the round in which the model's own run hangs, if it does.
  void finish(std::optional<std::size_t> hang);
  [[nodiscard]] const PortTimes& times() const { return times_; }

 private:
  struct Instruction {
    Flit flit;
    int slot = 0;
    std::size_t round = 0;
  };

  /// A staged flit may set header bits of its own, and so be a control request.
  [[nodiscard]] bool is_dispatched(const LoggedFlit& logged) const {
    const Header& header = logged.flit.header;
    return !logged.out && (header.type == FlitType::kInstruction ||
                           (header.type >= FlitType::kControl && header.src == map_.agent()));
  }
  [[nodiscard]] bool all_delivered() const {
    return std::ranges::all_of(undelivered_, [](const auto& unit) { return unit.second.empty(); });
  }
  /// An adapter that nothing has turned on only passes flits.
  void refuse_if_for_adapter(const Flit& flit) const {
    if (has_adapters_ && L2Adapter::claims(flit))
      throw InputError("compare cannot follow a capture that uses an adapter of `unit_l2`");
  }
  void check(const LoggedFlit& logged);
  std::variant<Flit, Difference> instruction_arrived(const LoggedFlit& logged);
  void diverge(const LoggedFlit& at, std::string_view what, const Difference& difference);
  [[nodiscard]] std::string instruction_line(const Origin& origin) const;
  [[noreturn]] void refuse(const LoggedFlit& logged, const std::string& cause) const {
    throw InputError(fmt::format("{}: the log is of another program or machine: {}",
                                 log_.place(logged.line), cause));
  }

  const Context& context_;
  const MeshMap& map_;
  bool has_adapters_;
  Dispatcher dispatcher_;
  FabricCheck fabric_;
  Arrivals* arrivals_;
  std::map<NodeId, UnitCheck> units_;
  LogReader& log_;
  Comparison& result_;
  PortTimes times_;

  std::vector<Instruction> instructions_;
  std::map<NodeId, std::deque<Flit>> undelivered_;
  std::size_t round_ = 0;
  std::optional<LoggedFlit> next_;
  LoggedFlit last_;
  std::size_t last_round_ = 0;
  Cycles clock_offset_ = 0;
};

void LogDevice::write(Register offset, std::uint64_t value) {
  dispatcher_.write(offset, value);
  if (const auto raw = dispatcher_.take_raw_flit()) refuse_if_for_adapter(*raw);
  while (dispatcher_.running()) {
    const Dispatcher::Staged staged = dispatcher_.take_staged();
    refuse_if_for_adapter(staged.flit);
    context_.emit(Dispatched{kNever, staged.slot, staged.flit, staged.credit});
    instructions_.push_back({staged.flit, staged.slot, round_});
    const NodeId node = exit_node(map_, staged.flit.header.dst);
    if (units_.contains(node)) undelivered_[node].push_back(staged.flit);
  }
}

void LogDevice::settle() {
  for (; next_ && !result_.divergence; next_ = log_.next()) {
    const bool may_open_round =
        is_dispatched(*next_) || (arrivals_ != nullptr && arrivals_->comes_after(*next_, round_));
    if (may_open_round && all_delivered()) break;
    check(*next_);
    // What follows a divergence is not read, so it may well be cut short.
    if (result_.divergence) break;
  }
  fabric_.settle();
  times_.end_round();
  ++round_;
}

void LogDevice::check(const LoggedFlit& logged) {
  const auto unit = units_.find(logged.node);
  if (unit == units_.end())
    refuse(logged, "the capture's mesh has no unit at " + to_string(logged.node));
  if (logged.cycle < last_.cycle) {
    if (round_ == last_round_) {
      throw InputError(fmt::format("{}: cycle {} comes after cycle {}, within one round",
                                   log_.place(logged.line), logged.cycle, last_.cycle));
    }
    clock_offset_ += last_.cycle;
  }
  last_ = logged;
  last_round_ = round_;
  result_.rounds = round_ + 1;
  const Cycle cycle{logged.cycle + clock_offset_};
  if (!logged.unknown.empty()) {
    return diverge(logged, logged.out ? "sends a wrong flit" : "gets a wrong flit",
                   {logged.out ? unit->second.running() : Origin{},
                    "it has bits that are X or Z\nlog      " + logged.unknown});
  }
  if (logged.out) {
    const auto verdict = unit->second.sent(logged, cycle);
    if (const auto* difference = std::get_if<Difference>(&verdict))
      return diverge(logged, "sends a wrong flit", *difference);
    if (arrivals_ == nullptr) fabric_.sent(std::get<Expected>(verdict), cycle);
  } else {
    const auto verdict = is_dispatched(logged)  ? instruction_arrived(logged)
                         : arrivals_ != nullptr ? arrivals_->arrived(logged)
                                                : fabric_.arrived(logged, cycle);
    if (const auto* difference = std::get_if<Difference>(&verdict))
      return diverge(logged, "gets a wrong flit", *difference);
    unit->second.received(std::get<Flit>(verdict), cycle);
  }
  times_.add(logged.node, logged.out, cycle);
  ++result_.flits;
  if (!logged.has_payload) ++result_.headers_only;
}

std::variant<Flit, Difference> LogDevice::instruction_arrived(const LoggedFlit& logged) {
  std::deque<Flit>& waiting = undelivered_[logged.node];
  if (waiting.empty()) {
    refuse(logged, fmt::format("{} gets an instruction, but round {} has no more for it",
                               node_text(map_, logged.node), round_));
  }
  const Flit flit = waiting.front();
  waiting.pop_front();
  const int bits = differing_bits(logged, flit);
  if (bits == 0) return flit;
  // One bit is likelier to have been spoilt on the way.
  if (bits == 1) return difference(logged, {flit});
  const auto text = [&](const Flit& each) {
    return logged.has_payload && logged.flit.payload != flit.payload
               ? instruction_text(map_.kind(logged.node), each.payload)
               : "the header" + fields_text(each.header);
  };
  refuse(logged, fmt::format("{} gets {}, where round {} sends {}", node_text(map_, logged.node),
                             text(logged.flit), round_, text(flit)));
}

void LogDevice::finish(std::optional<std::size_t> hang) {
  if (next_) refuse(*next_, "it goes on after the capture's last round");
  // A hang leaves flits wherever they have got to.
  result_.hangs = hang == last_round_;
  if (result_.hangs) return;
  std::string unfinished;
  for (auto& [node, unit] : units_) {
    const std::optional<Flit> unsent = unit.owed();
    std::optional<Flit> missing = unsent                 ? unsent
                                  : arrivals_ != nullptr ? arrivals_->owed(node)
                                                         : fabric_.owed(node);
    if (!missing && !undelivered_[node].empty()) missing = undelivered_[node].front();
    if (!missing) continue;
    const std::uint32_t cause = missing->origin.instruction;
    if (cause != 0 && instructions_[cause - 1].round < last_round_) {
      LoggedFlit end = last_;
      end.node = node;
      diverge(end, unsent ? "has never sent a flit" : "has never got a flit",
              {missing->origin, "model    " + to_string(*missing)});
      return;
    }
    if (unfinished.empty()) {
      unfinished = fmt::format("{} has yet to {} a {}", node_text(map_, node),
                               unsent ? "send" : "get", to_string(missing->header.type));
    }
  }
  if (unfinished.empty()) return;
  throw InputError(
      fmt::format("{}: the log is cut short, or the RTL hung: it ends in round {} of {}, and {}. "
                  "The {} flits up to there are right.",
                  log_.place(last_.line), last_round_, round_, unfinished, result_.flits));
}

void LogDevice::diverge(const LoggedFlit& at, std::string_view what, const Difference& difference) {
  result_.divergence = {at.node, at.cycle,
                        fmt::format("{}: {} {} at cycle {} (round {})\n{}{}", log_.place(at.line),
                                    node_text(map_, at.node), what, at.cycle, last_round_,
                                    instruction_line(difference.origin), difference.text)};
}

std::string LogDevice::instruction_line(const Origin& origin) const {
  if (origin.instruction == 0) return {};
  const auto& [flit, slot, round] = instructions_[origin.instruction - 1];
  const NodeId node = flit.origin.node;
  return fmt::format("flit {} of round {}, on {}: {}{}\n", slot, round, to_string(node),
                     culprit_text(map_.kind(node), flit.payload, origin),
                     context_.sources().note(origin));
}

}  // namespace

Comparison compare_log(const Capture& capture, const std::filesystem::path& log) {
  if (capture.machine.unit_crossings) {
    throw InputError(
        "compare cannot follow a machine with `unit_crossings`: a log does not show when a flit "
        "is through a crossing");
  }
  LogReader reader(log, capture.machine.clock_mhz);
  const auto run_model = [&](const std::function<void(EventStream&)>& observe) {
    return run_capture(capture, {.hazards = {.check = false}, .observe = observe});
  };
  PortTimes model;
  const Report report = run_model([&](EventStream& events) { model.follow(events, {}); });
  model.end_round();

  Comparison result;
  result.missing = reader.absent(model.nodes());
  Arrivals arrivals;
  if (!result.missing.empty()) {
    model = {};
    run_model([&](EventStream& events) {
      model.follow(events, result.missing);
      arrivals.follow(events, result.missing);
    });
    model.end_round();
  }
  const Context context(capture.machine);
  LogDevice device(context, reader, result.missing.empty() ? nullptr : &arrivals, result);
  replay(capture, device, context, {});
  if (result.divergence) return result;
  device.finish(report.hang ? std::optional(report.hang->round) : std::nullopt);
  if (!result.divergence) result.drift = drift(device.times(), model);
  return result;
}

}  // namespace ktsim
