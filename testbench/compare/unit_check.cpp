// Sorts the model's flits into streams, and takes each logged flit's counterpart from its own.
#include "testbench/compare/unit_check.h"

#include <utility>

#include "isa/vector/command.h"

namespace ktsim {
namespace {

constexpr Bits kSignalArgument = std::get<1>(Signal::fields()).bits;
constexpr Bits kControlValue = std::get<2>(Control::fields()).bits;

bool is_ack(const Flit& flit) {
  return decode<Signal>(flit.payload).code == SignalCode::kDataReceived;
}

}  // namespace

UnitCheck::UnitCheck(const Context& context, NodeId node)
    : unit_(context, node), is_vector_(context.machine().map.kind(node) == NodeKind::kVectorCore) {}

void UnitCheck::received(const Flit& flit, Cycle cycle) {
  if (flit.header.type == FlitType::kInstruction) instructions_.push_back(flit);
  unit_.push(flit, cycle + lag_);
}

std::variant<Flit, Difference> UnitCheck::sent(const LoggedFlit& logged, Cycle cycle) {
  while (stream_of(logged.flit, logged.has_payload).empty()) {
    if (pull(cycle)) continue;
    // A flit of the wrong type is best shown beside what the model sent instead.
    for (const auto& other : streams_) {
      if (!other.empty()) return difference(logged, other.front().expected);
    }
    return Difference{instructions_.empty() ? Origin{} : instructions_.front().origin,
                      "the model has nothing to send\nlog      " + flit_text(logged)};
  }
  std::deque<Ready>& stream = stream_of(logged.flit, logged.has_payload);
  auto [expected, timing] = stream.front();
  stream.pop_front();
  if (logged.has_payload && timing.width() > 0)
    expected.flit.payload.set(timing, logged.flit.payload.get(timing));
  if (matches(logged, expected.flit)) return expected.flit;
  return difference(logged, expected);
}

std::optional<Flit> UnitCheck::owed() {
  do {
    for (const auto& stream : streams_) {
      if (!stream.empty()) return stream.front().expected.flit;
    }
  } while (pull(kLongAgo));
  return std::nullopt;
}

std::deque<UnitCheck::Ready>& UnitCheck::stream_of(const Flit& flit, bool has_payload) {
  const auto stream = [&](Stream which) -> auto& {
    return streams_[static_cast<std::size_t>(which)];
  };
  switch (flit.header.type) {
    case FlitType::kSignal: {
      auto& acks = stream(Stream::kAcks);
      const bool ack = has_payload
                           ? is_ack(flit)
                           : !acks.empty() && acks.front().expected.flit.header == flit.header;
      return ack ? acks : stream(Stream::kCompletions);
    }
    case FlitType::kReadRequest: return stream(Stream::kReads);
    case FlitType::kWriteRequest:
    case FlitType::kWriteData: return stream(Stream::kWrites);
    case FlitType::kData: return stream(Stream::kBursts);
    default: return stream(Stream::kOthers);
  }
}

bool UnitCheck::pull(Cycle cycle) {
  const auto taken = unit_.pull(cycle + lag_);
  if (!taken) return false;
  lag_ = taken->cycle - cycle;
  stream_of(taken->flit, true).push_back(annotate(taken->flit));
  return true;
}

UnitCheck::Ready UnitCheck::annotate(const Flit& flit) {
  Ready ready{{flit}};
  switch (flit.header.type) {
    case FlitType::kSignal:
      if (is_ack(flit)) break;
      if (is_vector_ && decode<Signal>(flit.payload).code != SignalCode::kFault &&
          decode<VectorCommand>(instructions_.front().payload).op == CommandOp::kRun) {
        ready.timing = kSignalArgument;
      }
      ready.expected.flit.origin = instructions_.front().origin;
      instructions_.pop_front();
      break;
    case FlitType::kControl:
      // Index 0 says what the unit is. The others are its status and counters.
      if (decode<Control>(flit.payload).index != 0) ready.timing = kControlValue;
      break;
    case FlitType::kWriteRequest:
      write_cursor_ = decode<WriteRequest>(flit.payload).addr.word_aligned();
      break;
    case FlitType::kWriteData:
      ready.expected.address = std::exchange(write_cursor_, write_cursor_ + kWordBytes);
      break;
    case FlitType::kData:
      ready.expected.opens_burst = !std::exchange(in_burst_, !flit.header.last);
      break;
    default: break;
  }
  return ready;
}

}  // namespace ktsim
