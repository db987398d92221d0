// What all parts of one simulated machine share.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "isa/events/source_lines.h"
#include "isa/events/stream.h"
#include "isa/events/timetable.h"
#include "isa/machine/machine.h"
#include "isa/machine/unit_kind.h"
#include "isa/numerics/arithmetic.h"

namespace ktsim {

inline constexpr std::int64_t kDefaultStepLimit = 10'000'000;

/// Throws `InputError` if a part would have a rate of its own without a crossing.
void check_rates(const Machine& machine, const Rates& rates);
/// Throws `InputError` for that, and for any other keys that cannot go together.
void check_machine(const Machine& machine);

/// It must outlive the models that are built on it.
class Context {
 public:
  /// The `reference` profile turns every erratum off. `step_limit` bounds one RUN of a vector
  /// core: each kernel word is a step, and so is each word that a VFILL or VDRAIN moves. Each mesh
  /// of a machine has a context of its own, whose machine's `map` is that mesh's.
  explicit Context(Machine machine = {}, Numerics numerics = Numerics::kRtl,
                   std::int64_t step_limit = kDefaultStepLimit, int mesh = 0);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Clocks& clocks() const { return *clocks_; }
  [[nodiscard]] const std::shared_ptr<Clocks>& shared_clocks() const { return clocks_; }
  /// The clock of the unit or the memory port at a node, or else the mesh's.
  [[nodiscard]] Domain domain_of(NodeId node) const;
  [[nodiscard]] int mesh() const { return mesh_; }
  [[nodiscard]] const Errata& errata() const { return machine_.errata; }
  [[nodiscard]] Numerics numerics() const { return numerics_; }
  [[nodiscard]] std::int64_t step_limit() const { return step_limit_; }
  [[nodiscard]] const MatrixArithmetic& matrix() const { return *matrix_; }
  [[nodiscard]] const LaneArithmetic& lanes() const { return *lanes_; }

  /// For the units whose kind comes from `add_token`. Set it before a device is made.
  [[nodiscard]] const MakeUnitModel& models() const { return models_; }
  void set_models(MakeUnitModel models) { models_ = std::move(models); }
  /// Such a model reads memory at once, by a way that the device has set and that nothing observes.
  using Peek = std::function<void(Address, std::span<std::byte>)>;
  void set_peek(Peek peek) const { peek_ = std::move(peek); }
  /// Throws `InputError` if there is no device.
  void peek(Address from, std::span<std::byte> out) const;

  /// Observers change nothing in the machine, so they can subscribe through a constant context.
  [[nodiscard]] EventStream& events() const { return events_; }
  [[nodiscard]] SourceLines& sources() const { return sources_; }
  /// The fast engine's cycles, while it runs a round whose timing is known.
  [[nodiscard]] Timetable& timetable() const { return timetable_; }
  template <class Event>
  [[nodiscard]] bool observed() const {
    return events_.observed<Event>();
  }
  template <class Event>
  void emit(const Event& event) const {
    events_.emit(event);
  }
  template <class Value>
  void emit_value(Cycle cycle, NodeId node, const Origin& origin, ValueWritten::Place place,
                  int index, int part, const Value& value, LaneMask lanes = 0xFFFF) const {
    emit(ValueWritten{cycle, node, origin, place, index, part, std::as_bytes(std::span(&value, 1)),
                      lanes});
  }
  /// Quantises the entries that lie in memory from `from` on, and tells of those that have a NaN or
  /// an infinity.
  void quantise(const Origin& origin, Address from, std::span<const std::byte> fp16,
                std::span<Entry> out) const;
  /// Both observations of a write to L1. `bytes` holds each of its entries.
  void emit_write(BankId bank, const BankAccess& access, std::span<const std::byte> bytes) const;

 private:
  Machine machine_;
  Numerics numerics_;
  std::int64_t step_limit_;
  int mesh_;
  std::shared_ptr<Clocks> clocks_;
  std::unique_ptr<MatrixArithmetic> matrix_;
  std::unique_ptr<LaneArithmetic> lanes_;
  MakeUnitModel models_;
  mutable Peek peek_;
  mutable EventStream events_;
  mutable SourceLines sources_;
  mutable Timetable timetable_;
};

}  // namespace ktsim
