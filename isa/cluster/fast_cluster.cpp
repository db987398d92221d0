// FILL, GEMM and DRAIN, each done whole.
#include "isa/cluster/fast_cluster.h"

#include <algorithm>

namespace ktsim {
namespace {

bool lies_in_a_page(Address first, std::size_t bytes) {
  return first.word_aligned().value % SparseMemory::kPageBytes + bytes <= SparseMemory::kPageBytes;
}

}  // namespace

FastCluster::FastCluster(const Context& context, NodeId node, Fabric& fabric)
    : FastUnitOf(context, node, fabric),
      l1_(L1Place::count(context.machine())),
      tile_(context, node),
      receiver_(context.machine(), node) {}

std::variant<Result, Blockage> FastCluster::execute(const ClusterInstruction& instruction,
                                                    bool resumed) {
  std::optional<Blockage> blockage;
  switch (instruction.op) {
    case ClusterOp::kFill: blockage = fill(instruction, resumed); break;
    case ClusterOp::kGemm: blockage = gemm(instruction); break;
    case ClusterOp::kDrain: blockage = drain(instruction); break;
    default: return Result{executed_, receiver_.take_fault()};
  }
  if (blockage) return *blockage;
  return Result{++executed_, receiver_.take_fault()};
}

std::optional<Blockage> FastCluster::blockage() const {
  if (FastUnit::blockage() || responses_.empty()) return FastUnit::blockage();
  return Blockage{node_, Blockage::Reason::kUnclaimedWords, std::ssize(responses_)};
}

UnitView FastCluster::view() {
  const std::span<std::byte> sides = std::as_writable_bytes(l1_.span());
  return {nullptr, {sides.first(sides.size() / 2), sides.last(sides.size() / 2)}, tile_.all()};
}

void FastCluster::take(const Flit& flit) {
  if (flit.header.type == FlitType::kReadResponse) responses_.push_back(flit);
  if (flit.header.type != FlitType::kData) return;
  const ClusterReceiver::Effect effect = receiver_.take_burst_flit(flit);
  if (effect.entry) store(*effect.entry, flit);
  if (effect.sub_tile) {
    context_.emit(TileAccessed{kNever, node_, flit.origin, TileUse::kSum, *effect.sub_tile, 1});
    tile_.add_raw(*effect.sub_tile, receiver_.accumulators());
    tile_.report(*effect.sub_tile, 1, kNever, flit.origin);
  }
  if (effect.ack) fabric_.send(*effect.ack);
}

std::optional<Blockage> FastCluster::fill(const ClusterInstruction& fill, bool resumed) {
  if (!resumed) {
    entries_received_ = 0;
    const FillAccess access(fill, node_);
    if (!access.is_shared() && !fill.preq && access.ends() && responses_.empty()) {
      fill_directly(fill);
      return std::nullopt;
    }
    if (const auto request = fill_request(fill, origin_, memory_port_)) fabric_.send(*request);
  }
  for (; entries_received_ != fill.count() && !responses_.empty(); responses_.pop_front()) {
    if (const auto place = receiver_.take_response(responses_.front(), fill)) {
      store(*place, responses_.front());
      ++entries_received_;
    }
  }
  if (entries_received_ == fill.count()) return std::nullopt;
  return Blockage{node_, Blockage::Reason::kFillEntries, entries_received_, fill.count()};
}

void FastCluster::fill_directly(const ClusterInstruction& fill) {
  const FillAccess access(fill, node_);
  const Address first = fill.addr.word_aligned();
  const std::size_t size = access.words() * kWordBytes;
  if (operands_.size() < size) operands_.resize(size);
  const Memory* memory = fabric_.read_in_place(origin_, first, size);
  if (memory == nullptr) fabric_.read(origin_, first, std::span(operands_).first(size));
  for (int done = 0; done < fill.count();) {
    const L1Place place = access.place(context_.machine(), done);
    const int run = std::min(fill.count() - done, context_.machine().l1_bank_entries - place.entry);
    const auto entries = static_cast<std::size_t>(run);
    quantise(memory, first, static_cast<std::size_t>(done) * kFp16EntryBytes,
             {&entry(place), entries});
    context_.emit_write(bank_of(node_, place),
                        {kNever, kNever, place.entry, run, run, BankUse::kFill, origin_},
                        std::as_bytes(std::span(&entry(place), entries)));
    done += run;
  }
  receiver_.assume_assembled(entry(access.place(context_.machine(), fill.count() - 1)), fill.sel);
}

void FastCluster::quantise(const Memory* memory, Address first, std::size_t offset,
                           std::span<Entry> entries) {
  while (!entries.empty()) {
    const Address from = first + offset;
    const std::size_t in_page = SparseMemory::kPageBytes - from.value % SparseMemory::kPageBytes;
    const std::size_t count = std::clamp<std::size_t>(in_page / kFp16EntryBytes, 1, entries.size());
    const auto copy = std::span(operands_).subspan(offset, count * kFp16EntryBytes);
    context_.quantise(origin_, from, memory != nullptr ? memory->look(from, copy) : copy,
                      entries.first(count));
    entries = entries.subspan(count);
    offset += copy.size();
  }
}

std::optional<Blockage> FastCluster::gemm(const ClusterInstruction& gemm) {
  if (gemm.emit && words_owed_) return Blockage{node_, Blockage::Reason::kDrainQueue};
  const Sweep sweep(context_, gemm);
  const auto bank = [&](Side side) { return &entry({side, sweep.first_operand(side).bank}); };
  context_.emit(TileAccessed{due(Moment::kTileAccessed), node_, origin_, TileUse::kSweep, 0,
                             sweep.sub_tiles()});
  context_.emit(SweepComputed{due(Moment::kSweepBegan), origin_, sweep, 0, sweep.issues(),
                              bank(Side::kA), bank(Side::kB)});
  sweep.run(0, sweep.issues(), bank(Side::kA), bank(Side::kB), tile_);
  tile_.report(0, sweep.sub_tiles(), kNever, origin_);
  if (gemm.emit) {
    words_owed_ = !sweep.emits_words();
    send_sub_tiles(gemm, DrainAccess::of(sweep));
  }
  return std::nullopt;
}

std::optional<Blockage> FastCluster::drain(const ClusterInstruction& drain) {
  if (!drain.fuse) {
    words_owed_ = false;
    context_.emit(TileAccessed{due(Moment::kTileAccessed), node_, origin_, TileUse::kDrain, 0,
                               drain.count()});
    send_sub_tiles(drain, DrainAccess::of_drain(drain));
  } else if (words_drained_ < drain.count()) {
    return Blockage{node_, Blockage::Reason::kEmittedWords, words_drained_, drain.count()};
  }
  return std::nullopt;
}

void FastCluster::send_sub_tiles(const ClusterInstruction& instruction, const DrainAccess& access) {
  const DrainTarget target(instruction, origin_, memory_port_);
  // All is read before anything is sent, since a cluster may be its own receiver.
  std::vector<Word> words;
  words.reserve(static_cast<std::size_t>(access.words()));
  for (int index = 0; index < access.sub_tiles; ++index) {
    if (access.raw) {
      std::ranges::copy(tile_.drain_raw(index), std::back_inserter(words));
    } else {
      words.push_back(tile_.drain(index, kNever, target.address(index), origin_));
    }
  }
  words_drained_ = static_cast<int>(words.size());
  for (int first = 0; first < words_drained_; first += kBurstWords) {
    const int end = std::min(first + kBurstWords, words_drained_);
    const std::span burst(words.begin() + first, words.begin() + end);
    if (const auto to = target.address(first); to && instruction.dfin == NodeId{} &&
                                               lies_in_a_page(*to, burst.size_bytes()) &&
                                               fabric_.write_words(origin_, *to, burst, 1))
      continue;
    fabric_.send(target.descriptor(first, end - first));
    for (int index = first; index < end; ++index) {
      fabric_.send(target.data(words[static_cast<std::size_t>(index)], index + 1 == end));
    }
  }
}

void FastCluster::store(L1Place place, const Flit& last_word) {
  entry(place) = receiver_.assembled(place.side);
  context_.emit_write(bank_of(node_, place), BankAccess::of(kNever, place.entry, last_word),
                      std::as_bytes(std::span(&entry(place), 1)));
}

Entry& FastCluster::entry(L1Place place) { return l1_[place.index(context_.machine())]; }

}  // namespace ktsim
