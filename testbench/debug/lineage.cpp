// Links each result to its sources, and follows the links back.
#include "testbench/debug/lineage.h"

#include <fmt/format.h>

#include <limits>

namespace ktsim {
namespace {

std::uint64_t element_key(WordPlace word, std::uint64_t lane = 0) {
  return word.key() * kLanes + lane;
}

constexpr std::size_t kUnitRecordsKept = 1 << 15;
constexpr std::uint64_t kEntryElements = kEntryLanes * kBlockLength;

}  // namespace

Lineage::Lineage(const std::vector<HostedMesh>& meshes, Address element)
    : Dataflow(meshes), element_(element_key(memory_at(element), element.value % kWordBytes / 2)) {
  meshes.front().context->events().subscribe<RoundBegan>([this](const RoundBegan& event) {
    op_ = event.op;
    round_ = event.round;
  });
  for (const HostedMesh& mesh : meshes)
    mesh.context->events().subscribe<HostAccessed>(
        [this](const HostAccessed& event) { on(event); });
}

void Lineage::on(const HostAccessed& event) {
  const std::uint64_t first =
      element_key(memory_at(event.address), event.address.value % kWordBytes / 2);
  const std::uint64_t count = (event.address.value % 2 + event.bytes + 1) / 2;
  if (!event.write) {
    if (element_ - first < count) records_at_read_ = records_.size();
    return;
  }
  records_.push_back({{memory_at(event.address).mesh, {}}, event.op, std::nullopt, links_.size()});
  link(first, count, Rule::kNothing, 0);
}

void Lineage::begin(const Maker& maker) {
  if (!records_.empty() && records_.back().first_link == links_.size() &&
      records_at_read_ != records_.size())
    records_.pop_back();
  if (unit_ && records_.size() == 2 * kUnitRecordsKept) {
    records_.erase(records_.begin(), records_.begin() + kUnitRecordsKept);
    const std::size_t dropped = records_.front().first_link;
    links_.erase(links_.begin(), links_.begin() + static_cast<std::ptrdiff_t>(dropped));
    for (Record& record : records_) record.first_link -= dropped;
  }
  records_.push_back({maker, op_, round_, links_.size()});
}

void Lineage::link(std::uint64_t to, std::uint64_t count, Rule rule, std::uint64_t from,
                   int sources) {
  if (links_.size() > records_.back().first_link) {
    Link& last = links_.back();
    if (rule == Rule::kSame && last.rule == rule && to == last.to + last.count &&
        from == last.from + last.count) {
      last.count += static_cast<std::uint32_t>(count);
      return;
    }
  }
  links_.push_back(
      {to, from, static_cast<std::uint32_t>(count), static_cast<std::uint16_t>(sources), rule});
}

void Lineage::copy(WordPlace to, std::optional<WordPlace> from) {
  link(element_key(to), kLanes, from ? Rule::kSame : Rule::kNothing, from ? element_key(*from) : 0);
}

void Lineage::drain(WordPlace to, WordPlace sub_tile) {
  copy(to, sub_tile);
  if (to.space == WordPlace::Space::kTile) copy(to, to);
}

void Lineage::fill(WordPlace entry, std::optional<WordPlace> from, bool quantises) {
  const Rule rule = !from ? Rule::kNothing : quantises ? Rule::kSame : Rule::kAll;
  link(element_key(entry), kEntryElements, rule, from ? element_key(*from) : 0,
       kEntryWords * kLanes);
}

void Lineage::sweep(int mesh, const SweepComputed& event) {
  const NodeId node = event.origin.node;
  const std::uint64_t tile = element_key(sub_tile_at(mesh, node, 0));
  const std::uint64_t count = kLanes * static_cast<std::uint64_t>(event.sweep.sub_tiles());
  for (const Side side : {Side::kA, Side::kB}) {
    const L1Place first = event.sweep.first_operand(side);
    link(tile, count, side == Side::kA ? Rule::kRows : Rule::kColumns,
         element_key(entry_at(mesh, node, {side, first.bank})), first.entry);
  }
  if (event.sweep.instruction().acc) link(tile, count, Rule::kSame, tile);
}

void Lineage::step(int mesh, const KernelStepBegan& event) {
  using enum WordPlace::Space;
  const VectorInstruction& word = event.step.instruction;
  const auto key = [&](WordPlace::Space space, int index) {
    return element_key({space, mesh, event.node, static_cast<std::uint64_t>(index)});
  };
  const OpClass op_class = word.op_class();
  if (op_class == OpClass::kSetImmediate && word.sa != Source::kConstant)
    return link(key(kScalars, word.vd), 1, Rule::kNothing, 0);
  if (op_class != OpClass::kLoad && op_class != OpClass::kStore) {
    follow(mesh, event, event.step.leaves);
    return follow(mesh, event, event.step.result);
  }
  const bool is_wide = word.dt == DataType::kFp32;
  WordMoves(event.step, event.state).for_each([&](const WordMove& move) {
    const std::uint64_t l1 = key(kL1, move.l1);
    const std::uint64_t part = key(kVectors, word.vd * kRegisterChunks + move.chunk) +
                               static_cast<std::uint64_t>(move.part) * kLanes / 2;
    if (op_class == OpClass::kStore)
      return link(l1, kLanes, is_wide ? Rule::kToFp32 : Rule::kSame, part);
    link(part, is_wide ? kLanes / 2 : kLanes, is_wide ? Rule::kOfFp32 : Rule::kSame, l1);
  });
}

void Lineage::follow(int mesh, const KernelStepBegan& event, const Flow& flow) {
  using enum WordPlace::Space;
  if (flow.file == Flow::File::kNone) return;
  const auto key = [&](WordPlace::Space space, int index) {
    const int word = space == kScalars ? index : index * kRegisterChunks;
    return element_key({space, mesh, event.node, static_cast<std::uint64_t>(word)});
  };
  const bool is_scalar = flow.file == Flow::File::kScalar;
  const std::uint64_t target = key(is_scalar                          ? kScalars
                                   : flow.file == Flow::File::kVector ? kVectors
                                                                      : kPredicates,
                                   flow.target);
  const auto link_run = [&](std::uint64_t first, std::uint64_t count, std::uint64_t source) {
    link(target + first, count, Rule::kNothing, 0);
    const Rule rule = is_scalar ? Rule::kAll : Rule::kSame;
    for (int index = 0; index < kVectorRegisters; ++index) {
      if (flow.reads(index))
        link(target + first, count, rule, key(kVectors, index) + source, flow.elements);
      if ((flow.predicates >> index & 1) != 0 || (flow.pm != 0 && flow.pr == index))
        link(target + first, count, rule, key(kPredicates, index) + first, flow.elements);
      if ((flow.scalars >> index & 1) != 0)
        link(target + first, count, Rule::kAll, key(kScalars, index), 1);
    }
  };
  if (is_scalar) return link_run(0, 1, 0);
  const auto elements = static_cast<std::uint64_t>(flow.elements);
  if (flow.pm == 0 && flow.rotation == 0) return link_run(0, elements, 0);
  for (std::uint64_t element = 0; element < elements; ++element) {
    const std::uint64_t lane = element % kLanes;
    if ((flow.written_lanes(event.state, static_cast<int>(element / kLanes)) >> lane & 1) != 0)
      link_run(element, 1,
               element - lane + (lane + static_cast<std::uint64_t>(flow.rotation)) % kLanes);
  }
}

template <class Visit>
void Lineage::for_each_source(const Record& record, const Link& link, std::uint64_t index,
                              Visit visit) const {
  switch (link.rule) {
    case Rule::kNothing: return;
    case Rule::kSame: return visit(link.from + index, 1);
    case Rule::kAll: return visit(link.from, link.sources);
    case Rule::kToFp32: return visit(link.from + index / 2, 1);
    case Rule::kOfFp32: return visit(link.from + 2 * index, 2);
    case Rule::kRows:
    case Rule::kColumns: break;
  }
  const ClusterInstruction gemm = record.maker.cluster.value_or(ClusterInstruction{});
  const auto [row, column] = std::div(static_cast<int>(index / kLanes), gemm.columns());
  const bool is_row = link.rule == Rule::kRows;
  const std::uint64_t lane = is_row ? index % kLanes / kEntryLanes : index % kEntryLanes;
  for (int block = 0; block < gemm.blocks(); ++block) {
    const int entry = link.sources + (is_row ? row : column) * gemm.blocks() + block;
    visit(link.from +
              static_cast<std::uint64_t>(entry % machine().l1_bank_entries) * kEntryElements +
              lane * kBlockLength,
          kBlockLength);
  }
}

Ancestor Lineage::ancestor_of(const Record& record) const {
  const auto& [mesh, origin, cluster] = record.maker;
  std::string text = origin.is_mover() ? "a move" : "a write";
  if (origin.instruction != 0) {
    text = (cluster ? to_string(*cluster)
                    : fmt::format("pc {}  {}", origin.pc,
                                  to_string(VectorInstruction::unpack(origin.word)))) +
           hosted(mesh).context->sources().note(origin);
  }
  return {0, record.op, record.round, mesh, origin.node, text};
}

void Lineage::walk(std::uint64_t element, std::size_t end, int depth,
                   const std::function<void(const Record&, const Elements&)>& visit) const {
  Elements wanted{{element, 0}};
  for (std::size_t at = end; at-- > 0 && !wanted.empty();) {
    const Record& record = records_[at];
    const std::size_t last = at + 1 < records_.size() ? records_[at + 1].first_link : links_.size();
    Elements made;
    std::map<std::pair<std::uint64_t, std::uint64_t>, int> sources;
    for (std::size_t index = record.first_link; index < last; ++index) {
      const Link& link = links_[index];
      for (auto hit = wanted.lower_bound(link.to);
           hit != wanted.end() && hit->first < link.to + link.count; ++hit) {
        made.insert(*hit);
        const int further = hit->second + 1;
        if (further >= depth) continue;
        for_each_source(record, link, hit->first - link.to,
                        [&](std::uint64_t first, std::uint64_t count) {
                          int& least = sources.try_emplace({first, count}, further).first->second;
                          least = std::min(least, further);
                        });
      }
    }
    if (made.empty()) continue;
    visit(record, made);
    for (const auto& each : made) wanted.erase(each.first);
    for (const auto& [run, distance] : sources) {
      for (std::uint64_t source = run.first; source < run.first + run.second; ++source) {
        int& least = wanted.try_emplace(source, distance).first->second;
        least = std::min(least, distance);
      }
    }
  }
}

std::vector<Ancestor> Lineage::ancestors(int depth) const {
  std::vector<Ancestor> found;
  std::map<std::tuple<std::size_t, int, NodeId, std::string>, std::size_t> places;
  const auto add = [&](const Record& record, const Elements& made) {
    Ancestor fresh = ancestor_of(record);
    const auto [place, is_new] =
        places.try_emplace({fresh.op, fresh.mesh, fresh.node, fresh.text}, found.size());
    if (is_new) found.emplace_back(std::move(fresh)).depth = depth;
    Ancestor& ancestor = found[place->second];
    ancestor.elements += std::ssize(made);
    ancestor.first = {made.begin()->first * 2 % kAddressSpace};
    ancestor.last = {made.rbegin()->first * 2 % kAddressSpace + 1};
    for (const auto& each : made) ancestor.depth = std::min(ancestor.depth, each.second + 1);
  };
  walk(element_, records_at_read_.value_or(records_.size()), depth, add);
  std::ranges::stable_sort(found, {}, &Ancestor::depth);
  return found;
}

std::vector<Lineage::Part> Lineage::parts_of(WordPlace word, std::size_t lane,
                                             const Origin& as_of) const {
  const auto is_own = [&](const Origin& origin) {
    return origin.instruction != 0 && origin.node == unit_;
  };
  // Bursts that came before the unit's next instruction began may be too late for this one, but in
  // a sound program they then touch nothing that it has read.
  const auto later = std::ranges::find_if(records_, [&](const Record& record) {
    return is_own(record.maker.origin) && record.maker.origin > as_of;
  });
  std::vector<Part> parts;
  walk(element_key(word, lane), static_cast<std::size_t>(later - records_.begin()),
       std::numeric_limits<int>::max(), [&](const Record& record, const Elements& made) {
         const auto& [mesh, origin, cluster] = record.maker;
         const std::uint64_t first = made.begin()->first;
         parts.push_back({origin,
                          !is_own(origin) ? "a burst from another unit"
                          : cluster       ? to_string(*cluster)
                                          : to_string(VectorInstruction::unpack(origin.word)),
                          WordPlace::of_key(first / kLanes), first % kLanes});
       });
  return parts;
}

}  // namespace ktsim
