// Keeps memory as the logged writes leave it, and lists what is on its way to each unit.
#include "testbench/cosim/fabric_check.h"

#include "isa/mesh/topology.h"

namespace ktsim {
namespace {

/// Enough for an entry each of whose words has three writes in flight.
constexpr std::size_t kMostMixtures = 1 << 16;

Difference unasked(const LoggedFlit& logged, const std::string& cause) {
  return {{}, cause + "\n" + flit_line(logged)};
}

}  // namespace

void FabricCheck::settle() {
  writes_.clear();
  for (auto& [node, writer] : writers_) writer.unacknowledged.clear();
}

void FabricCheck::sent(const Expected& expected, Cycle cycle) {
  const Flit& flit = expected.flit;
  const MeshMap& map = context_.machine().map;
  const NodeId exit = exit_node(map, flit.header.dst);
  if (map.kind(exit) != NodeKind::kMemoryPort) {
    on_the_way_[exit][flit.header.src].push_back(expected);
  } else if (is_memory_traffic(flit.header.type)) {
    sent_to_memory(expected, exit, cycle);
  }
}

void FabricCheck::sent_to_memory(const Expected& expected, NodeId port, Cycle cycle) {
  const Flit& flit = expected.flit;
  const NodeId sender = flit.header.src;
  Writer& writer = writers_[sender];
  if (flit.header.type == FlitType::kReadRequest) {
    const MemoryRead read(flit, port);
    const Side side = decode<ReadRequest>(flit.payload).b_layout ? Side::kB : Side::kA;
    for (int receiver = 0; receiver < (read.is_plain() ? 1 : read.receivers()); ++receiver) {
      const NodeId to = read.entry_flit(0, receiver, 0, {}).header.dst;
      reads_[exit_node(context_.machine().map, to)][sender].push_back(
          {read, receiver, side, cycle});
    }
  } else if (flit.header.type == FlitType::kWriteData) {
    writer.unacknowledged.emplace_back(writes_.size(), flit.header.last);
    store(*expected.address, flit.payload, kNever);
    if (!flit.header.last) return;
    Flit ack = write_ack_flit(flit.header, port);
    ack.origin = flit.origin;
    on_the_way_[sender][port].push_back({ack});
  }
}

std::variant<Flit, Difference> FabricCheck::arrived(const LoggedFlit& logged, Cycle cycle) {
  if (logged.flit.header.type == FlitType::kReadResponse) return response_arrived(logged);
  std::deque<Expected>& queue = on_the_way_[logged.node][logged.flit.header.src];
  if (queue.empty()) return unasked(logged, "its sender has sent no such flit");
  const Expected expected = queue.front();
  queue.pop_front();
  if (!matches(logged, expected.flit)) return difference(logged, expected);
  if (expected.flit.header.type == FlitType::kWriteAck) acknowledge(logged.node, cycle);
  return expected.flit;
}

std::optional<Flit> FabricCheck::owed(NodeId unit) {
  for (const auto& [requester, reads] : reads_[unit]) {
    if (!reads.empty()) return next_response(reads.front(), burst_of(reads.front())).flit;
  }
  for (const auto& [sender, queue] : on_the_way_[unit]) {
    if (!queue.empty()) return queue.front().flit;
  }
  return std::nullopt;
}

std::variant<Flit, Difference> FabricCheck::response_arrived(const LoggedFlit& logged) {
  std::optional<Expected> nearest;
  for (auto& [requester, reads] : reads_[logged.node]) {
    if (reads.empty()) continue;
    Read& read = reads.front();
    if (const auto flit = matching_response(read, logged)) {
      if (++read.delivered == read.request.bursts() * read.words_a_burst()) reads.pop_front();
      return *flit;
    }
    const Expected expected = next_response(read, burst_of(read));
    if (!nearest || expected.flit.header == logged.flit.header) nearest = expected;
  }
  return nearest ? difference(logged, *nearest) : unasked(logged, "no read is waiting for it");
}

void FabricCheck::store(Address address, Word value, Cycle acknowledged) {
  Word before;
  memory_.read(address, before.bytes());
  if (is_known(acknowledged) && before == value) return;
  writes_.push_back({address, before, value, acknowledged});
  memory_.write(address, value.bytes());
}

void FabricCheck::acknowledge(NodeId unit, Cycle cycle) {
  auto& waiting = writers_[unit].unacknowledged;
  for (bool done = false; !done && !waiting.empty(); waiting.pop_front()) {
    Write& write = writes_[waiting.front().first];
    write.acknowledged = cycle;
    // A write can wait long in a port, so of two units' writes the one acknowledged last stays.
    store(write.address, write.value, cycle);
    done = waiting.front().second;
  }
}

std::vector<Word> FabricCheck::burst_of(const Read& read) const {
  std::vector<Word> burst(static_cast<std::size_t>(read.request.burst_words()));
  memory_.read(read.address(), std::as_writable_bytes(std::span(burst)));
  return burst;
}

Expected FabricCheck::next_response(const Read& read, std::span<const Word> burst) const {
  const MemoryRead& request = read.request;
  const int word = read.delivered % read.words_a_burst();
  const auto index = static_cast<std::size_t>(word);
  const Address address = read.address() + (request.quantises() ? 0 : index * kWordBytes);
  if (request.is_plain()) return {request.plain_flit(word, burst[index]), address};
  const auto words = request.make_entry(context_, 0, std::as_bytes(burst));
  Expected expected{
      request.entry_flit(read.delivered / read.words_a_burst(), read.receiver, word, words[index]),
      address};
  if (request.quantises()) expected.quantised = {words, read.side};
  return expected;
}

/// A log does not show when a write lands. So each word may also hold what it did before any write
/// that was not yet acknowledged when the read was asked for.
std::optional<Flit> FabricCheck::matching_response(const Read& read,
                                                   const LoggedFlit& logged) const {
  std::vector<Word> burst = burst_of(read);
  const Flit newest = next_response(read, burst).flit;
  if (matches(logged, newest)) return newest;
  if (newest.header != logged.flit.header) return std::nullopt;

  std::map<std::size_t, std::vector<Word>> histories;
  for (auto write = writes_.rbegin(); write != writes_.rend(); ++write) {
    const std::uint64_t word = (write->address.value - read.address().value) / kWordBytes;
    if (word >= burst.size() || write->acknowledged < read.asked) continue;
    histories.try_emplace(word, 1, burst[word]).first->second.push_back(write->before);
  }
  // Only a quantised word depends on others, and an entry has eight.
  if (!read.request.quantises()) {
    const auto own = static_cast<std::size_t>(read.delivered % read.words_a_burst());
    std::erase_if(histories, [own](const auto& each) { return each.first != own; });
  }
  for (std::size_t mixture = 1; mixture < kMostMixtures; ++mixture) {
    std::size_t digits = mixture;
    for (const auto& [word, history] : histories) {
      burst[word] = history[digits % history.size()];
      digits /= history.size();
    }
    if (digits != 0) break;
    const Flit flit = next_response(read, burst).flit;
    if (matches(logged, flit)) return flit;
  }
  return std::nullopt;
}

}  // namespace ktsim
