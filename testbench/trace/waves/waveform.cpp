// Walks the cycles, and hands each one's changes to the format.
#include "testbench/trace/waves/waveform.h"

#include <cmath>
#include <utility>

#include "testbench/trace/waves/hierarchy.h"

namespace ktsim {
namespace {

/// Even a prompt model reports some accesses a few cycles late, and a register's write as late as
/// its chain's last beat.
constexpr Cycles kLateCycles = 64;

void declare_scope(WaveFormat& format, const WaveScope& scope,
                   const std::vector<SignalSpec>& specs) {
  format.enter_scope(scope.name);
  for (const auto& [signal, name] : scope.members) format.declare(signal, specs[signal], name);
  for (const WaveScope& child : scope.children) declare_scope(format, child, specs);
  format.leave_scope();
}

}  // namespace

Waveform::Waveform(std::unique_ptr<WaveFormat> format, const std::filesystem::path& path,
                   Context& context, const TraceScope& scope)
    : format_(std::move(format)),
      save_file_(path.string().append(kSaveFileSuffix)),
      dump_name_(path.filename().string()),
      scope_(scope),
      clocks_(context.clocks()),
      host_(declare_host()),
      foreign_(context, scope.filter(), schedule_) {
  Waveform::add_mesh(context, scope);
  context.events().attach<RoundBegan, RoundEnded, TimeReached>(*this);
  if (host_.pc != SignalId::kNone) context.events().attach<FirmwareStepped>(*this);
}

void Waveform::add_mesh(Context& context, const TraceScope& scope) {
  schedule_.enter_mesh(context.mesh());
  units_.emplace_back(context, scope.filter(), schedule_);
  meshes_.emplace_back(context, scope.filter(), schedule_);
}

Waveform::HostSignals Waveform::declare_host() {
  const Declarer top{schedule_, scope_.filter(), ""};
  const Declarer core{schedule_, scope_.filter(), "control_core", scope_.shows_core()};
  return {top(SignalGroup::kClock, "clk"),
          top(SignalGroup::kClock, "cycle", 32),
          schedule_.declare({{{"", "round"}}, 32}),
          schedule_.declare({{{"", "in_round"}}}),
          core(SignalGroup::kUnits, "pc", 32),
          core(SignalGroup::kUnits, "symbol", SignalSpec::kText)};
}

void Waveform::on(const RoundBegan& event) {
  schedule_.set(host_.round, event.cycle, event.round);
  schedule_.set(host_.in_round, event.cycle, 1);
  on(TimeReached{event.cycle});
}

void Waveform::on(const RoundEnded& event) { schedule_.set(host_.in_round, event.cycle, 0); }

void Waveform::on(const TimeReached& event) {
  write_before(std::min(event.cycle - kLateCycles, core_reached_));
}

void Waveform::on(const FirmwareStepped& event) {
  schedule_.set(host_.pc, event.cycle, event.pc);
  schedule_.set(host_.symbol, event.cycle, std::string(event.symbol));
  core_reached_ = event.cycle + event.cycles;
}

void Waveform::finish(const Report& /*report*/) {
  while (is_known(schedule_.next_change()))
    write_before(std::max(schedule_.next_change(), written_until_) + 1);
  // A file with no time in it is not valid, so an empty window gets the final values.
  if (!first_shown_) write_cycle(written_until_);
  stamp(time_of(last_shown_ + 1));
  format_->commit();
  constexpr Cycles kMostCyclesInView = 2000;
  const Cycle first = first_in_round_.value_or(*first_shown_);
  const Cycles in_view = std::min(last_shown_ + 1 - first, kMostCyclesInView);
  save_file_.write(gtkwave_save_text(schedule_.specs(), dump_name_, time_of(first),
                                     time_of(first + in_view) - time_of(first)));
  save_file_.commit();
}

void Waveform::write_before(Cycle end) {
  if (written_until_ < end && !scope_.has(written_until_, end - 1)) {
    schedule_.apply_through(end - 1);
    written_until_ = end;
  }
  for (; written_until_ < end; written_until_ = written_until_ + 1) {
    schedule_.apply_through(written_until_);
    if (scope_.has(written_until_)) write_cycle(written_until_);
  }
}

void Waveform::write_cycle(Cycle cycle) {
  const Cycles in_round = scope_.in_round(cycle).cycle;
  if (!first_shown_) {
    first_shown_ = cycle;
    declare_scope(*format_, hierarchy_of(schedule_.specs()), schedule_.specs());
    format_->end_declarations();
  }
  if (!first_in_round_ && in_round >= 0) first_in_round_ = cycle;
  last_shown_ = cycle;
  const auto write_changes = [&](std::uint64_t at) {
    schedule_.for_each_changed([&](std::size_t signal, const SignalSchedule::Value& value) {
      stamp(at);
      format_->change(signal, schedule_.specs()[signal], value);
    });
  };
  schedule_.set_now(host_.clock, 1);
  schedule_.set_now(host_.cycle, static_cast<std::uint32_t>(std::max<Cycles>(in_round, 0)));
  write_changes(time_of(cycle));
  schedule_.set_now(host_.clock, 0);
  write_changes(time_of(cycle, 0.5));
}

std::uint64_t Waveform::time_of(Cycle cycle, double fraction) const {
  return static_cast<std::uint64_t>(std::llround(clocks_.picoseconds_at(cycle, fraction)));
}

void Waveform::stamp(std::uint64_t time) {
  if (std::exchange(time_, time) != time) format_->set_time(time);
}

}  // namespace ktsim
