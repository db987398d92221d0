// Executes each instruction as it reaches the design, and ticks the model's words off.
#include "testbench/cosim/effect_check.h"

#include <fmt/format.h>

#include "testbench/cosim/streams.h"

namespace ktsim {

bool EffectCheck::compares(const Flit& flit) {
  return stream_of(flit) == Stream::kCompletions || flit.header.type == FlitType::kWriteData ||
         (flit.header.type == FlitType::kControl && decode<Control>(flit.payload).index == 0);
}

void EffectCheck::received(const Flit& flit, Cycle cycle) {
  if (flit.header.type == FlitType::kWriteAck) --unacknowledged_;
  if (flit.header.type != FlitType::kInstruction) return;
  if (unacknowledged_ <= 0 && owed_.empty() && running_.empty()) unlanded_.clear();
  last_ = {.instruction = flit.origin.instruction, .node = node_};
  UnitMemory memory(context_, &unlanded_);
  running_.push_back({{flit.header, flit.payload, last_}, model_->execute(flit, memory)});
  if (running_.size() == 1) announce(cycle);
  for (const auto& [address, value] : memory.written()) {
    if (value != UnitMemory(context_, &unlanded_).word_at(address))
      owed_[address].push_back({value, last_});
    unlanded_[address] = value;
  }
}

void EffectCheck::announce(Cycle cycle) const {
  const Flit& flit = running_.front().flit;
  const auto instruction = decode<OpaqueInstruction>(flit.payload);
  context_.emit(InstructionBegan{cycle, node_, context_.machine().map.kind(node_), flit.payload,
                                 flit.origin, DecodedInstruction::of(instruction)});
}

Flit EffectCheck::next_completion() const {
  Flit flit = completion_flit(node_, running_.front().flit.header, running_.front().result);
  flit.origin = oldest();
  return flit;
}

Origin EffectCheck::origin_of(const Flit& flit) const {
  if (flit.header.type != FlitType::kWriteRequest) return oldest();
  const auto owed = owed_.find(decode<WriteRequest>(flit.payload).addr.word_aligned());
  return owed == owed_.end() ? oldest() : owed->second.front().origin;
}

std::optional<Difference> EffectCheck::sent(const SeenFlit& seen, Cycle cycle) {
  const Flit& flit = seen.flit;
  if (flit.header.type == FlitType::kWriteRequest) {
    cursor_ = decode<WriteRequest>(flit.payload).addr.word_aligned();
    ++unacknowledged_;
  }
  if (!compares(flit)) return std::nullopt;
  if (flit.header.type == FlitType::kControl) return replied(seen);
  return flit.header.type == FlitType::kWriteData ? wrote(seen) : completed(seen, cycle);
}

std::optional<Difference> EffectCheck::wrote(const SeenFlit& seen) {
  const Address address = std::exchange(cursor_, cursor_ + kWordBytes);
  const Word latest = UnitMemory(context_, &unlanded_).word_at(address);
  unlanded_[address] = latest;
  wrong_.erase(address);
  const auto owed = owed_.find(address);
  if (seen.flit.payload == latest) {
    if (owed != owed_.end()) owed_.erase(owed);
    return std::nullopt;
  }
  const Wanted wanted = owed == owed_.end() ? Wanted{latest, oldest()} : owed->second.front();
  if (seen.flit.payload == wanted.value) {
    owed->second.pop_front();
    return std::nullopt;
  }
  Difference found = difference(seen, {{seen.flit.header, wanted.value, wanted.origin}, address});
  if (running_.empty() || wanted.origin < oldest()) return found;
  wrong_[address] = found;
  return std::nullopt;
}

std::optional<Difference> EffectCheck::completed(const SeenFlit& seen, Cycle cycle) {
  if (running_.empty()) return Difference{{}, "no instruction is running\n" + flit_line(seen)};
  for (const auto& [address, found] : wrong_) {
    if (found.origin <= oldest()) return found;
  }
  for (const auto& [address, words] : owed_) {
    if (const Origin& origin = words.front().origin; origin < oldest()) {
      return Difference{
          origin, fmt::format("it has never written the word at {}", to_string(address)), origin};
    }
  }
  const Flit wanted = next_completion();
  if (seen.flit != wanted) return difference(seen, {wanted});
  context_.emit(InstructionEnded{cycle, node_, running_.front().result});
  running_.pop_front();
  if (!running_.empty()) announce(cycle + 1);
  return std::nullopt;
}

/// The rest of the word gives the port's own sizes.
std::optional<Difference> EffectCheck::replied(const SeenFlit& seen) const {
  constexpr int kTypeShift = 48;
  const std::uint64_t type = decode<Control>(seen.flit.payload).value >> kTypeShift;
  const std::uint64_t wanted = model_->control(0) >> kTypeShift;
  if (type == wanted) return std::nullopt;
  return Difference{
      {},
      fmt::format("its type is {:#06x}, and should be {:#06x}\n{}", type, wanted, flit_line(seen))};
}

std::optional<Flit> EffectCheck::owed() const {
  if (!owed_.empty()) {
    const auto& [address, words] = *owed_.begin();
    return Flit{{context_.machine().map.memory_port_of(node_), node_, FlitType::kWriteRequest},
                encode(WriteRequest{address}),
                words.front().origin};
  }
  return running_.empty() ? std::nullopt : std::optional(next_completion());
}

}  // namespace ktsim
