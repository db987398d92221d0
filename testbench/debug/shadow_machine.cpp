// The shadow's memory, and its clusters.
#include "testbench/debug/shadow_machine.h"

#include <cstring>

#include "testbench/debug/values.h"

namespace ktsim {
namespace {

using Space = WordPlace::Space;

constexpr std::size_t kRunElements = 4;

}  // namespace

double ShadowMachine::element_of(const Word& word, Format format, std::size_t index) {
  return format == Format::kFp32 ? std::bit_cast<std::array<float, kLanes / 2>>(word)[index]
                                 : real_of(std::bit_cast<std::array<Fp16, kLanes>>(word)[index]);
}

Word ShadowMachine::own_word(WordPlace place) const {
  Word word;
  Device& device = *hosted(place.mesh).device;
  if (place.space == Space::kMemory) device.read_memory({place.index * kWordBytes}, word.bytes());
  if (place.space == Space::kL1) {
    const std::span<std::byte> l1 = device.view(place.node).l1[0];
    std::ranges::copy(l1.subspan(place.index * kWordBytes, kWordBytes), word.bytes().begin());
  }
  return word;
}

ShadowMachine::Held ShadowMachine::held_at(WordPlace place) {
  if (place.space != Space::kMemory) {
    const auto found = words_.find(place.key());
    return found != words_.end() ? found->second : Held{};
  }
  if (const auto found = written_.find(place.key()); found != written_.end())
    return found->second.second;
  const auto found = memory_.find(place.key());
  if (found == memory_.end()) return {};
  Held held{found->second.format};
  const Word word = own_word(place);
  for (std::size_t index = 0; index < elements_of(held.format); ++index)
    held.values[index] =
        Shadowed{found->second.values[index], element_of(word, held.format, index)};
  return held;
}

ShadowLanes ShadowMachine::values_at(WordPlace place, Format format) {
  Held held = held_at(place);
  if (held.format == format) return held.values;
  const Word word = own_word(place);
  for (std::size_t index = 0; index < elements_of(format); ++index)
    held.values[index] = Shadowed{} + element_of(word, format, index);
  return held.values;
}

void ShadowMachine::copy(WordPlace to, std::optional<WordPlace> from) {
  put(to, from ? held_at(*from) : Held{});
}

void ShadowMachine::put(WordPlace to, const Held& held) {
  if (to.space == Space::kMemory) {
    written_[to.key()] = {to, held};
  } else {
    words_[to.key()] = held;
  }
}

void ShadowMachine::take_written(const std::function<void(int, Address, const Held&)>& visit) {
  for (const auto& [key, entry] : std::exchange(written_, {})) {
    const auto& [place, held] = entry;
    has_run_since_read_ = true;
    visit(place.mesh, {place.index * kWordBytes}, held);
    if (held.format == Format::kUnknown) {
      memory_.erase(key);
      continue;
    }
    Stored& stored = memory_[key] = {held.format};
    for (std::size_t index = 0; index < kLanes; ++index)
      stored.values[index] = static_cast<float>(held.values[index][kFar]);
  }
}

void ShadowMachine::host_reads(const ReadOp& read) {
  if (std::exchange(has_run_since_read_, false)) fetched_.clear();
  const WordPlace first = memory_at(read.address);
  for (std::uint64_t word = 0; word < read.size / kWordBytes && !memory_.empty(); ++word) {
    const auto found = memory_.find((first + word).key());
    if (found == memory_.end() || found->second.format != Format::kFp16) continue;
    for (std::size_t run = 0; const std::uint64_t bits : own_word(first + word).limbs) {
      if (bits != 0)
        std::copy_n(&found->second.values[run * kRunElements], kRunElements,
                    fetched_[bits].begin());
      ++run;
    }
  }
}

void ShadowMachine::host_writes(const WriteOp& write) {
  if (write.bytes.empty() || (memory_.empty() && fetched_.empty())) return;
  const WordPlace first = memory_at(write.address);
  const std::uint64_t words =
      (write.address.value % kWordBytes + write.bytes.size() - 1) / kWordBytes + 1;
  for (std::uint64_t index = 0; index < words; ++index) {
    const Word word = own_word(first + index);
    std::optional<Stored> stored;
    for (std::size_t run = 0; run < word.limbs.size(); ++run) {
      const auto found = fetched_.find(word.limbs[run]);
      if (found == fetched_.end()) continue;
      if (!stored) {
        stored = Stored{Format::kFp16};
        for (std::size_t lane = 0; lane < kLanes; ++lane)
          stored->values[lane] = static_cast<float>(element_of(word, Format::kFp16, lane));
      }
      std::ranges::copy(found->second, &stored->values[run * kRunElements]);
    }
    if (stored) {
      memory_[(first + index).key()] = *stored;
    } else {
      memory_.erase((first + index).key());
    }
  }
}

ShadowMachine::Cluster& ShadowMachine::cluster_at(WordPlace place) {
  Cluster& cluster = clusters_[static_cast<std::size_t>(place.mesh)][place.node];
  if (!cluster.tile.empty()) return cluster;
  cluster.entries.resize(L1Place::count(machine()));
  for (const SubTile& own : hosted(place.mesh).device->view(place.node).tile) {
    Sums& sums = cluster.tile.emplace_back();
    for (std::size_t lane = 0; lane < kLanes; ++lane) sums.values[lane] += own.values[lane];
  }
  return cluster;
}

void ShadowMachine::fill(WordPlace entry, std::optional<WordPlace> from, bool quantises) {
  Operand& operand = cluster_at(entry).entries[entry.index / WordPlace::kAnEntry];
  operand.is_known = from && quantises;
  if (!from || !quantises) return;
  for (std::size_t word = 0; word < WordPlace::kAnEntry; ++word)
    std::ranges::copy(values_at(*from + word, Format::kFp16), &operand.values[word * kLanes]);
  operand.energy = 0;
  for (const Shadowed value : operand.values) operand.energy += value[kNear] * value[kNear];
}

void ShadowMachine::sweep(int mesh, const SweepComputed& event) {
  const ClusterInstruction& gemm = event.sweep.instruction();
  Cluster& cluster = cluster_at(sub_tile_at(mesh, event.origin.node, 0));
  const auto operand = [&](Side side, int index) -> const Operand& {
    const L1Place first = event.sweep.first_operand(side);
    const L1Place place = L1Place::of(machine(), side, first.bank, first.entry + index);
    Operand& found = cluster.entries[place.index(machine())];
    if (std::exchange(found.is_known, true)) return found;
    const Entry& own = (side == Side::kA ? event.a : event.b)[place.entry];
    found.energy = 0;
    for (std::size_t at = 0; at < found.values.size(); ++at) {
      found.values[at] = Shadowed{} + real_of(own, at / kBlockLength, at % kBlockLength);
      found.energy += found.values[at][kNear] * found.values[at][kNear];
    }
    return found;
  };
  const double scale = std::ldexp(1.0, ClusterInstruction::kNeutralAnchor - gemm.anchor);
  for (int index = 0; index < gemm.sub_tiles(); ++index) {
    Sums& sums = cluster.tile[static_cast<std::size_t>(index) % cluster.tile.size()];
    if (!gemm.acc) sums = {};
    for (int block = 0; block < gemm.blocks(); ++block) {
      const Operand& a = operand(Side::kA, index / gemm.columns() * gemm.blocks() + block);
      const Operand& b = operand(Side::kB, index % gemm.columns() * gemm.blocks() + block);
      sums.energy += a.energy * b.energy / kBlockLength * scale * scale;
      for (std::size_t row = 0; row < kEntryLanes; ++row) {
        // Four sums at a time, so that no add waits for the one before.
        Shadowed first{};
        Shadowed second{};
        Shadowed third{};
        Shadowed fourth{};
        for (std::size_t k = 0; k < kBlockLength; ++k) {
          const Shadowed factor = a.values[row * kBlockLength + k];
          first += factor * b.values[k];
          second += factor * b.values[kBlockLength + k];
          third += factor * b.values[2 * kBlockLength + k];
          fourth += factor * b.values[3 * kBlockLength + k];
        }
        for (std::size_t lane = row * kEntryLanes;
             const Shadowed sum : {first, second, third, fourth})
          sums.values[lane++] += sum * scale;
      }
    }
  }
}

void ShadowMachine::drain(WordPlace to, WordPlace sub_tile) {
  const Sums sums = cluster_at(sub_tile).tile[sub_tile.index];
  if (to.space == Space::kTile) {
    Sums& target = cluster_at(to).tile[to.index];
    for (std::size_t lane = 0; lane < kLanes; ++lane) target.values[lane] += sums.values[lane];
    target.energy += sums.energy;
    return;
  }
  products_.terms += sums.energy;
  for (const Shadowed value : sums.values) products_.results += value[kNear] * value[kNear];
  put(to, {Format::kFp16, sums.values});
}

std::pair<double, std::string> ShadowMachine::take_cancellation() {
  std::pair<double, std::string> worst;
  const auto weigh = [&](const Balance& balance, const auto& text) {
    const double factor = std::sqrt(balance.terms / balance.results);
    if (std::isfinite(factor) && factor > worst.first) worst = {factor, text()};
  };
  weigh(std::exchange(products_, {}), [] { return "GEMM"; });
  for (const auto& [word, balance] : std::exchange(balances_, {}))
    weigh(balance, [bits = word] { return to_string(VectorInstruction::unpack(bits)); });
  return worst;
}

}  // namespace ktsim
