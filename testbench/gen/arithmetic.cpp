// Strings together snippets, each of which is safe after any other.
#include "testbench/gen/arithmetic.h"

#include <algorithm>

#include "testbench/gen/corners.h"

namespace ktsim::gen {
namespace {

using enum VectorOp;

class Snippets {
 public:
  Snippets(Draft& draft, const Layout& layout)
      : draft_(draft), dice_(draft.dice), options_(draft.options), layout_(layout) {
    using enum Choice;
    const bool computes = !plain_ops_.empty();
    const bool predicates = !compares_.empty();
    const auto offer = [&](Snippet snippet, bool possible, Choice choice, int share = 1) {
      if (possible) menu_.emplace_back(snippet, (options_.weights[choice] + share - 1) / share);
    };
    offer(&Snippets::single, computes, kAlu);
    offer(&Snippets::compare, predicates, kCompare, 2);
    offer(&Snippets::predicate_test, predicates && options_.allows(kRed), kCompare, 2);
    offer(&Snippets::chains, computes && !options_.plain && options_.allows(kSetMode), kChain);
    offer(&Snippets::reduction, options_.allows(kRed), kReduction);
    offer(&Snippets::move, !moves_.empty(), kMove);
    offer(&Snippets::load_or_store, true, kLoadStore);
    offer(&Snippets::scalar, options_.allows(kSetI), kScalar);
    offer(&Snippets::length, options_.allows(kSetVl), kLength);
    offer(&Snippets::pause, options_.allows(kSetMode) && (options_.plain || !computes), kScalar);
    offer(&Snippets::long_loop, computes && options_.allows(VectorOp::kLoop), kLongLoop);
    offer(&Snippets::dependency, computes, kDependency);
    offer(&Snippets::rounding, options_.allows(kSetI) && options_.allows(kAdd), kRounding);
  }

  Kernel any() {
    return (this->*dice_.weighted(menu_, [](const auto& entry) { return entry.second; }).first)();
  }

 private:
  using Snippet = Kernel (Snippets::*)();

  VectorOp one_of(const std::vector<VectorOp>& ops) {
    return dice_.weighted(ops, [&](VectorOp op) { return options_.weights[op]; });
  }
  int reg_but(int taken) {
    int other = reg();
    while (other == taken) other = reg();
    return other;
  }
  int reg() { return layout_.registers[dice_.below(kLiveRegisters)]; }
  int predicate() { return compares_.empty() ? 0 : dice_.below(4); }

  /// An ALU word but for its opcode. `usual` is the source of most operands: a register at a
  /// chain's head, and else the chain.
  VectorInstruction operands(Source usual) {
    VectorInstruction word{.vd = reg(), .va = reg(), .vb = reg(), .vc = reg(), .pr = predicate()};
    const auto source = [&](int& index) {
      if (!dice_.one_in(4)) return usual;
      if (options_.allows(kSetI)) return dice_.pick({Source::kScalar, Source::kConstant});
      index = dice_.below(3);  // Only a VSETI sets the fourth constant.
      return Source::kConstant;
    };
    word.sa = source(word.va);
    word.sb = source(word.vb);
    word.sc = source(word.vc);
    if (!compares_.empty() && dice_.one_in(3)) word.pm = dice_.below(4);
    return word;
  }

  VectorInstruction arithmetic(Source usual) {
    VectorInstruction word = operands(usual);
    word.op = one_of(plain_ops_);
    return word;
  }

  VectorInstruction comparison(Source usual) {
    VectorInstruction word = operands(usual);
    word.op = one_of(compares_);
    return word;
  }

  VectorInstruction stage(Source usual) {
    return !compares_.empty() && dice_.one_in(8) ? comparison(usual) : arithmetic(usual);
  }

  void let_results_land(Kernel& kernel, Mode mode = Mode::kFlat) {
    if (draft_.careful()) kernel.add(vsetmode(mode));
  }

  Kernel single() { return {arithmetic(Source::kVector)}; }

  Kernel pause() {
    Kernel kernel;
    let_results_land(kernel);
    return kernel;
  }

  Kernel compare() {
    const VectorInstruction first = comparison(Source::kVector);
    Kernel kernel{first};
    let_results_land(kernel);
    if (plain_ops_.empty()) return kernel;
    VectorInstruction masked = arithmetic(Source::kVector);
    masked.pr = first.pr;
    masked.pm = dice_.between(1, 3);
    return kernel.add(masked);
  }

  /// The result is broadcast, so that it can reach the output.
  Kernel predicate_test() {
    const VectorInstruction first = comparison(Source::kVector);
    const int into = reg();
    Kernel kernel{first};
    let_results_land(kernel);
    kernel.add({.op = kRed,
                .vd = into,
                .pr = dice_.one_in(4) ? predicate() : first.pr,
                .kind = dice_.pick({Reduction::kAny, Reduction::kAll})});
    if (!options_.allows(kBcast)) return kernel;
    return kernel.add({.op = kBcast, .vd = reg(), .va = into, .sa = Source::kScalar});
  }

  Kernel chains() {
    const Mode mode = dice_.pick({Mode::kD2, Mode::kD4});
    Kernel kernel{vsetmode(mode)};
    for (int left = dice_.between(1, 3); left > 0; --left) {
      kernel.add(stage(Source::kVector));
      for (int rest = mode == Mode::kD2 ? 1 : 3; rest > 0; --rest)
        kernel.add(stage(Source::kChain));
      if (left > 1) let_results_land(kernel, mode);
    }
    return kernel.add(vsetmode(Mode::kFlat));
  }

  Kernel reduction() {
    Kernel kernel;
    if (options_.allows(kSetVl)) {
      kernel.set_length(kChunkLanes * dice_.between(1, kRegisterChunks), layout_.spare());
    }
    kernel.add(vsetmode(Mode::kTree));
    for (int left = dice_.between(1, 2); left > 0; --left) {
      kernel.add({.op = kRed,
                  .vd = reg(),
                  .va = reg(),
                  .vb = reg(),
                  .pr = predicate(),
                  .kind = static_cast<Reduction>(dice_.below(static_cast<int>(Reduction::kAny)))});
    }
    return kernel.add(vsetmode(Mode::kFlat));
  }

  DataType type() { return !options_.plain && dice_.one_in(4) ? DataType::kFp32 : DataType::kFp16; }

  VectorInstruction move_word() {
    VectorInstruction word = operands(Source::kVector);
    word.op = one_of(moves_);
    word.va = reg();
    word.dt = type();
    word.sa = dice_.pick({Source::kVector, Source::kScalar});
    return word;
  }

  Kernel move() { return {move_word()}; }

  VectorInstruction access(VectorOp op, int vd) {
    return {.op = op,
            .vd = vd,
            .dt = type(),
            .ad = layout_.ad(dice_.pick({Role::kLinear, Role::kStrided})),
            .off = layout_.operands - layout_.origin};
  }

  Kernel load_or_store() {
    const VectorOp op = dice_.pick({kLd, kLd, kSt});
    return {access(op, reg())};
  }

  Kernel scalar() {
    Kernel kernel{
        {.op = kSetI, .vd = reg(), .sa = dice_.pick({Source::kVector, Source::kConstant})}};
    kernel.words.push_back(random_scalar(dice_));
    return kernel;
  }

  Kernel length() {
    return Kernel().set_length(dice_.one_in(2) ? dice_.between(1, kMaxVectorLength)
                                               : std::max(dice_.spread(kMaxVectorLength), 1),
                               layout_.spare());
  }

  /// It counts its passes in a register. A short vector keeps that quick.
  Kernel long_loop() {
    const int passes = dice_.spread(options_.passes);
    Kernel kernel;
    if (passes > 2 * kChunkLanes && options_.allows(kSetVl))
      kernel.set_length(dice_.between(1, kChunkLanes), layout_.spare());
    VectorInstruction word = arithmetic(Source::kVector);
    if (options_.allows(kAdd))
      word = {.op = kAdd, .vd = word.vd, .va = word.vd, .vc = 1, .sc = Source::kConstant};
    return kernel.repeat(passes, {word}, layout_.spare());
  }

  /// A word reads what another has written a chosen number of words before.
  Kernel dependency() {
    const int target = reg();
    const int makes = dice_.below(4);
    VectorInstruction word = makes == 0                      ? access(kLd, target)
                             : makes == 1 && !moves_.empty() ? move_word()
                                                             : arithmetic(Source::kVector);
    word.vd = target;
    if (word.op == kBcast) word.sa = Source::kScalar;
    Kernel kernel{word};
    for (int between = dice_.pick({0, 0, 0, 1, 1, 2, 3, 5}); between > 0; --between) {
      word = arithmetic(Source::kVector);
      if (word.vd == target) word.vd = reg_but(target);
      kernel.add(word);
    }
    const int uses = dice_.below(5);
    if (uses == 0) return kernel.add(access(kSt, target));
    word = uses == 1 && !moves_.empty() ? move_word() : arithmetic(Source::kVector);
    const VectorOpcode& row = opcode_row(word.op);
    if (word.is_alu() && uses == 4 && row.has_operand("vc")) {
      word.vc = target;
      word.sc = Source::kVector;
    } else if (word.is_alu() && uses >= 3 && row.has_operand("vb")) {
      word.vb = target;
      word.sb = Source::kVector;
    } else {
      word.va = target;
      word.sa = Source::kVector;
    }
    return kernel.add(word);
  }

  Kernel rounding() {
    const int vd = reg();
    const int first = reg();
    const int second = reg_but(first);
    const int kind = dice_.below(6);
    const bool multiplies = kind == 0 && options_.allows(kMul);
    const bool stores = kind == 1;
    const OperandPair values = multiplies ? corner_factors(dice_)
                               : stores   ? OperandPair{corner_of_fp16(dice_), 0}
                                          : corner_terms(dice_);
    const VectorOp op = multiplies ? kMul : kind == 2 && options_.allows(kFma) ? kFma : kAdd;
    Kernel kernel;
    kernel.set_scalar(first, values.first).set_scalar(second, values.second);
    kernel.add({op, vd, first, multiplies ? second : 1, second, Source::kScalar,
                multiplies ? Source::kScalar : Source::kConstant, Source::kScalar});
    if (stores) {
      const int off = layout_.operands - layout_.origin;
      return kernel.add(
          {vst(vd, layout_.ad(Role::kLinear), off), vld(vd, layout_.ad(Role::kLinear), off)});
    }
    // The difference from the first operand brings the last place within reach of fp16.
    if (multiplies || !options_.allows(kSub)) return kernel;
    return kernel.add({.op = kSub, .vd = vd, .va = vd, .vc = first, .sc = Source::kScalar});
  }

  Draft& draft_;
  Random& dice_;
  const Options& options_;
  const Layout& layout_;
  std::vector<VectorOp> plain_ops_ = options_.allowed([](const VectorOpcode& row) {
    return row.op_class == OpClass::kAlu && !is_compare(row.lane_op);
  });
  std::vector<VectorOp> compares_ = options_.compares();
  std::vector<VectorOp> moves_ =
      options_.allowed([](const VectorOpcode& row) { return row.op_class == OpClass::kMove; });
  std::vector<std::pair<Snippet, int>> menu_;
};

}  // namespace

Kernel random_arithmetic(Draft& draft, const Layout& layout) {
  constexpr int kLongestBody = 15;
  Random& dice = draft.dice;
  Snippets snippets(draft, layout);
  Kernel kernel;
  const int words = dice.between((draft.options.length + 1) / 2, draft.options.length);
  while (kernel.size() < words) {
    Kernel piece = snippets.any();
    const bool loops = draft.options.allows(kLoop) && draft.chooses(Choice::kLoop);
    if (loops && dice.one_in(2)) piece.add(snippets.any());
    if (loops && piece.size() > 0 && piece.size() <= kLongestBody && !piece.loops) {
      kernel.repeat(std::min(dice.between(0, 3), draft.options.passes), piece, layout.spare());
    } else {
      kernel.add(piece);
    }
  }
  return kernel;
}

}  // namespace ktsim::gen
