// Executes each instruction as the design comes to it, and ticks the model's words off.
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
  instructions_.push_back(flit);
  if (instructions_.size() == 1) begin(cycle);
}

void EffectCheck::begin(Cycle cycle) {
  if (unacknowledged_ <= 0 && owed_.empty()) unlanded_.clear();
  const Flit& flit = instructions_.front();
  last_ = {.instruction = flit.origin.instruction, .node = node_};
  const auto instruction = decode<OpaqueInstruction>(flit.payload);
  context_.emit(InstructionBegan{cycle, node_, context_.machine().map.kind(node_), flit.payload,
                                 last_, DecodedInstruction::of(instruction)});
  UnitMemory memory(context_, &unlanded_);
  result_ = model_->execute(flit, memory);
  for (const auto& [address, value] : memory.written()) {
    if (value != UnitMemory(context_, &unlanded_).word_at(address))
      owed_[address].push_back({value, last_});
    unlanded_[address] = value;
  }
}

Origin EffectCheck::origin_of(const Flit& flit) const {
  if (flit.header.type != FlitType::kWriteRequest) return last_;
  const auto owed = owed_.find(decode<WriteRequest>(flit.payload).addr.word_aligned());
  return owed == owed_.end() ? last_ : owed->second.front().origin;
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
  const Wanted wanted = owed == owed_.end() ? Wanted{latest, last_} : owed->second.front();
  if (seen.flit.payload == wanted.value) {
    owed->second.pop_front();
    return std::nullopt;
  }
  const Difference found =
      difference(seen, {{seen.flit.header, wanted.value, wanted.origin}, address});
  if (instructions_.empty() || wanted.origin != last_) return found;
  wrong_[address] = found;
  return std::nullopt;
}

std::optional<Difference> EffectCheck::completed(const SeenFlit& seen, Cycle cycle) {
  if (instructions_.empty()) return Difference{{}, "no instruction is running\n" + flit_line(seen)};
  if (!wrong_.empty()) return wrong_.begin()->second;
  for (const auto& [address, words] : owed_) {
    if (const Origin& origin = words.front().origin; origin != last_) {
      return Difference{
          origin, fmt::format("it has never written the word at {}", to_string(address)), origin};
    }
  }
  Flit wanted = completion_flit(node_, instructions_.front().header, result_);
  wanted.origin = last_;
  if (seen.flit != wanted) return difference(seen, {wanted});
  context_.emit(InstructionEnded{cycle, node_, result_});
  instructions_.pop_front();
  if (!instructions_.empty()) begin(cycle + 1);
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
  if (instructions_.empty()) return std::nullopt;
  Flit completion = completion_flit(node_, instructions_.front().header, result_);
  completion.origin = last_;
  return completion;
}

}  // namespace ktsim
