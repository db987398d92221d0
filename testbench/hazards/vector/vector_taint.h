// Follows taint through a vector core, and finds its reads of what nothing wrote.
#pragma once

#include "isa/vector/sequencer.h"
#include "testbench/hazards/memory/memory_taint.h"
#include "testbench/hazards/unit_checks.h"

namespace ktsim {

class Archive;

/// What a VDRAIN sends to a unit, if it does.
std::optional<Outbound> outbound_of(const Machine& machine, const KernelStep& step,
                                    const VectorState& state);

class VectorTaint {
 public:
  explicit VectorTaint(CheckHub& hub)
      : hub_(hub), program_(hub.program()), findings_(hub.findings()), memory_(hub.memory()) {}

  /// `spoilt` marks all that the step produces.
  void step(const KernelStepBegan& event, Labels spoilt);
  void receive(const Outbound& outbound, int index, Taint taint);
  void write_clean(const BankAccessed& event);
  /// A recent step turns out to get some elements wrong: those of one chunk, or of all.
  void spoil(const Origin& origin, std::optional<int> chunk, Taint taint);

  void persist(Archive& archive);

 private:
  /// An element that nothing wrote is reported, and so gets its label, when it is first used.
  struct Held {
    Taint taint;
    LaneMask unwritten = kAllLanes;

    static Held written(Taint taint) { return {taint, 0}; }
  };
  using Register = Indexed<Held, kRegisterChunks>;
  /// Where a step's result has gone.
  struct Result {
    Origin origin;
    Register* vector = nullptr;
    Held* scalar = nullptr;
    int chunks = 0;
  };
  struct Core {
    Indexed<Register, kVectorRegisters> vectors{};
    Indexed<Held, kVectorRegisters> scalars{};
    Indexed<Register, 4> predicates{};
    Indexed<Held, kVectorL1Words> l1{};
    /// Longer than the steps that fit in the lanes at once.
    std::array<Result, 8> recent{};
  };
  class Step;

  CheckHub& hub_;
  const Program& program_;
  Findings& findings_;
  MemoryTaint& memory_;
  PerUnit<Core> cores_;
};

}  // namespace ktsim
