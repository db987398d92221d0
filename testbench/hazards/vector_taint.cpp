// What each kernel word does to taint.
#include "testbench/hazards/vector_taint.h"

#include <fmt/core.h>

#include <bit>

#include "isa/vector/datapath.h"

namespace ktsim {

class VectorTaint::Step {
 public:
  Step(VectorTaint& owner, const KernelStepBegan& event, Labels spoilt)
      : owner_(owner),
        core_(owner.cores_[event.node]),
        event_(event),
        step_(event.step),
        word_(event.step.instruction),
        state_(event.state),
        spoilt_(Taint::whole(spoilt)),
        result_(core_.recent[step_.origin.step % core_.recent.size()]) {
    result_ = {step_.origin, nullptr, nullptr, step_.chunks};
  }

  void run() {
    switch (word_.op) {
      case VectorOp::kCvt:
      case VectorOp::kShuf:
      case VectorOp::kBcast: move(); break;
      case VectorOp::kRed: reduce(); break;
      case VectorOp::kLd: load(); break;
      case VectorOp::kSt: store(); break;
      case VectorOp::kFill: fill(); break;
      case VectorOp::kDrain: drain(); break;
      case VectorOp::kSetI:
        if (word_.sa != Source::kConstant) core_.scalars[word_.vd] = Held::written({});
        break;
      case VectorOp::kSetVl:
      case VectorOp::kLoop: scalar(word_.va); break;
      default:
        if (word_.is_alu() && !step_.chain.discarded) chain();
        break;
    }
  }

 private:
  Taint use(const Held& held, LaneMask lanes, const char* what, int index) {
    const Taint taint = held.taint.within(lanes);
    if ((held.unwritten & lanes) == 0) return taint;
    const Sighting sighting{Hazard::kUnwrittenRead, step_.origin, {}, event_.cycle, {index, index}};
    const std::size_t finding = owner_.findings_.report(sighting, [what](const Extent& extent) {
      return fmt::format("It reads elements of {} {} that nothing has written.", what,
                         extent.range());
    });
    return taint |
           Taint{owner_.findings_.label(finding), static_cast<LaneMask>(held.unwritten & lanes)};
  }
  Taint vector(int index, int chunk, LaneMask lanes = kAllLanes) {
    return use(core_.vectors[index][chunk], lanes, "vector register", index);
  }
  Taint scalar(int index) {
    return use(core_.scalars[index], 1, "scalar register", index).spread();
  }
  Taint predicate(int index, int chunk) {
    return use(core_.predicates[index][chunk], state_.live_lanes(chunk), "predicate register",
               index);
  }
  Taint l1(int word) { return use(core_.l1[word], kAllLanes, "L1 word", word); }

  void set_vector(int index, int chunk, Taint taint) {
    result_.vector = &core_.vectors[index];
    core_.vectors[index][chunk] = Held::written(taint | spoilt_);
  }
  void set_scalar(Taint taint) {
    result_.scalar = &core_.scalars[word_.vd];
    *result_.scalar = Held::written((taint | spoilt_).spread());
  }

  /// What the scalar operands of all of a chain's words bring to every element.
  Taint chain_scalars() {
    Taint taint = spoilt_;
    for (int index = 0; index < step_.chain.depth; ++index) {
      const Stage& stage = step_.chain.stages[index];
      const auto word =
          VectorInstruction::unpack(state_.kernel[(step_.origin.pc + index) % kKernelWords]);
      const std::array registers{word.va, word.vb, word.vc};
      for (std::size_t operand = 0; operand < registers.size(); ++operand) {
        if (stage.sources[operand] == Source::kScalar && stage.uses(operand))
          taint |= scalar(registers[operand]);
      }
    }
    return taint;
  }

  void chain() {
    const Chain& chain = step_.chain;
    const Stage& head = chain.stages[0];
    const Taint common = chain_scalars();
    std::array<int, 3> vectors{};
    std::size_t count = 0;
    for (std::size_t operand = 0; operand < vectors.size(); ++operand) {
      if (head.sources[operand] == Source::kVector && head.uses(operand))
        vectors[count++] = chain.operands[operand];
    }
    Register& target = chain.compares ? core_.predicates[chain.pr] : core_.vectors[chain.vd];
    result_.vector = &target;
    for (int chunk = 0; chunk < step_.chunks; ++chunk) {
      const LaneMask live = state_.live_lanes(chunk);
      Taint taint = common.within(live);
      for (const int index : std::span(vectors).first(count)) taint |= vector(index, chunk, live);
      // The predicate's bits are not looked at, so such a word may have written any live element.
      if (chain.is_predicated()) taint |= predicate(chain.pr, chunk) | target[chunk].taint;
      target[chunk] = {taint | target[chunk].taint.within(~unsigned{live}),
                       static_cast<LaneMask>(target[chunk].unwritten & ~live)};
    }
  }

  void move() {
    if (broadcasts_to_scalar(word_)) {
      set_scalar(vector(word_.va, 0, 1));
      return;
    }
    for (int chunk = 0; chunk < step_.chunks; ++chunk) {
      Taint taint = word_.op == VectorOp::kBcast ? scalar(word_.va) : vector(word_.va, chunk);
      if (word_.op == VectorOp::kShuf) {
        taint.lanes =
            std::rotr(taint.lanes, static_cast<int>(state_.scalars[word_.vb].bits % kLanes));
        taint |= scalar(word_.vb);
      }
      set_vector(word_.vd, chunk, taint);
    }
  }

  void reduce() {
    Taint sum;
    for (int chunk = 0; chunk < step_.chunks; ++chunk) {
      if (word_.kind >= Reduction::kAny) {
        sum |= predicate(word_.pr, chunk);
        continue;
      }
      const Taint leaves = vector(word_.va, chunk);
      sum |= leaves;
      if (word_.kind == Reduction::kExpSum) {
        set_vector(word_.vb, chunk, leaves);
      } else if (folds_half_chunks(word_.kind)) {
        sum |= vector(word_.vb, chunk);
      }
    }
    set_scalar(sum);
  }

  /// An fp32 element spans two of a word's lanes, and that is not followed: it taints them all.
  void load() {
    Walk walk(state_.descriptors[word_.ad], word_.off);
    for (int chunk = 0; chunk < step_.chunks; ++chunk) {
      Taint taint = l1(l1_word(walk.take()));
      if (word_.dt == DataType::kFp32) taint = (taint | l1(l1_word(walk.take()))).spread();
      set_vector(word_.vd, chunk, taint);
    }
  }

  void store() {
    Walk walk(state_.descriptors[word_.ad], word_.off);
    for (int chunk = 0; chunk < step_.chunks; ++chunk) {
      const Taint taint = vector(word_.vd, chunk) | spoilt_;
      for (int word = 0; word < words_a_chunk(word_.dt); ++word) {
        core_.l1[l1_word(walk.take())] =
            Held::written(word_.dt == DataType::kFp32 ? taint.spread() : taint);
      }
    }
  }

  [[nodiscard]] int transfer_words() const {
    return static_cast<int>(state_.descriptors[word_.ad].length());
  }

  MemoryTaint& memory_at(Address word) {
    return owner_.memory_.serving(owner_.program_, step_.origin.node, word);
  }

  void fill() {
    Walk walk(state_.descriptors[word_.ad]);
    for (int index = 0, words = transfer_words(); index < words; ++index) {
      const Address from = walk.take();
      core_.l1[l1_word(word_.l1 + index)] =
          Held::written(memory_at(from).read(from, &step_.origin) | spoilt_);
    }
  }

  void drain() {
    const auto outbound = outbound_of(owner_.program_.context(), step_, state_);
    Walk walk(state_.descriptors[word_.ad]);
    for (int index = 0, words = transfer_words(); index < words; ++index) {
      const Taint taint = l1(l1_word(word_.l1 + index)) | spoilt_;
      const Address to = walk.take();
      outbound ? owner_.deliver_(*outbound, index, taint) : memory_at(to).write(to, taint);
    }
  }

  VectorTaint& owner_;
  Core& core_;
  const KernelStepBegan& event_;
  const KernelStep& step_;
  const VectorInstruction& word_;
  const VectorState& state_;
  Taint spoilt_;
  Result& result_;
};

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
