// Decodes a unit's requests against the window, and keeps the store and its registers.
#include "isa/agent/l2_adapter.h"

#include "isa/machine/unit_kind.h"
#include "isa/mesh/unit_protocol.h"

namespace ktsim {
namespace {

constexpr int kRegisters = 8;

/// One decoder serves reads and writes, so a write's spare bits count as a read's flags.
bool serves(const L2Window& window, const Flit& flit) {
  const auto request = decode<ReadRequest>(flit.payload);
  if (request.quantise || request.npeer != 0) return false;
  int words = request.len + 1;
  if (flit.header.type == FlitType::kReadRequest && request.stream) {
    // There is an adder for entries of one, two and four words. Three count as four.
    const bool narrow = request.entry_words == 1 || request.entry_words == 2;
    words = request.count * (narrow ? request.entry_words : static_cast<int>(kEntryWords));
  }
  return words != 0 && window.holds(request.addr, static_cast<std::uint64_t>(words));
}

}  // namespace

L2Adapter::L2Adapter(NodeKind unit) : window_{unit_kind(unit).l2_base} {}

bool L2Adapter::claims(const Flit& inbound) {
  return inbound.header.type == FlitType::kControl &&
         decode<Control>(inbound.payload).index / kRegisters == kL2Capabilities / kRegisters;
}

std::optional<Flit> L2Adapter::control(const Flit& request, const MeshMap& map) {
  if (!wants_control_reply(request, map)) return std::nullopt;
  const auto [op, index, value] = decode<Control>(request.payload);
  const Header& asked = request.header;
  const Flit reply{{asked.src, asked.dst, FlitType::kControl, asked.txn, true},
                   encode(Control{Control::kReply, index, value_of(index)})};
  if (op == Control::kWrite && index == kL2Base) window_.base = Address::unpack(value);
  if (op == Control::kWrite && index == kL2Enable) window_.enabled = (value & 1) != 0;
  return reply;
}

std::uint64_t L2Adapter::value_of(int index) const {
  constexpr std::uint64_t kType = 2;
  constexpr std::uint64_t kVersion = 1;
  switch (index) {
    case kL2Capabilities:
      return kType << 48 | kVersion << 40 | std::uint64_t{kL2Bits} << 32 | kL2Lines;
    case kL2Base: return window_.base.value;
    case kL2Enable: return window_.enabled ? 1 : 0;
    case kL2Counters: return std::uint64_t{served_} << 32 | forwarded_;
    default: return 0;
  }
}

L2Adapter::Route L2Adapter::route(const Flit& outbound) const {
  switch (outbound.header.type) {
    case FlitType::kReadRequest: return serves(window_, outbound) ? Route::kRead : Route::kOnward;
    case FlitType::kWriteRequest:
      if (words_owed_ != 0) return Route::kStuck;
      return serves(window_, outbound) ? Route::kStore : Route::kOnward;
    case FlitType::kWriteData:
      if (!cursor_) return Route::kOnward;
      return words_owed_ == 1 ? Route::kLastWord : Route::kStore;
    default: return Route::kOnward;
  }
}

std::optional<Flit> L2Adapter::take(const Flit& outbound, Route route) {
  const FlitType type = outbound.header.type;
  if (!is_memory_traffic(type)) return std::nullopt;
  if (type == FlitType::kWriteData) {
    if (words_owed_ != 0) --words_owed_;
    if (!cursor_) return std::nullopt;
    line(*cursor_) = outbound.payload;
    cursor_ = *cursor_ + kWordBytes;
    if (route != Route::kLastWord) return std::nullopt;
    cursor_.reset();
    ++served_;
    return write_ack_flit(write_, write_.dst);
  }
  const auto request = decode<WriteRequest>(outbound.payload);
  if (route == Route::kOnward && window_.contains(request.addr)) ++forwarded_;
  if (type == FlitType::kWriteRequest) {
    words_owed_ = request.len + 1;
    write_ = outbound.header;
    if (route == Route::kStore) cursor_ = request.addr;
  } else if (route == Route::kRead) {
    // The responses come in the name of the memory port that was asked.
    read_ = MemoryRead(outbound, outbound.header.dst);
    words_asked_ = read_.bursts() * read_.burst_words();
    words_sent_ = 0;
  }
  return std::nullopt;
}

Flit L2Adapter::respond() {
  const int entry = words_sent_ / read_.burst_words();
  const int word = words_sent_++ % read_.burst_words();
  const Word& value =
      line(read_.burst_address(entry) + static_cast<std::size_t>(word) * kWordBytes);
  ++served_;
  return read_.is_plain() ? read_.plain_flit(word, value) : read_.entry_flit(entry, 0, word, value);
}

}  // namespace ktsim
