// Moves taint as each step's description says that it moves values.
#include "testbench/hazards/vector/vector_taint.h"

#include <fmt/format.h>

#include <bit>

#include "isa/vector/transfers.h"

namespace ktsim {

class VectorTaint::Step {
 public:
  Step(VectorTaint& owner, const KernelStepBegan& event, Labels spoilt)
      : owner_(owner),
        core_(owner.cores_[event.node]),
        event_(event),
        step_(event.step),
        state_(event.state),
        spoilt_(Taint::whole(spoilt)),
        result_(core_.recent[step_.origin.step % core_.recent.size()]) {
    result_ = {step_.origin, nullptr, nullptr, step_.chunks};
  }

  void run() {
    const OpClass op_class = step_.instruction.op_class();
    if (op_class == OpClass::kLoad) return load();
    if (op_class == OpClass::kStore) return store();
    if (op_class == OpClass::kFill) return fill();
    if (op_class == OpClass::kDrain) return drain();
    if (step_.chain.discarded) return;
    follow(step_.result);
    follow(step_.leaves);
  }

 private:
  [[gnu::always_inline]] Taint use(const Held& held, LaneMask lanes, const char* what, int index) {
    return (held.unwritten & lanes) == 0 ? held.taint.within(lanes)
                                         : use_unwritten(held, lanes, what, index);
  }
  Taint use_unwritten(const Held& held, LaneMask lanes, const char* what, int index) {
    const Taint taint = held.taint.within(lanes);
    const Sighting sighting{Hazard::kUnwrittenRead, step_.origin, {}, event_.cycle, {index, index}};
    const std::size_t finding = owner_.findings_.report(sighting, [what](const Extent& extent) {
      return fmt::format("It reads elements of {} {} that nothing has written.", what,
                         extent.range());
    });
    return taint |
           Taint{owner_.findings_.label(finding), static_cast<LaneMask>(held.unwritten & lanes)};
  }
  Taint l1(int word) { return use(core_.l1[word], kAllLanes, "L1 word", word); }

  template <class Source>
  static Taint joined(unsigned registers, const Source& source) {
    Taint taint;
    for (; registers != 0; registers &= registers - 1) taint |= source(std::countr_zero(registers));
    return taint;
  }

  /// What an erratum picks up by chance is its own finding, even if nothing has written it.
  Taint predicate(int index, int chunk, LaneMask lanes) {
    const Held& held = core_.predicates[index][chunk];
    return step_.erratum != StepErratum::kNone ? held.taint.within(lanes)
                                               : use(held, lanes, "predicate register", index);
  }

  /// What the vectors and predicates among a flow's sources bring to one chunk.
  Taint sources(const Flow& flow, int chunk) {
    const LaneMask lanes = flow.lanes(chunk);
    return joined(flow.vectors,
                  [&](int index) {
                    return use(core_.vectors[index][chunk], lanes, "vector register", index);
                  }) |
           joined(flow.predicates, [&](int index) { return predicate(index, chunk, lanes); });
  }

  /// Nearly every step takes whole chunks of vectors that are written and sound.
  [[nodiscard]] bool is_plain(const Flow& flow) const {
    unsigned marked =
        flow.predicates | static_cast<unsigned>(flow.pm | flow.elements % kChunkLanes);
    for (unsigned left = flow.vectors; left != 0; left &= left - 1) {
      for (const Held& held : std::span(core_.vectors[std::countr_zero(left)].data(),
                                        static_cast<std::size_t>(flow.chunks())))
        marked |= unsigned{held.unwritten} | held.taint.lanes;
    }
    return marked == 0 && !flow.lag;
  }

  void follow(const Flow& flow) {
    Taint common = spoilt_ | joined(flow.scalars, [&](int index) {
                     return use(core_.scalars[index], 1, "scalar register", index).spread();
                   });
    if (flow.file == Flow::File::kNone) return;
    const bool plain = is_plain(flow);
    if (flow.file == Flow::File::kScalar) {
      for (int chunk = 0; !plain && chunk < flow.chunks(); ++chunk) common |= sources(flow, chunk);
      result_.scalar = &core_.scalars[flow.target];
      *result_.scalar = Held::written(common.spread());
      return;
    }
    Register& target = flow.file == Flow::File::kPredicate ? core_.predicates[flow.target]
                                                           : core_.vectors[flow.target];
    result_.vector = &target;
    if (plain) {
      std::fill_n(target.begin(), flow.chunks(), Held::written(common.within(kAllLanes)));
      return;
    }
    Taint earlier = flow.lag ? core_.vectors[flow.lag->vector][flow.lag->chunk].taint : Taint{};
    for (int chunk = 0; chunk < flow.chunks(); ++chunk) {
      const LaneMask lanes = flow.lanes(chunk);
      Taint taint = sources(flow, chunk);
      if (flow.lag) std::swap(taint, earlier);
      taint.lanes = std::rotr(taint.lanes, flow.rotation);
      taint |= common.within(lanes);
      // The predicate's bits are not looked at, so any element may have been written, or left.
      if (flow.pm != 0) taint |= predicate(flow.pr, chunk, lanes) | target[chunk].taint;
      target[chunk] = {taint | target[chunk].taint.within(~unsigned{lanes}),
                       static_cast<LaneMask>(target[chunk].unwritten & ~lanes)};
    }
  }

  /// An fp32 element spans two of a word's lanes, and that is not followed: it taints them all.
  [[nodiscard]] Taint converted(Taint taint) const {
    return step_.instruction.dt == DataType::kFp32 ? taint.spread() : taint;
  }

  void load() {
    Register& target = *(result_.vector = &core_.vectors[step_.instruction.vd]);
    WordMoves(step_, state_).for_each([&](const WordMove& move) {
      const Taint before = move.part == 0 ? spoilt_ : target[move.chunk].taint;
      target[move.chunk] = Held::written(before | converted(l1(move.l1)));
    });
  }

  void store() {
    const int source = step_.instruction.vd;
    WordMoves(step_, state_).for_each([&](const WordMove& move) {
      const Held& held = core_.vectors[source][move.chunk];
      const Taint taint = converted(use(held, kAllLanes, "vector register", source) | spoilt_);
      core_.l1[move.l1] = Held::written(taint);
      // The word that the erratum skips is spoilt too, and is written if the store is held up.
      core_.l1[move.meant] = Held::written(taint | core_.l1[move.meant].taint);
    });
  }

  MemoryTaint& memory_at(Address word) { return owner_.memory_.serving(step_.origin.node, word); }

  void fill() {
    WordMoves(step_, state_).for_each_run([&](const WordMove& first, int words) {
      const bool is_clean = !owner_.program_.l2_window(step_.origin.node).enabled &&
                            owner_.memory_.is_clean(first.address, static_cast<std::size_t>(words));
      for (int word = 0; word < words; ++word) {
        const Address address = first.address + static_cast<std::uint64_t>(word) * kWordBytes;
        core_.l1[first.l1 + word] = Held::written(
            is_clean ? spoilt_ : memory_at(address).read(address, &step_.origin) | spoilt_);
      }
    });
  }

  void drain() {
    const auto outbound = outbound_of(owner_.program_.machine(), step_, state_);
    WordMoves(step_, state_).for_each([&](const WordMove& move) {
      const Taint taint = l1(move.l1) | spoilt_;
      outbound ? owner_.hub_.deliver(*outbound, move.index, taint)
               : memory_at(move.address).write(move.address, taint);
    });
  }

  VectorTaint& owner_;
  Core& core_;
  const KernelStepBegan& event_;
  const KernelStep& step_;
  const VectorState& state_;
  Taint spoilt_;
  Result& result_;
};

std::optional<Outbound> outbound_of(const Machine& machine, const KernelStep& step,
                                    const VectorState& state) {
  const VectorInstruction& word = step.instruction;
  if (word.op_class() != OpClass::kDrain || !word.node || step.fault != VectorFault::kNone)
    return std::nullopt;
  const PeerBurst burst(step.origin, word, state.descriptors[word.ad]);
  return Outbound::opened_by(burst.descriptor(), machine, step.words);
}

void VectorTaint::step(const KernelStepBegan& event, Labels spoilt) {
  if (event.step.fault == VectorFault::kNone && !event.step.wedged)
    Step(*this, event, spoilt).run();
}

void VectorTaint::receive(const Outbound& outbound, int index, Taint taint) {
  cores_[outbound.receiver].l1[outbound.whole.offset + index] = Held::written(taint);
}

void VectorTaint::write_clean(const BankAccessed& event) {
  cores_[event.bank.node].l1[event.access.first_entry] = Held::written({});
}

void VectorTaint::spoil(const Origin& origin, std::optional<int> chunk, Taint taint) {
  Core& core = cores_[origin.node];
  const Result& result = core.recent[origin.step % core.recent.size()];
  if (result.origin != origin) return;
  if (result.scalar != nullptr) result.scalar->taint |= taint.spread();
  if (result.vector == nullptr) return;
  for (int index = chunk.value_or(0); index < (chunk ? *chunk + 1 : result.chunks); ++index) {
    (*result.vector)[index].taint |= taint;
  }
}

}  // namespace ktsim
