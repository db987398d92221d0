// Strings together snippets, each of which is safe after any other.
#include "testbench/gen/arithmetic.h"

#include <algorithm>

namespace ktsim::gen {
namespace {

using enum VectorOp;

/// Logarithms, roots and their like are rare, since their NaNs would hide all else.
bool is_rare(const VectorOpcode& row) {
  constexpr std::array kRare{LaneOp::kExp2, LaneOp::kLog2, LaneOp::kInv, LaneOp::kRsqrt};
  return row.op_class == OpClass::kAlu && std::ranges::count(kRare, row.lane_op) != 0;
}

class Snippets {
 public:
  Snippets(Draft& draft, const Layout& layout)
      : draft_(draft), dice_(draft.dice), options_(draft.options), layout_(layout) {
    const bool computes = !common_.empty() || !rare_.empty();
    const bool predicates = !compares_.empty();
    const auto offer = [&](Snippet snippet, bool possible, std::size_t weight = 1) {
      if (possible) menu_.insert(menu_.end(), weight, snippet);
    };
    offer(&Snippets::single, computes, 5);
    offer(&Snippets::compare, predicates);
    offer(&Snippets::predicate_test, predicates && options_.allows(kRed));
    offer(&Snippets::chains, computes && !options_.plain && options_.allows(kSetMode));
    offer(&Snippets::reduction, options_.allows(kRed));
    offer(&Snippets::move, !moves_.empty());
    offer(&Snippets::load_or_store, true);
    offer(&Snippets::scalar, options_.allows(kSetI));
    offer(&Snippets::length, options_.allows(kSetVl));
    offer(&Snippets::pause, options_.allows(kSetMode) && (options_.plain || !computes));
  }

  Kernel any() { return (this->*dice_.pick(menu_))(); }

 private:
  using Snippet = Kernel (Snippets::*)();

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
    const bool rare = common_.empty() || (!rare_.empty() && dice_.one_in(8));
    word.op = dice_.pick(rare ? rare_ : common_);
    return word;
  }

  VectorInstruction comparison(Source usual) {
    VectorInstruction word = operands(usual);
    word.op = dice_.pick(compares_);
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
    if (common_.empty() && rare_.empty()) return kernel;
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

  Kernel move() {
    VectorInstruction word = operands(Source::kVector);
    word.op = dice_.pick(moves_);
    word.va = reg();
    word.dt = type();
    word.sa = dice_.pick({Source::kVector, Source::kScalar});
    return {word};
  }

  Kernel load_or_store() {
    return {{.op = dice_.pick({kLd, kLd, kSt}),
             .vd = reg(),
             .dt = type(),
             .ad = layout_.ad(dice_.pick({Role::kLinear, Role::kStrided})),
             .off = layout_.operands - layout_.origin}};
  }

  Kernel scalar() {
    Kernel kernel{
        {.op = kSetI, .vd = reg(), .sa = dice_.pick({Source::kVector, Source::kConstant})}};
    kernel.words.push_back(random_scalar(dice_));
    return kernel;
  }

  Kernel length() {
    return Kernel().set_length(dice_.between(1, kMaxVectorLength), layout_.spare());
  }

  [[nodiscard]] std::vector<VectorOp> allowed_moves() const {
    std::vector<VectorOp> ops =
        options_.allowed([](const VectorOpcode& row) { return row.op_class == OpClass::kMove; });
    // Their order decides which program a seed stands for.
    std::stable_partition(ops.begin(), ops.end(), [](VectorOp op) { return op != kCvt; });
    return ops;
  }

  Draft& draft_;
  Random& dice_;
  const Options& options_;
  const Layout& layout_;
  std::vector<VectorOp> common_ = options_.allowed([](const VectorOpcode& row) {
    return row.op_class == OpClass::kAlu && !is_compare(row.lane_op) && !is_rare(row);
  });
  std::vector<VectorOp> rare_ = options_.allowed(is_rare);
  std::vector<VectorOp> compares_ = options_.compares();
  std::vector<VectorOp> moves_ = allowed_moves();
  std::vector<Snippet> menu_;
};

}  // namespace

std::uint32_t random_scalar(Random& dice) {
  const auto magnitude = static_cast<std::uint32_t>(dice.between(0x3E'0000, 0x40'8000));
  return dice.one_in(4) ? magnitude | 0x80'0000 : magnitude;
}

Kernel random_arithmetic(Draft& draft, const Layout& layout) {
  constexpr int kLongestBody = 15;
  Random& dice = draft.dice;
  Snippets snippets(draft, layout);
  Kernel kernel;
  const int words = dice.between((draft.options.length + 1) / 2, draft.options.length);
  while (kernel.size() < words) {
    Kernel piece = snippets.any();
    const bool loops = draft.options.allows(kLoop) && dice.one_in(5);
    if (loops && dice.one_in(2)) piece.add(snippets.any());
    if (loops && piece.size() > 0 && piece.size() <= kLongestBody) {
      kernel.repeat(dice.between(0, 3), piece, layout.spare());
    } else {
      kernel.add(piece);
    }
  }
  return kernel;
}

}  // namespace ktsim::gen
