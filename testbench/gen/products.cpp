// Chooses shapes, banks, offsets and operands.
#include "testbench/gen/products.h"

#include <algorithm>
#include <array>

namespace ktsim::gen {
namespace {

/// Of a GEMM's rows, columns or blocks, and of the entries that one FILL can count.
constexpr int kMostCount = 255;

/// Random integers, under scales near those of the fp16 data.
Address prequantised(Draft& draft, int entries) {
  Bytes bytes;
  for (int left = entries * int{kEntryWords}; left > 0; --left) {
    Word word = draft.dice.word();
    word.set({31, 0}, 0x7070'7070 | (draft.dice.bits() & 0x0F0F'0F0F));
    bytes.insert(bytes.end(), word.bytes().begin(), word.bytes().end());
  }
  return draft.program.data(bytes);
}

ClusterInstruction load(Draft& draft, Side side, int entries, int bank, int offset) {
  ClusterInstruction instruction = fill(side, {}, entries, bank);
  instruction.eoff = offset;
  instruction.preq = draft.dice.one_in(4);
  instruction.addr = random_operand(draft, instruction);
  return instruction;
}

int random_offset(Draft& draft, int entries) {
  const int last = draft.options.machine.l1_bank_entries - entries;
  return draft.dice.one_in(4)   ? draft.dice.pick({0, last})
         : draft.dice.one_in(2) ? draft.dice.spread(last)
                                : draft.dice.between(0, last);
}

/// The hardware reads a count of zero as one. The FILLs of a shared fetch stay alike.
void send(Draft& draft, NodeId cluster, ClusterInstruction step) {
  for (int* count : {&step.n, &step.gm, &step.gn, &step.nk}) {
    if (*count == 1 && step.npeer == 0 && draft.dice.one_in(4)) *count = 0;
  }
  draft.program.send(cluster, step);
}

}  // namespace

Shape random_shape(Draft& draft, bool may_be_large) {
  Random& dice = draft.dice;
  const Machine& machine = draft.options.machine;
  // A large tile now and then gives a sweep that outlasts the next FILL.
  Shape size = dice.one_in(5) ? Shape{dice.between(6, 14), dice.between(6, 14), dice.between(1, 2)}
                              : Shape{dice.between(1, 4), dice.between(1, 4), dice.between(1, 4)};
  if (may_be_large && draft.chooses(Choice::kLargeProduct)) {
    size = {dice.between(1, 2), dice.between(1, 2), 1};
    const int longest =
        dice.one_in(2) ? dice.spread(kMostCount) : dice.between(kMostCount / 4, kMostCount);
    *dice.pick({&size.gm, &size.gn, &size.nk}) = dice.one_in(6) ? kMostCount : std::max(longest, 1);
  }
  const int entries = std::min(machine.l1_bank_entries, kMostCount);
  size.nk = std::min(size.nk, entries);
  // Under `pump-odd-nk` the array would read entries that nothing has filled.
  if (machine.pumped && machine.errata.pump_odd_nk && size.nk > 2) size.nk -= size.nk % 2;
  size.gm = std::min({size.gm, entries / size.nk, machine.tile_capacity});
  size.gn = std::min({size.gn, entries / size.nk, machine.tile_capacity / size.gm});
  return size;
}

Product random_product(Draft& draft, Shape size, int most_chunks) {
  Random& dice = draft.dice;
  const int banks = draft.options.machine.l1_banks;
  Product steps;
  ClusterInstruction sweep = gemm(size.gm, size.gn, size.nk);
  sweep.anchor += dice.pick({0, 0, 0, -9, -2, 3});
  sweep.abank = dice.below(banks);
  sweep.bbank = dice.below(banks);
  // With one bank, a second chunk would be filled over the first one's sweep.
  for (int chunk = banks > 1 ? dice.between(1, most_chunks) : 1; chunk > 0; --chunk) {
    if (steps.empty() || draft.careful()) {
      sweep.abank = (sweep.abank + 1) % banks;
      sweep.bbank = (sweep.bbank + 1) % banks;
      sweep.aoff = random_offset(draft, size.gm * size.nk);
      sweep.boff = random_offset(draft, size.gn * size.nk);
    }
    sweep.acc = !steps.empty();
    std::array fills{load(draft, Side::kA, size.gm * size.nk, sweep.abank, sweep.aoff),
                     load(draft, Side::kB, size.gn * size.nk, sweep.bbank, sweep.boff)};
    if (dice.one_in(2)) std::swap(fills[0], fills[1]);
    steps.insert(steps.end(), {fills[0], fills[1], sweep});
  }
  return steps;
}

Address random_operand(Draft& draft, const ClusterInstruction& load) {
  return load.preq ? prequantised(draft, load.n) : draft.input(load.n * kFp16EntryWords);
}

void send_product(Draft& draft, NodeId cluster, const Product& steps) {
  for (const ClusterInstruction& step : steps) send(draft, cluster, step);
}

void finish(Draft& draft, NodeId cluster, Product steps, ClusterInstruction last) {
  ClusterInstruction& sweep = steps.back();
  last.fuse = (sweep.acc || sweep.nk > 2) && draft.dice.one_in(2);
  if (last.fuse) {
    sweep.emit = true;
    sweep.addr = last.addr;
    sweep.dnode = last.dnode;
    sweep.dst = last.dst;
    sweep.dbuf = last.dbuf;
    sweep.dflags = last.dflags;
    sweep.dack = last.dack;
  }
  send_product(draft, cluster, steps);
  send(draft, cluster, last);
}

void finish_to_memory(Draft& draft, NodeId cluster, const Product& steps, Shape size) {
  finish(draft, cluster, steps, drain(draft.output(size.sub_tiles()), size.sub_tiles()));
}

}  // namespace ktsim::gen
