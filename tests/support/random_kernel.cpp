// Strings together snippets, each of which is safe after any other.
#include "tests/support/random_kernel.h"

#include "isa/vector/state.h"

namespace ktsim::test {
namespace {

using enum VectorOp;

class Snippets {
 public:
  explicit Snippets(Dice& dice) : dice_(dice) {}

  Kernel any() {
    switch (dice_.below(12)) {
      case 0: return compare();
      case 1: return chains();
      case 2: return reduction();
      case 3: return move();
      case 4: return load_or_store();
      case 5: return scalar();
      case 6: return Kernel().set_length(dice_.between(1, kMaxVectorLength));
      case 7: return predicate_test();
      default: return {arithmetic(Source::kVector)};
    }
  }

 private:
  int reg() { return dice_.below(kLiveRegisters); }

  /// `usual` is the source of most operands: a register at a chain's head, and else the chain.
  VectorInstruction arithmetic(Source usual) {
    const auto source = [&] {
      return dice_.one_in(4) ? dice_.pick({Source::kScalar, Source::kConstant}) : usual;
    };
    // Logarithms and roots are rare, since their NaNs would hide all else.
    const VectorOp op = dice_.one_in(8)
                            ? dice_.pick({kExp2, kLog2, kInv, kRsqrt})
                            : static_cast<VectorOp>(dice_.below(static_cast<int>(kCmpLt)));
    return {op,       reg(),    reg(),    reg(),          reg(),
            source(), source(), source(), dice_.below(4), dice_.one_in(3) ? dice_.below(4) : 0};
  }

  VectorInstruction comparison(Source usual) {
    VectorInstruction word = arithmetic(usual);
    word.op = dice_.pick({kCmpLt, kCmpGt, kCmpEq});
    return word;
  }

  void let_results_land(Kernel& kernel, Mode mode = Mode::kFlat) {
    if (dice_.careful()) kernel.add(vsetmode(mode));
  }

  Kernel compare() {
    const VectorInstruction first = comparison(Source::kVector);
    VectorInstruction masked = arithmetic(Source::kVector);
    masked.pr = first.pr;
    masked.pm = dice_.between(1, 3);
    Kernel kernel{first};
    let_results_land(kernel);
    return kernel.add(masked);
  }

  /// The result is broadcast, so that it can reach the output.
  Kernel predicate_test() {
    const VectorInstruction first = comparison(Source::kVector);
    const int into = reg();
    Kernel kernel{first};
    let_results_land(kernel);
    return kernel.add({{.op = kRed,
                        .vd = into,
                        .pr = dice_.one_in(4) ? dice_.below(4) : first.pr,
                        .kind = dice_.pick({Reduction::kAny, Reduction::kAll})},
                       {.op = kBcast, .vd = reg(), .va = into, .sa = Source::kScalar}});
  }

  Kernel chains() {
    const Mode mode = dice_.pick({Mode::kD2, Mode::kD4});
    Kernel kernel{vsetmode(mode)};
    for (int left = dice_.between(1, 3); left > 0; --left) {
      kernel.add(arithmetic(Source::kVector));
      for (int stage = mode == Mode::kD2 ? 1 : 3; stage > 0; --stage) {
        kernel.add(dice_.one_in(8) ? comparison(Source::kChain) : arithmetic(Source::kChain));
      }
      if (left > 1) let_results_land(kernel, mode);
    }
    return kernel.add(vsetmode(Mode::kFlat));
  }

  Kernel reduction() {
    Kernel kernel;
    kernel.set_length(kChunkLanes * dice_.between(1, kRegisterChunks)).add(vsetmode(Mode::kTree));
    for (int left = dice_.between(1, 2); left > 0; --left) {
      kernel.add({.op = kRed,
                  .vd = reg(),
                  .va = reg(),
                  .vb = reg(),
                  .pr = dice_.below(4),
                  .kind = static_cast<Reduction>(dice_.below(6))});
    }
    return kernel.add(vsetmode(Mode::kFlat));
  }

  DataType type() { return dice_.one_in(4) ? DataType::kFp32 : DataType::kFp16; }

  Kernel move() {
    VectorInstruction word = arithmetic(Source::kVector);
    word.op = dice_.pick({kCvt, kShuf, kBcast});
    word.dt = type();
    word.sa = dice_.pick({Source::kVector, Source::kScalar});
    return {word};
  }

  Kernel load_or_store() {
    return {{.op = dice_.pick({kLd, kLd, kSt}),
             .vd = reg(),
             .dt = type(),
             .ad = dice_.pick({kLinearWalk, kStridedWalk})}};
  }

  Kernel scalar() {
    Kernel kernel{
        {.op = kSetI, .vd = reg(), .sa = dice_.pick({Source::kVector, Source::kConstant})}};
    kernel.words.push_back(static_cast<std::uint32_t>(dice_.between(0x3E'0000, 0x40'8000)));
    return kernel;
  }

  Dice& dice_;
};

}  // namespace

Kernel random_arithmetic(Dice& dice) {
  constexpr std::size_t kLongestBody = 15;
  Snippets snippets(dice);
  Kernel kernel;
  for (int left = dice.between(4, 12); left > 0; --left) {
    Kernel piece = snippets.any();
    if (dice.one_in(5) && piece.add(snippets.any()).words.size() <= kLongestBody) {
      kernel.repeat(dice.between(0, 3), piece);
    } else {
      kernel.add(piece);
    }
  }
  return kernel;
}

}  // namespace ktsim::test
