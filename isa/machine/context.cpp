// Chooses the datapaths for a run.
#include "isa/machine/context.h"

#include <utility>

#include "isa/machine/unit_kind.h"

namespace ktsim {

Context::Context(Machine machine, Numerics numerics, std::int64_t step_limit, int mesh)
    : machine_(std::move(machine)),
      numerics_(numerics),
      step_limit_(step_limit),
      mesh_(mesh),
      sources_([map = machine_.map](const Flit& flit) {
        return instruction_set(map.kind(flit.origin.node)).traits(flit.payload).kernel_word;
      }) {
  if (numerics == Numerics::kReference) machine_.errata = Errata::none();
  matrix_ = make_matrix_arithmetic(numerics, machine_.errata);
  lanes_ = make_lane_arithmetic(numerics, machine_.errata);
}

void Context::emit_write(BankId bank, const BankAccess& access,
                         std::span<const std::byte> bytes) const {
  emit(BankAccessed{bank, true, access});
  if (!observed<ValueWritten>()) return;
  using enum ValueWritten::Place;
  const auto place = bank.side == BankSide::kVector ? kL1Word
                     : bank.side == BankSide::kA    ? kEntryA
                                                    : kEntryB;
  const std::size_t size = bytes.size() / static_cast<std::size_t>(access.entries);
  for (int entry = access.first_entry; !bytes.empty(); ++entry, bytes = bytes.subspan(size)) {
    emit(ValueWritten{access.from, bank.node, access.origin, place, entry, bank.bank,
                      bytes.first(size)});
  }
}

}  // namespace ktsim
