// When the mover reads and writes: an issue engine that forms bursts, and a write engine behind it.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "isa/agent/mover.h"
#include "sc_models/core/dram_port.h"
#include "sc_models/core/interlink_timing.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

class MoverTiming final : private DramPort::Client {
 public:
  MoverTiming(const Context& context, DramPort& dram, Agenda& agenda);

  /// Writes to another mesh then go to the interlink.
  void split_writes_with(InterlinkTiming& interlink) { interlink_ = &interlink; }

  [[nodiscard]] const Mover& state() const { return state_; }
  /// A register write that acts in `cycle`.
  void write(Register offset, std::uint64_t value, Cycle cycle);
  /// Goes up whenever a move ends.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

  /// Call it only during a move.
  void step(Cycle cycle);

 private:
  using Kind = Mover::Element::Kind;

  /// Consecutive words that become one burst.
  struct Run {
    Address first;
    int words = 1;
    Kind kind{};
  };
  struct Fetched {
    Word word;
    Cycle cycle;
  };
  /// The write engine's burst: taken from the queue, then with its data, then with a taker.
  enum class Stage : std::uint8_t { kIdle, kArming, kOffered, kAtDram, kAtLink };

  void word_arrived() override;
  void write_done(Cycle cycle) override;

  void fetch_indices(Cycle cycle);
  void issue(Cycle cycle);
  [[nodiscard]] bool extends(const Run& run, Address next) const;
  [[nodiscard]] bool can_close_read() const;
  [[nodiscard]] bool can_close_write() const;
  void close_read(Cycle cycle);
  void close_write(Cycle cycle);

  void run_write_engine(Cycle cycle);
  void arm(Cycle cycle);
  void send_to_link(Cycle cycle);
  void end_burst();
  /// The DRAM port sees one request of the mover's at a time, until it takes that.
  void present(Cycle cycle);
  void finish(Cycle cycle);

  Mover state_;
  Cycles fifo_latency_;
  DramPort& dram_;
  Agenda& agenda_;
  InterlinkTiming* interlink_ = nullptr;
  ReadBuffer buffer_;
  std::size_t requester_;
  std::uint64_t changes_ = 0;

  // The issue engine.
  Cycle issues_at_ = kNever;
  std::size_t index_words_ = 0;
  std::size_t indices_asked_ = 0;
  std::size_t indices_taken_ = 0;
  bool walked_ = false;
  std::optional<Mover::Element> element_;
  std::optional<Run> read_run_;
  std::optional<Run> write_run_;
  int reserved_words_ = 0;
  Cycle ends_at_ = kNever;

  // Between the two.
  TimedQueue<Run> reads_;
  bool presents_read_ = false;
  bool read_asked_ = false;
  Cycle read_over_at_ = kLongAgo;
  std::deque<Fetched> fetched_;
  TimedQueue<Run> commands_;

  // The write engine.
  Stage stage_ = Stage::kIdle;
  Run burst_;
  Cycle stage_at_ = kLongAgo;
  std::vector<Word> words_;
  std::size_t words_sent_ = 0;
  std::deque<std::vector<Word>> unanswered_;
  std::deque<Cycle> answered_at_;
};

}  // namespace ktsim
