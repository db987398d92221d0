// The `.vcd` and `.fst` traces: every signal in the module hierarchy, and a save file for GTKWave.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "sc_models/signals/foreign_signals.h"
#include "sc_models/signals/mesh_signals.h"
#include "sc_models/signals/unit_signals.h"
#include "testbench/io/output_file.h"
#include "testbench/trace/trace.h"
#include "testbench/trace/waves/wave_format.h"

namespace ktsim {

/// Time counts from reset, so it includes the host's staging between the rounds.
class Waveform final : public Trace {
 public:
  static constexpr std::string_view kSaveFileSuffix = ".gtkw";

  Waveform(std::unique_ptr<WaveFormat> format, const std::filesystem::path& path, Context& context,
           const TraceScope& scope);

  void add_mesh(Context& context, const TraceScope& scope) override;
  void on(const RoundBegan& event);
  void on(const RoundEnded& event);
  void on(const TimeReached& event);
  void on(const FirmwareStepped& event);
  void finish(const Report& report) override;

 private:
  struct HostSignals {
    SignalId clock;
    SignalId cycle;
    SignalId round;
    SignalId in_round;
    SignalId pc;
    SignalId symbol;
  };

  HostSignals declare_host();
  void write_before(Cycle end);
  void write_cycle(Cycle cycle);
  [[nodiscard]] std::uint64_t time_of(Cycle cycle, double fraction = 0) const;
  void stamp(std::uint64_t time);

  std::unique_ptr<WaveFormat> format_;
  OutputFile save_file_;
  std::string dump_name_;
  const TraceScope& scope_;
  const Clocks& clocks_;
  SignalSchedule schedule_;
  HostSignals host_;
  ForeignSignals foreign_;
  std::deque<UnitSignals> units_;
  std::deque<MeshSignals> meshes_;

  /// The control core tells of an instruction when it is over, which can be long after its start.
  Cycle core_reached_ = kNever;
  Cycle written_until_;
  std::optional<std::uint64_t> time_;
  std::optional<Cycle> first_shown_;
  std::optional<Cycle>
      first_in_round_;  ///< The first that is shown and is not staging for round 0.
  Cycle last_shown_;
};

}  // namespace ktsim
