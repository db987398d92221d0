// The changes of a program that ktsim can advise, each with the model of what it would save.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "isa/agent/registers.h"
#include "isa/machine/unit_kind.h"
#include "isa/vector/state.h"
#include "testbench/io/text.h"
#include "testbench/profile/call.h"

namespace ktsim {
namespace {

using Loads = std::map<NodeId, Call::Load>;

/// The widest `gm`, `gn` or count of a FILL that the hardware's eight bits hold.
constexpr int kWidestCount = 255;

/// If the units all work at once. Those at one port run the same program, so they want the port
/// together and take turns, and then compute side by side.
Cycles side_by_side(const Loads& loads, const MeshMap& map) {
  std::map<NodeId, Call::Load> ports;
  Cycles longest = 0;
  for (const auto& [node, load] : loads) {
    Call::Load& port = ports[map.memory_port_of(node)];
    port = {port.at_port + load.at_port, std::max(port.elsewhere, load.elsewhere)};
    longest = std::max(longest, port.at_port + port.elsewhere);
  }
  return longest;
}

/// The same work in equal parts on `count` of `units`, at as many ports as can be.
Loads dealt_evenly(const Loads& loads, std::vector<NodeId> units, Cycles count,
                   const MeshMap& map) {
  Call::Load all;
  for (const auto& [node, load] : loads)
    all = {all.at_port + load.at_port, all.elsewhere + load.elsewhere};
  std::map<NodeId, int> at_port;
  std::map<NodeId, int> turns;
  for (const NodeId node : units) turns[node] = at_port[map.memory_port_of(node)]++;
  std::ranges::stable_sort(units, {}, [&](NodeId node) { return turns[node]; });
  Loads even;
  for (const NodeId node : std::span(units).first(static_cast<std::size_t>(count)))
    even[node] = {all.at_port / count, all.elsewhere / count};
  return even;
}

Saving use_idle_units(const Call& call, const Machine& machine) {
  const auto busiest = std::ranges::max_element(
      call.crews, {}, [](const auto& entry) { return entry.second.on_path; });
  if (busiest == call.crews.end()) return {};
  const auto [mesh, kind] = busiest->first;
  const Call::Crew& crew = busiest->second;
  const MeshMap& map = machine.map_of(mesh);
  const std::vector<NodeId> units = map.units(kind);
  const std::string& noun = unit_kind(kind).name;
  const Cycles used = std::ssize(crew.loads);
  const Cycles usable = call.has_chains ? used : std::min(crew.pieces, std::ssize(units));
  if (usable > used) {
    return {crew.on_path - side_by_side(dealt_evenly(crew.loads, units, usable, map), map),
            fmt::format("split its work over {}, not {}, in the same rounds", many(usable, noun),
                        used)};
  }
  if (crew.fewest_in_a_round == crew.loads.size()) return {};
  return {crew.on_path - side_by_side(crew.loads, map),
          fmt::format("kick {} in every round, with up to {} flits each", many(used, noun),
                      kStagingSlots / used)};
}

/// A tile that is n times as wide fills each entry of A n times less often, and likewise for B.
Saving use_larger_tiles(const Call& call, const Machine& machine) {
  const Call::Products& now = call.products;
  const auto& [a, b] = now.sides;
  if (now.tiles < 2 || a.distinct == 0 || b.distinct == 0 || now.shares_fills ||
      now.fills_on_path == 0)
    return {};
  std::int64_t clusters = 0;
  for (const auto& [key, crew] : call.crews)
    clusters += key.second == NodeKind::kCluster ? std::ssize(crew.loads) : 0;
  const ClusterInstruction& gemm = now.largest_gemm;
  const int longest = std::min(kWidestCount, machine.l1_bank_entries) / gemm.blocks();
  const int room = now.drains_to_units ? kVectorL1Words / 2 : machine.tile_capacity;
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  // The tiles that the busiest cluster gets, over an even share.
  const auto imbalance = [&](std::int64_t tiles) {
    return real((tiles + clusters - 1) / clusters * clusters) / real(tiles);
  };
  // Fills that are shorter than the sweeps beside them gain nothing more.
  const double floor = real(now.macs) / real(unit_kind(NodeKind::kCluster).peak_macs(machine)) /
                       real(std::max<Cycles>(now.fills, 1));
  Saving best;
  for (int taller = 1; taller * gemm.rows() <= longest; ++taller) {
    for (int wider = 1; wider * gemm.columns() <= longest; ++wider) {
      const std::int64_t tiles = now.tiles / taller / wider;
      if (b.filled / b.distinct % taller != 0 || a.filled / a.distinct % wider != 0 ||
          taller * wider * gemm.sub_tiles() > room || tiles < std::min(clusters, now.tiles))
        continue;
      const double left = real(a.filled / wider + b.filled / taller) / real(a.filled + b.filled) *
                          imbalance(tiles) / imbalance(now.tiles);
      const Cycles saved = std::llround(real(now.fills_on_path) * (1 - std::max(left, floor)));
      if (saved <= best.cycles) continue;
      best = {saved, fmt::format("use gm={} gn={} in place of gm={} gn={}", taller * gemm.rows(),
                                 wider * gemm.columns(), gemm.rows(), gemm.columns())};
    }
  }
  return best;
}

Saving share_fills(const Call& call, const Machine& /*machine*/) {
  return {std::llround(call.repeated_fills),
          "name the clusters at the same port as `peers` of their equal FILLs"};
}

Saving quantise_ahead(const Call& call, const Machine& /*machine*/) {
  return {std::llround(call.quantising),
          "upload the host's operands as MXFP7, and FILL them with `preq`"};
}

Saving upload_once(const Call& call, const Machine& /*machine*/) {
  return {call.repeated_uploads, "leave out the IMEM flits of words that the core still has"};
}

Saving drain_to_node(const Call& call, const Machine& /*machine*/) {
  return {std::llround(call.round_trips),
          "fuse it with the product before, which then drains into the vector core with `dnode`"};
}

constexpr auto kRemedies = std::to_array<Remedy>({
    {"idle-units",
     "Rounds kick a single unit or a few, and leave the others idle. Give every unit a share of "
     "each round.\nWith KohakuTPU's compiler, ktsim.spread(device) does so.",
     use_idle_units},
    {"small-tiles",
     "Tiles are too small for their fills, so the same entries are fetched over and over.",
     use_larger_tiles},
    {"unshared-fills", "Clusters take turns at a memory port to fetch the same entries.",
     share_fills},
    {"unquantised-fills", "Operands from the host are fetched as fp16, at twice the length.",
     quantise_ahead},
    {"kernel-uploaded-again", "A vector core is sent a kernel that it has already.", upload_once},
    {"dram-round-trip",
     "A vector core fetches from DRAM, a word at a time, what a cluster has just drained there.",
     drain_to_node},
});

}  // namespace

std::span<const Remedy> remedies() { return kRemedies; }

}  // namespace ktsim
