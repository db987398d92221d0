// Chooses the datapaths for a run.
#include "isa/machine/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/base/error.h"
#include "isa/machine/unit_kind.h"
#include "isa/numerics/mxfp7.h"
#include "isa/numerics/standard_rounding.h"

namespace ktsim {
namespace {

/// The same machine, with that mesh's map as its `map`.
Machine seen_from(Machine machine, int mesh) {
  const MeshMap own = machine.map_of(mesh);
  if (own == machine.map) return machine;
  for (std::optional<MeshMap>& each : machine.mesh_maps) {
    if (!each) each = machine.map;
  }
  machine.map = own;
  return machine;
}

}  // namespace

void check_rates(const Machine& machine, const Rates& rates) {
  const Clocks clocks(rates);
  const auto check = [&](Domain domain, const char* key, bool crosses, const char* crossing) {
    if (crosses || clocks.same_rate(domain, Domain::kMesh)) return;
    throw InputError(fmt::format("{} is {} and clock_mhz is {}, which needs {}=true", key,
                                 clocks.mhz(domain), clocks.mhz(Domain::kMesh), crossing));
  };
  check(Domain::kCluster, "cluster_clock_mhz", machine.unit_crossings, "unit_crossings");
  check(Domain::kVector, "vector_clock_mhz", machine.unit_crossings, "unit_crossings");
  check(Domain::kAgent, "agent_clock_mhz", machine.agent_crossings, "agent_crossings");
}

void check_machine(const Machine& machine) {
  check_rates(machine, machine.rates());
  if (const int entries = machine.l1_banks * machine.l1_bank_entries; machine.l1_rams > entries) {
    throw InputError(
        fmt::format("l1_rams is {}, but each RAM needs an entry, and l1_banks={} with "
                    "l1_bank_entries={} gives a "
                    "side only {}",
                    machine.l1_rams, machine.l1_banks, machine.l1_bank_entries, entries));
  }
}

Context::Context(Machine machine, Numerics numerics, std::int64_t step_limit, int mesh)
    : machine_(seen_from(std::move(machine), mesh)),
      numerics_(numerics),
      step_limit_(step_limit),
      mesh_(mesh),
      clocks_(std::make_shared<Clocks>(machine_.rates())),
      sources_([map = machine_.map](const Flit& flit) {
        return instruction_set(map.kind(flit.origin.node)).traits(flit.payload).kernel_word;
      }) {
  if (numerics == Numerics::kReference) machine_.errata = Errata::none();
  matrix_ = make_matrix_arithmetic(numerics, machine_.errata);
  lanes_ = make_lane_arithmetic(numerics, machine_.errata);
  check_machine(machine_);
  // With crossings, rates that are equal now may be changed later.
  if (clocks_->all_same_rate() && !machine_.unit_crossings && !machine_.agent_crossings) return;
  MeshTime time{clocks_.get()};
  for (std::size_t node = 0; node < time.domains.size(); ++node)
    time.domains[node] = domain_of(NodeId::unpack(node));
  events_.convert_with(time);
}

Domain Context::domain_of(NodeId node) const {
  const NodeKind kind = machine_.map.kind(node);
  if (is_unit(kind)) return unit_kind(kind).clock;
  return kind == NodeKind::kMemoryPort ? Domain::kAgent : Domain::kMesh;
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

void Context::peek(Address from, std::span<std::byte> out) const {
  if (!peek_) throw InputError("a unit's model reads memory itself, so it needs a whole machine");
  peek_(from, out);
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
