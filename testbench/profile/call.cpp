// Adds a round's instructions to a call's sums.
#include "testbench/profile/call.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "isa/machine/unit_kind.h"

namespace ktsim {
namespace {

/// A fetch has a leader and at most three peers.
constexpr int kMostSharers = 4;

double share_of(Cycles cycles, std::int64_t part, std::int64_t whole) {
  return whole == 0
             ? 0
             : static_cast<double>(cycles) * static_cast<double>(part) / static_cast<double>(whole);
}

Cycles memory_on_path(const Issued& issued) {
  return issued.on_path[Cause::kMemory] + issued.on_path[Cause::kPort];
}

void add_product(Call::Products& products, const Issued& issued, const ClusterInstruction& record) {
  if (record.op == ClusterOp::kFill) {
    Call::Operand& side = products.sides[record.sel == Side::kA ? 0 : 1];
    side.filled += record.count();
    if (side.addresses.insert(record.addr.value).second) side.distinct += record.count();
    products.fills += issued.own_cycles();
    products.fills_on_path += memory_on_path(issued);
    products.shares_fills |= record.npeer != 0;
  } else if (record.op == ClusterOp::kGemm) {
    products.tiles += record.acc ? 0 : 1;
    products.macs += record.traits().macs;
    if (record.traits().macs > products.largest_gemm.traits().macs) products.largest_gemm = record;
  }
  products.drains_to_units |= record.op != ClusterOp::kFill && record.dnode;
}

/// The share of the busiest port's entries that would go if the clusters at each port shared equal
/// FILLs. Clusters at different ports fetch side by side anyway.
double shareable(const RoundRecord& round, const Machine& machine) {
  using Port = std::pair<int, NodeId>;
  std::map<std::tuple<Port, std::uint64_t, int>, std::map<NodeId, int>> fetches;
  for (const Issued& issued : round.instructions) {
    if (!issued.cluster || !issued.is(ClusterOp::kFill) || issued.bytes_read == 0) continue;
    const Port port{issued.mesh, machine.map_of(issued.mesh).memory_port_of(issued.node)};
    ++fetches[{port, issued.cluster->addr.value, issued.cluster->count()}][issued.node];
  }
  std::map<Port, std::pair<std::int64_t, std::int64_t>> entries;
  std::pair<std::int64_t, std::int64_t> most;
  for (const auto& [key, times] : fetches) {
    int all = 0;
    int of_one = 0;
    for (const auto& [node, count] : times) {
      all += count;
      of_one = std::max(of_one, count);
    }
    auto& [now, shared] = entries[std::get<0>(key)];
    now += std::int64_t{all} * std::get<2>(key);
    shared += std::int64_t{std::max(of_one, (all - 1) / kMostSharers + 1)} * std::get<2>(key);
    most = {std::max(most.first, now), std::max(most.second, shared)};
  }
  return share_of(1, most.first - most.second, most.first);
}

}  // namespace

void Call::add(const RoundRecord& round, const Machine& machine) {
  const Cycles fills_before = products.fills_on_path;
  // A quantised entry is half as long, and its port takes a word a cycle.
  const double saved_an_entry =
      kEntryWords * machine.clock_mhz / Clocks(machine.rates()).mhz(Domain::kAgent);
  std::map<Crew*, std::set<NodeId>> kicked;
  for (const Issued& issued : round.instructions) {
    if (!is_unit(issued.kind) || !is_known(issued.ended)) continue;
    Crew& crew = crews[{issued.mesh, issued.kind}];
    kicked[&crew].insert(issued.node);
    const Cycles own = issued.own_cycles();
    const Cycles at_port =
        issued.is(ClusterOp::kFill)
            ? own
            : std::clamp<Cycles>(issued.spent(Activity::kWaitsForMemory) - issued.queued, 0, own);
    crew.loads[issued.node].at_port += at_port;
    crew.loads[issued.node].elsewhere += own - at_port;
    crew.on_path += issued.on_path.total() - issued.on_path[Cause::kDispatch];
    crew.pieces += issued.drains;

    if (issued.is_repeated_upload) repeated_uploads += issued.on_path.total();
    if (!issued.cluster) {
      round_trips += share_of(memory_on_path(issued), issued.bytes_just_drained, issued.bytes_read);
      continue;
    }
    add_product(products, issued, *issued.cluster);
    if (issued.is(ClusterOp::kFill) && !issued.cluster->preq && issued.bytes_made_by_units == 0)
      quantising += saved_an_entry * share_of(memory_on_path(issued), issued.cluster->count(), own);
  }
  for (auto& [crew, nodes] : kicked)
    crew->fewest_in_a_round = std::min(crew->fewest_in_a_round, nodes.size());
  if (const Cycles fills = products.fills_on_path - fills_before; fills != 0)
    repeated_fills += static_cast<double>(fills) * shareable(round, machine);
}

}  // namespace ktsim
