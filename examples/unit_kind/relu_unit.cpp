// A kind of unit of one's own. LOAD reads fp16 into its L1, and RELU writes it out with no
// negatives.
#include <deque>

#include "isa/unit/fast_unit.h"
#include "isa/vector/transfers.h"
#include "sc_models/core/unit_timing.h"
#include "testbench/cli/command_main.h"

namespace {

using namespace ktsim;

// What an instruction is, and what it means.

constexpr int kWords = 255;

enum class Op : std::uint8_t { kLoad = 1, kRelu = 2 };

struct Instruction {
  Op op{};
  Address addr;
  int n = 0;  ///< Words, from the start of L1.

  [[nodiscard]] int words() const { return op == Op::kLoad || op == Op::kRelu ? n : 0; }
  [[nodiscard]] Address address(int word) const { return addr + word * kWordBytes; }
  [[nodiscard]] InstructionTraits traits() const { return {.reads_memory = op == Op::kLoad}; }

  static constexpr auto fields() {
    return std::tuple{field("", &Instruction::op, 255, 252),
                      field("addr", &Instruction::addr, 47, 8), field("n", &Instruction::n, 7, 0)};
  }
};

std::string to_string(const Instruction& instruction) {
  const std::string name = instruction.op == Op::kLoad ? "LOAD"
                           : instruction.op == Op::kRelu
                               ? "RELU"
                               : "OP_" + std::to_string(static_cast<int>(instruction.op));
  return name + fields_text(instruction);
}

/// The two flits with which a RELU writes one word.
std::array<Flit, 2> rectified(BankPort& l1, const Instruction& relu, int index, Cycle cycle,
                              const Origin& origin, NodeId memory) {
  Word word;
  const std::byte* words = l1.read(BankAccess::one(cycle, index, BankUse::kDrain, origin)).bank;
  std::copy_n(words + index * kWordBytes, kWordBytes, word.bytes().begin());
  for (int low = 0; low < 256; low += 16) {
    if (word.get({low + 15, low + 15}) != 0) word.set({low + 15, low}, 0);
  }
  return {word_write_flit(origin, memory, relu.address(index)),
          word_data_flit(origin, memory, word)};
}

// The fast mode does each instruction whole.

class FastRelu final : public FastUnitOf<Instruction> {
  using FastUnitOf::FastUnitOf;

  std::variant<Result, Blockage> execute(const Instruction& instruction,
                                         bool /*resumed*/) override {
    for (int index = 0; index < instruction.words(); ++index) {
      if (instruction.op == Op::kRelu) {
        for (const Flit& flit : rectified(l1_, instruction, index, kNever, origin_, memory_port_))
          fabric_.send(flit);
        continue;
      }
      Word word;
      fabric_.read(origin_, instruction.address(index).word_aligned(), word.bytes());
      l1_.write(BankAccess::one(kNever, index, BankUse::kFill, origin_), word.bytes());
    }
    return Result{};
  }

  Bank l1_{context_, {node_, BankSide::kVector}};
};

// The timed mode sends a flit a cycle, and retires when memory has answered for every word.

class ReluTiming final : public UnitTiming {
 public:
  ReluTiming(const Context& context, NodeId node, Wire& wire, const std::vector<BankPort*>& banks)
      : UnitTiming(context, node, wire), l1_(*banks.at(0)) {}

 private:
  void step(Cycle cycle, bool may_send) override {
    if (!running_ && (running_ = take_instruction<Instruction>(cycle))) begun_ = answered_ = 0;
    if (const Flit* flit = received(cycle)) {
      if (flit->header.type == FlitType::kReadResponse && flit->header.txn < kWords)
        l1_.write(BankAccess::of(cycle, flit->header.txn, *flit), flit->payload.bytes());
      ++answered_;
      pop_received(cycle);
    }
    if (!running_) return;
    if (outbound_.empty() && begun_ < running_->words()) begin_word(begun_++, cycle);
    note(may_send && !outbound_.empty() ? Activity::kBusy : Activity::kWaitsForMemory, cycle);
    if (may_send && !outbound_.empty()) {
      send(outbound_.front(), cycle);
      outbound_.pop_front();
      agenda().again();
    } else if (outbound_.empty() && answered_ >= running_->words()) {
      retire({}, cycle);
      note(Activity::kIdle, cycle + 1);
      running_.reset();
    }
  }

  void begin_word(int index, Cycle cycle) {
    if (running_->op == Op::kLoad) {
      outbound_ = {word_read_flit(origin(), memory_port(), running_->address(index), index)};
    } else {
      const auto [request, data] = rectified(l1_, *running_, index, cycle, origin(), memory_port());
      outbound_ = {request, data};
    }
  }

  BankPort& l1_;
  std::optional<Instruction> running_;
  std::deque<Flit> outbound_;
  int begun_ = 0;
  int answered_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  add_unit_kind(
      {.token = "rel",
       .name = "rectifier",
       .module = "rectifier",
       .list = "rectifiers",
       .code = 'R' << 8 | 'L',
       .instructions = InstructionSet::of<Instruction>(),
       .banks =
           [](const Machine& /*machine*/) { return std::vector{BankShape{.entries = kWords}}; },
       .fast = construct<FastRelu>,
       .timed = construct<ReluTiming>});
  return command_main(argc, argv);
}
