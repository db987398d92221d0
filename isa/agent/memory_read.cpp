// Decodes read requests and builds their responses.
#include "isa/agent/memory_read.h"

#include <algorithm>

namespace ktsim {

MemoryRead::MemoryRead(const Flit& request, NodeId port)
    : asked_(request.header),
      request_(decode<ReadRequest>(request.payload)),
      port_(port),
      origin_(request.origin) {}

int MemoryRead::bursts() const { return request_.stream ? std::max(request_.count, 1) : 1; }

int MemoryRead::burst_words() const {
  if (is_plain()) return request_.len + 1;
  return quantises() ? static_cast<int>(kFp16EntryBytes / kWordBytes) : entry_words();
}

Address MemoryRead::burst_address(int burst) const {
  return request_.addr.word_aligned() +
         static_cast<std::size_t>(burst * burst_words()) * kWordBytes;
}

int MemoryRead::entry_words() const {
  constexpr int kWhole = kEntryWords;
  const int asked = request_.entry_words;
  return quantises() || asked == 0 || asked > kWhole ? kWhole : asked;
}

std::array<Word, kEntryWords> MemoryRead::make_entry(const Context& context, int index,
                                                     std::span<const std::byte> burst) const {
  if (quantises()) {
    Entry entry;
    context.quantise(origin_, burst_address(index), burst, {&entry, 1});
    return pack_entry(entry, request_.b_layout ? Side::kB : Side::kA);
  }
  std::array<Word, kEntryWords> words{};
  std::ranges::copy(burst, std::as_writable_bytes(std::span(words)).begin());
  return words;
}

Flit MemoryRead::entry_flit(int entry, int receiver, int word, const Word& payload) const {
  const NodeId to = receiver == 0 ? requester() : peer_at(request_.peers, receiver - 1);
  const auto tag = static_cast<std::uint8_t>(asked_.txn + entry);
  const bool last = word + 1 == entry_words();
  return {{to, port_, FlitType::kReadResponse, tag, last, static_cast<std::uint8_t>(word)},
          payload,
          origin_};
}

Flit MemoryRead::plain_flit(int word, const Word& payload) const {
  return {{requester(), port_, FlitType::kReadResponse, asked_.txn, word == request_.len},
          payload,
          origin_};
}

}  // namespace ktsim
