// Keeps a window of the model's writes, a queue of them for each word, and the passes of loops.
#include "testbench/cosim/write_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "isa/numerics/accumulator.h"
#include "isa/numerics/fp16.h"

namespace ktsim {
namespace {

/// Those that a design still owes stay beyond it.
constexpr std::size_t kWritesKept = 1 << 16;

std::optional<WordPlace> word_of(const ValueWritten& event) {
  using enum WordPlace::Space;
  const auto word = [&](WordPlace::Space space, int index) {
    return WordPlace{space, 0, event.node, static_cast<std::uint64_t>(index)};
  };
  const int chunk = event.index * kRegisterChunks + event.part;
  switch (event.place) {
    case ValueWritten::Place::kVector: return word(kVectors, chunk);
    case ValueWritten::Place::kPredicate: return word(kPredicates, chunk);
    case ValueWritten::Place::kScalar: return word(kScalars, event.index);
    case ValueWritten::Place::kL1Word: return word(kL1, event.index);
    case ValueWritten::Place::kSubTile: return word(kTile, event.index);
    default: return std::nullopt;
  }
}

}  // namespace

std::array<std::uint32_t, kLanes> element_bits(const ValueWritten& event) {
  using enum ValueWritten::Place;
  const auto each_lane = [](auto bits_of) {
    std::array<std::uint32_t, kLanes> bits{};
    for (std::size_t lane = 0; lane < kLanes; ++lane) bits[lane] = bits_of(lane);
    return bits;
  };
  switch (event.place) {
    case kVector:
      return each_lane([chunk = event.as<Chunk>()](auto at) { return chunk.lanes[at].bits >> 8; });
    case kPredicate:
      return each_lane([mask = event.as<LaneMask>()](auto at) { return mask >> at & 1U; });
    case kScalar:
    case kConstant: return {event.as<E8M15>().bits};
    case kL1Word:
    case kDrained:
      return each_lane(
          [word = event.as<std::array<Fp16, kLanes>>()](auto at) { return word[at].bits; });
    case kSubTile:
      return each_lane([tile = event.as<SubTile>()](auto at) {
        return numerics::to_accumulator(tile.values[at]).bits;
      });
    case kEntryA:
    case kEntryB: break;
  }
  return {};
}

std::string element_name(WordPlace word, std::size_t lane) {
  const std::uint64_t index = word.index / kRegisterChunks;
  const std::uint64_t element = word.index % kRegisterChunks * kLanes + lane;
  switch (word.space) {
    case WordPlace::Space::kVectors: return fmt::format("V{}[{}]", index, element);
    case WordPlace::Space::kPredicates: return fmt::format("P{}[{}]", index, element);
    case WordPlace::Space::kScalars: return fmt::format("S{}", word.index);
    case WordPlace::Space::kL1: return fmt::format("L1[{}][{}]", word.index, lane);
    case WordPlace::Space::kTile: return fmt::format("tile[{}][{}]", word.index, lane);
    default: return {};
  }
}

double element_value(WordPlace::Space space, std::uint32_t bits) {
  switch (space) {
    case WordPlace::Space::kPredicates: return bits;
    case WordPlace::Space::kTile: return numerics::to_float({bits});
    case WordPlace::Space::kL1:
      return std::bit_cast<float>(numerics::widen_fp16({static_cast<std::uint16_t>(bits)}).bits);
    default: return std::bit_cast<float>(bits << 8);
  }
}

WriteLog::WriteLog(const Context& context, NodeId node) : node_(node) {
  context.events().attach_unconverted<ValueWritten, KernelStepBegan>(*this);
}

void WriteLog::on(const ValueWritten& event) {
  const std::optional<WordPlace> word = event.node == node_ ? word_of(event) : std::nullopt;
  const LaneMask lanes = event.place == ValueWritten::Place::kScalar ? 1 : event.lanes;
  if (!word || lanes == 0) return;
  by_word_[word->key()].writes.push_back(
      &log_.emplace_back(Write{event.origin, *word, lanes, lanes, element_bits(event)}));
  while (log_.size() > kWritesKept && !is_owed(log_.front())) forget_oldest();
}

void WriteLog::forget_oldest() {
  Queue& queue = by_word_[log_.front().word.key()];
  queue.writes.pop_front();
  queue.matched -= queue.matched > 0 ? 1 : 0;
  log_.pop_front();
}

void WriteLog::on(const KernelStepBegan& event) {
  if (event.node != node_) return;
  const KernelStep& step = event.step;
  const VectorState::Loop& loop = event.state.loop;
  const int left = std::max(static_cast<int>(loop.passes_left), 1);
  const bool opens = step.instruction.op == VectorOp::kLoop;
  const int number = opens || !loop.open ? 0 : pass_.of - left + 1;
  if (opens) {
    pass_.loop = step.origin;
    pass_.of = left;
  }
  if (std::exchange(pass_.number, number) == number) return;
  pass_.first = step.origin;
  passes_[step.origin] = pass_;
  while (passes_.size() > kWritesKept &&
         (log_.empty() || std::next(passes_.begin())->first < log_.front().origin))
    passes_.erase(passes_.begin());
}

WriteLog::Write* WriteLog::next_to(WordPlace word, std::size_t lane) {
  auto& [writes, matched] = by_word_[word.key()];
  while (matched < writes.size() && writes[matched]->unmatched == 0) ++matched;
  for (std::size_t at = matched; at < writes.size(); ++at) {
    if ((writes[at]->unmatched >> lane & 1) != 0) return writes[at];
  }
  return nullptr;
}

const WriteLog::Write* WriteLog::made_by(const Origin& origin, WordPlace word,
                                         std::size_t lane) const {
  const auto queue = by_word_.find(word.key());
  if (queue == by_word_.end()) return nullptr;
  const std::deque<Write*>& writes = queue->second.writes;
  const auto found = std::find_if(writes.rbegin(), writes.rend(), [&](const Write* write) {
    return write->origin == origin && (write->lanes >> lane & 1) != 0;
  });
  return found == writes.rend() ? nullptr : *found;
}

const WriteLog::Write* WriteLog::first_owed() const {
  const Write* first = nullptr;
  for (const Write& write : log_) {
    if (is_owed(write) && (first == nullptr || write.origin < first->origin)) first = &write;
  }
  return first;
}

const WriteLog::LoopPass* WriteLog::pass_of(const Origin& origin) const {
  const auto later = passes_.upper_bound(origin);
  if (later == passes_.begin()) return nullptr;
  const LoopPass& pass = std::prev(later)->second;
  return pass.number != 0 && pass.first.instruction == origin.instruction ? &pass : nullptr;
}

bool WriteLog::is_untouched(const LoopPass& pass, const Write& write) const {
  return std::ranges::all_of(log_, [&](const Write& each) {
    return each.origin < pass.first || each.origin > write.origin || each.unmatched == each.lanes;
  });
}

}  // namespace ktsim
