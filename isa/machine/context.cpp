// Chooses the datapaths for a run.
#include "isa/machine/context.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/machine/unit_kind.h"
#include "isa/numerics/mxfp7.h"
#include "isa/numerics/standard_rounding.h"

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

void Context::quantise(const Origin& origin, Address from, std::span<const std::byte> fp16,
                       std::span<Entry> out) const {
  constexpr Fp16 kInfinity{0x7C00};
  static const std::uint8_t kLeastScale = numerics::choose_scale(kInfinity);
  const StandardRounding rounding;
  matrix_->quantise(fp16, out);
  if (!observed<NonFiniteQuantised>()) return;
  for (std::size_t index = 0; index < out.size(); ++index) {
    if (std::ranges::max(out[index].scales) < kLeastScale) continue;
    std::array<std::uint16_t, kEntryLanes * kBlockLength> values{};
    std::memcpy(values.data(), &fp16[index * kFp16EntryBytes], kFp16EntryBytes);
    NonFiniteQuantised event{origin, from + index * kFp16EntryBytes};
    for (std::size_t at = 0; at < values.size(); ++at) {
      if ((values[at] & kInfinity.bits) == kInfinity.bits)
        event.lanes |= static_cast<LaneMask>(1U << at / kBlockLength);
    }
    if (event.lanes != 0) emit(event);
  }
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
