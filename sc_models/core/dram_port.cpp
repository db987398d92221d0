// Arbitration for DRAM, and the shared paths of read and write data.
#include "sc_models/core/dram_port.h"

namespace ktsim {
namespace {

/// The arbiters see a request through a register.
constexpr Cycles kRequestRegister = 1;
/// A granted request passes a register on its way into its channel's FIFO.
constexpr Cycles kGrantRegister = 1;
/// The write path loads a burst's length in one cycle, and moves its first word in the next.
constexpr Cycles kWriteSetUp = 1;
/// A response passes a register on its way from its FIFO to the requester.
constexpr Cycles kResponseRegister = 1;

}  // namespace

DramPort::DramPort(const Context& context, DramChannels& channels, Agenda& agenda)
    : context_(context),
      crossing_(context.machine().async_fifo_latency),
      beats_(context.machine()),
      channels_(channels),
      agenda_(agenda) {}

double DramPort::read_trip(const Machine& machine, double latency) {
  // The read buffer is a register too.
  return latency + 2 * machine.async_fifo_latency + 1 + kRequestRegister + kGrantRegister;
}

double DramPort::write_trip(const Machine& machine, double latency) {
  return read_trip(machine, latency) + machine.fifo_latency + kWriteSetUp + kResponseRegister;
}

std::size_t DramPort::attach(Client& client, ReadBuffers* buffers) {
  requesters_.push_back({&client, buffers});
  return requesters_.size() - 1;
}

void DramPort::request_read(std::size_t requester, const Origin& origin, Address address, int words,
                            Cycle from) {
  Requester& reader = requesters_[requester];
  const Request read{from, origin, address, is_staged(context_, address),
                     requester * kTagsARequester + reader.buffers->claim(origin, address, words)};
  if (is_known(reader.read.from)) {
    reader.later_reads.push_back(read);
  } else {
    reader.read = read;
  }
  ++reader.reads;
  arbitrate_at(from + kRequestRegister);
}

void DramPort::request_write(std::size_t requester, const Origin& origin, Address address,
                             std::span<const std::byte> bytes, Cycle from) {
  requesters_[requester].write = {from, origin, address, is_staged(context_, address)};
  requesters_[requester].write_bytes = bytes;
  requesters_[requester].write_sent_at = kNever;
  ++requesters_[requester].writes;
  arbitrate_at(from + kRequestRegister);
}

void DramPort::amend_write(std::size_t requester, std::span<const Word> words) {
  const Requester& writer = requesters_[requester];
  const auto bytes = std::as_bytes(words);
  const Address first = writer.write.address + (writer.write_bytes.size() - bytes.size());
  if (writer.write.staged) return staging_.memory().write(first, bytes);
  ++unanswered_;
  channels_.write(kAmender, first, bytes, writer.write_lands_at, writer.write_sent_at);
}

void DramPort::arbitrate_at(Cycle cycle) {
  next_arbitration_ = std::min(next_arbitration_, cycle);
  agenda_.at(next_arbitration_);
}

void DramPort::step(Cycle cycle) {
  if (next_arbitration_ <= cycle) {
    if (Requester* reader = arbitrate(kReads, cycle)) start_read(*reader, cycle);
    if (Requester* writer = arbitrate(kWrites, cycle)) start_write(*writer, cycle);
    if (context_.machine().agent_l2) {
      if (Requester* staged = arbitrate(kStaging, cycle)) start_staged(*staged, cycle);
    }
    next_arbitration_ = kNever;
    for (const Requester& requester : requesters_) {
      const Cycle seen = std::max(eligible_at(requester), cycle + 1);
      next_arbitration_ = std::min(next_arbitration_, seen);
    }
  }
  agenda_.at(next_arbitration_);
}

Cycle DramPort::eligible_at(const Requester& requester) const {
  const Cycle seen = requester.presents_at() + kRequestRegister;
  if (!context_.machine().agent_l2 || requester.arbiter() != kStaging) return seen;
  const Cycle free = std::max(seen, staging_.free_at());
  if (!requester.presents_write()) return free;
  // Responses carry no tag, so those that DRAM owes the requester have to come first.
  if (requester.unanswered_writes != 0) return kNever;
  return std::max(free, requester.write_answered_at + 1 + kRequestRegister);
}

DramPort::Requester* DramPort::arbitrate(Arbiter arbiter, Cycle cycle) {
  const std::size_t winner = turns_[arbiter].grant(requesters_.size(), [&](std::size_t index) {
    return eligible_at(requesters_[index]) <= cycle && requesters_[index].arbiter() == arbiter;
  });
  return winner != requesters_.size() ? &requesters_[winner] : nullptr;
}

std::size_t DramPort::grant_read(Requester& requester, Cycle cycle) {
  const std::size_t tag = requester.read.tag;
  requester.read.from = kNever;
  requester.last_grant = cycle;
  if (!requester.later_reads.empty()) {
    requester.read = requester.later_reads.front();
    requester.later_reads.pop_front();
  }
  return tag;
}

void DramPort::start_read(Requester& requester, Cycle cycle) {
  const std::size_t tag = grant_read(requester, cycle);
  ReadBuffer& buffer = buffer_of(tag);
  last_address_read_ = std::max(to_dram(cycle + kGrantRegister), last_address_read_ + 1);
  ++unanswered_;
  channels_.read(tag, buffer.address, buffer.bytes(), last_address_read_);
}

void DramPort::start_write(Requester& requester, Cycle cycle) {
  Request& write = requester.write;
  const std::span<const std::byte> bytes = requester.write_bytes;
  // A FIFO tells the data path whose burst is next, and that moves a word a cycle.
  const Cycle chosen =
      std::max(cycle + kGrantRegister + context_.machine().fifo_latency, last_word_written_ + 1);
  last_word_written_ = chosen + kWriteSetUp + static_cast<Cycles>(bytes.size() / kWordBytes - 1);
  const std::size_t end = write.address.value % beats_.bytes + bytes.size();
  for (std::size_t beat_end = beats_.bytes; beat_end < end + beats_.bytes;
       beat_end += beats_.bytes) {
    const auto words_after = static_cast<Cycles>((end - std::min(beat_end, end)) / kWordBytes);
    last_beat_written_ =
        std::max(to_dram(last_word_written_ - words_after), last_beat_written_ + 1);
  }
  const Cycle at_dram = last_beat_written_;
  write.from = kNever;
  requester.last_grant = cycle;
  requester.write_sent_at = last_word_written_;
  requester.write_lands_at = at_dram;
  ++requester.unanswered_writes;
  ++unanswered_;
  context_.emit(MemoryAccessed{at_dram, write.origin, true, write.address, bytes.size(),
                               Domain::kDram, last_word_written_});
  channels_.write(number(requester), write.address, bytes, at_dram, last_word_written_);
}

void DramPort::start_staged(Requester& requester, Cycle cycle) {
  if (requester.presents_write()) {
    Request& write = requester.write;
    const std::span<const std::byte> bytes = requester.write_bytes;
    write.from = kNever;
    requester.last_grant = cycle;
    requester.write_sent_at = staging_.write(write.address, bytes, cycle);
    context_.emit(MemoryAccessed{requester.write_sent_at, write.origin, true, write.address,
                                 bytes.size(), Domain::kAgent});
    requester.client->write_done(requester.write_sent_at + 1);
    return;
  }
  const std::size_t tag = grant_read(requester, cycle);
  ReadBuffer& buffer = buffer_of(tag);
  const Cycle first_word = staging_.read(buffer.address, buffer.bytes(), cycle);
  context_.emit(MemoryAccessed{first_word, buffer.origin, false, buffer.address,
                               buffer.bytes().size(), Domain::kAgent});
  staged_read_ = tag;
  return_staged_words();
}

void DramPort::return_staged_words() {
  while (staged_read_) {
    const std::size_t tag = *staged_read_;
    ReadBuffer& buffer = buffer_of(tag);
    if (!is_known(buffer.room_at())) return;
    const bool last = buffer.arrived() + 1 == buffer.words();
    buffer.put(staging_.give_word(buffer.room_at(), last));
    if (last) {
      staged_read_.reset();
      arbitrate_at(staging_.free_at());
    }
    client_of(tag).word_arrived();
  }
}

void DramPort::read_returned(std::size_t tag, Cycle first_beat) {
  --unanswered_;
  ReadBuffer& buffer = buffer_of(tag);
  context_.emit(
      MemoryAccessed{first_beat, buffer.origin, false, buffer.address, buffer.bytes().size()});
  returns_.push_back({tag, first_beat});
  return_words();
}

void DramPort::write_answered(std::size_t requester, Cycle response) {
  --unanswered_;
  if (requester == kAmender) return;
  Requester& writer = requesters_[requester];
  --writer.unanswered_writes;
  last_response_ = std::max(from_dram(response), shares_clock() ? kLongAgo : last_response_ + 1);
  writer.write_answered_at = last_response_ + kResponseRegister;
  if (writer.write.staged) arbitrate_at(writer.write_answered_at);
  writer.client->write_done(writer.write_answered_at);
}

void DramPort::return_words() {
  if (staged_read_) return_staged_words();
  while (!returns_.empty()) {
    const Return burst = returns_.front();
    ReadBuffer& buffer = buffer_of(burst.tag);
    const Cycle first_crossed = from_dram(burst.first_beat);
    const bool keeps_pace = shares_clock();
    const int words_a_cycle = beats_.returned_words();
    Cycle cycle;
    do {
      const Cycle room = buffer.room_at();
      if (!is_known(room)) return;
      const Cycles beat = beats_.last_of(
          buffer.address, static_cast<std::size_t>(buffer.arrived() + 1) * kWordBytes);
      const Cycle crossed = keeps_pace ? first_crossed + beat : from_dram(burst.first_beat + beat);
      const Cycle free = last_word_returned_ + (words_returned_ == words_a_cycle ? 1 : 0);
      cycle = std::max(std::max(crossed, room), free);
      words_returned_ =
          std::exchange(last_word_returned_, cycle) == cycle ? words_returned_ + 1 : 1;
    } while (buffer.put(cycle));
    if (buffer.all_arrived()) returns_.pop_front();
    client_of(burst.tag).word_arrived();
  }
}

}  // namespace ktsim
