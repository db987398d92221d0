// Records a port, replaces the cycles of its inbound flits by their causes, and writes it as hex.
#include "testbench/cosim/vectors.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "isa/agent/memory_read.h"
#include "isa/events/events.h"
#include "isa/machine/instruction_text.h"
#include "testbench/io/output_directory.h"

namespace ktsim {
namespace {

constexpr std::size_t kVersion = 1;

constexpr std::size_t index_of(Stream stream) { return static_cast<std::size_t>(stream); }

struct Crossing {
  Cycle cycle;
  bool out = false;
  Flit flit;
  std::size_t round = 0;
};

/// Says which of a unit's own flits an inbound one must not overtake. Memory answers one request,
/// so its flits wait for no more: a design may then keep fewer requests in flight than the model.
/// The host and other units may act on any signal or burst that came before.
class Causes {
 public:
  /// Memory has settled, so everything before is over.
  void begin_round() { waits_ = sent_; }

  void sent(const Flit& flit) {
    const std::size_t earlier = sent_[index_of(stream_of(flit))]++;
    if (flit.header.type == FlitType::kWriteData && flit.header.last) {
      unacknowledged_.push_back(earlier + 1);
    } else if (flit.header.type == FlitType::kReadRequest) {
      const MemoryRead read(flit, flit.header.dst);
      const auto words = static_cast<std::size_t>(
          read.bursts() * (read.is_plain() ? read.burst_words() : read.entry_words()));
      ++reads_.try_emplace(flit.origin, Reads{earlier, words}).first->second.requests;
    }
  }

  StreamCounts received(const Flit& flit) {
    // A response to a shared fill has the origin of the unit that asked.
    const auto asked = reads_.find(flit.origin);
    if (flit.header.type == FlitType::kReadResponse && asked != reads_.end()) {
      Reads& reads = asked->second;
      const std::size_t request = reads.responses++ / reads.words_each;
      await(Stream::kReads, reads.earlier + std::min(request + 1, reads.requests));
    } else if (flit.header.type == FlitType::kWriteAck && !unacknowledged_.empty()) {
      await(Stream::kWrites, unacknowledged_.front());
      unacknowledged_.pop_front();
    } else {
      for (const Stream stream : {Stream::kCompletions, Stream::kAcks, Stream::kBursts})
        await(stream, sent_[index_of(stream)]);
    }
    return waits_;
  }

 private:
  /// The requests of one instruction or kernel step.
  struct Reads {
    std::size_t earlier = 0;
    std::size_t words_each = 0;
    std::size_t requests = 0;
    std::size_t responses = 0;
  };

  void await(Stream stream, std::size_t count) {
    waits_[index_of(stream)] = std::max(waits_[index_of(stream)], count);
  }

  StreamCounts sent_{};
  StreamCounts waits_{};
  std::map<Origin, Reads> reads_;
  std::deque<std::size_t> unacknowledged_;  ///< Where each write ends in its stream.
};

void add_port(PortVectors& vectors, const std::vector<Crossing>& crossings, NodeKind kind) {
  PortFollower follower(kind);
  Causes causes;
  std::map<std::uint32_t, Word> instructions;
  const auto note = [&](const Flit& flit, std::size_t round) {
    std::string text = fmt::format("round {}, {}", round, to_string(flit.header.type));
    const auto cause = instructions.find(flit.origin.instruction);
    if (cause == instructions.end()) return text;
    return text + ": " + culprit_text(kind, cause->second, flit.origin);
  };
  std::size_t round = 0;
  for (const Crossing& crossing : crossings) {
    const Flit& flit = crossing.flit;
    if (std::exchange(round, crossing.round) != crossing.round) causes.begin_round();
    if (crossing.out) {
      causes.sent(flit);
      const Expected expected = follower.sent(flit);
      vectors.streams[index_of(stream_of(flit))].push_back({expected, note(expected.flit, round)});
    } else {
      if (flit.header.type == FlitType::kInstruction)
        instructions[flit.origin.instruction] = flit.payload;
      follower.received(flit);
      vectors.stimulus.push_back({flit, causes.received(flit), note(flit, round)});
    }
  }
}

/// A flit is one line, since the player names flits by their line numbers.
std::string line(const std::string& lead, const Flit& flit, std::string note) {
  std::ranges::replace(note, '\n', ' ');
  return fmt::format("{}{:08x}_{} // {}\n", lead, flit.header.packed(), to_hex(flit.payload), note);
}

Word mask_without(Bits timing) {
  Word mask;
  mask.limbs.fill(~std::uint64_t{0});
  if (timing.width() > 0) mask.set(timing, 0);
  return mask;
}

}  // namespace

StreamCounts PortVectors::counts() const {
  StreamCounts counts{};
  std::ranges::transform(streams, counts.begin(), [](const auto& each) { return each.size(); });
  return counts;
}

PortVectors record_vectors(const Capture& capture, NodeId node, RunOptions options) {
  std::vector<Crossing> crossings;
  std::size_t round = 0;
  options.timing = Timing::kTimed;
  options.observe = [&](EventStream& events) {
    events.subscribe<RoundBegan>([&](const RoundBegan& event) { round = event.round; });
    events.subscribe<FlitMoved>([&](const FlitMoved& event) {
      const bool out = event.link.from.is_unit() && event.link.from.at == node;
      if (out || (event.link.to.is_unit() && event.link.to.at == node))
        crossings.push_back({event.cycle, out, event.flit, round});
    });
  };
  PortVectors vectors;
  vectors.report = run_capture(capture, options);
  // Parts run ahead, so the two links' events are not in step.
  std::ranges::sort(crossings, {},
                    [](const Crossing& each) { return std::pair(each.cycle, each.out); });
  add_port(vectors, crossings, capture.machine.map.kind(node));
  return vectors;
}

std::vector<std::filesystem::path> vector_files(const std::filesystem::path& directory) {
  return {directory / "stimulus.hex", directory / "expected.hex", directory / "counts.hex"};
}

void write_vectors(const PortVectors& vectors, const std::filesystem::path& directory) {
  OutputDirectory out(directory);
  const auto names = vector_files({});
  std::array files{out.open(names[0]), out.open(names[1]), out.open(names[2])};
  auto& [stimulus, expected, counts] = files;

  for (const auto& each : vectors.stimulus) {
    std::string waits;
    for (const std::size_t count : each.waits) waits += fmt::format("{:08x}_", count);
    stimulus.write(line(waits, each.flit, each.note));
  }
  counts.write(
      fmt::format("{:08x} // version\n{:08x} // stimulus\n", kVersion, vectors.stimulus.size()));
  constexpr std::array<std::string_view, kStreams> kNames{
      "completions", "acknowledgements", "reads", "writes", "bursts", "others"};
  for (std::size_t stream = 0; stream < kStreams; ++stream) {
    for (const auto& [response, note] : vectors.streams[stream])
      expected.write(line(to_hex(mask_without(response.timing)) + "_", response.flit, note));
    counts.write(fmt::format("{:08x} // {}\n", vectors.streams[stream].size(), kNames[stream]));
  }
  for (OutputFile& file : files) file.commit();
  out.commit();
}

}  // namespace ktsim
