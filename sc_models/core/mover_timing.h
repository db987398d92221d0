// When the mover reads and writes: an issue engine that forms bursts, and a write engine behind it.
#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "isa/agent/mover.h"
#include "sc_models/core/dram_port.h"
#include "sc_models/core/interlink_timing.h"
#include "sc_models/core/jitter.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

class Archive;

class MoverTiming final : private DramPort::Client {
 public:
  MoverTiming(const Context& context, DramPort& dram, Agenda& agenda);

  /// The cycles that the write engine takes for a word, at best.
  static double word_pace(const Machine& machine, const MoverControl& control);

  /// Writes to another mesh then go to the interlink.
  void split_writes_with(InterlinkTiming& interlink) { interlink_ = &interlink; }

  [[nodiscard]] Mover& state() { return state_; }
  /// A register write that acts in `cycle`.
  void write(Register offset, std::uint64_t value, Cycle cycle);
  /// True if a move has ended since the last call.
  bool take_change() { return std::exchange(has_changed_, false); }

  /// Brings the status up to the start of `cycle`.
  void publish(Cycle cycle);
  /// Its last write can outlast a move.
  [[nodiscard]] bool is_active() const {
    return state_.status().busy || !commands_.empty() || stage_ != Stage::kIdle ||
           writes_out_ != 0 || unanswered_ != 0;
  }
  /// Call it only while it is active.
  void step(Cycle cycle);

  void persist(Archive& archive);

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
  /// `starved` says that the write engine was waiting for data in the cycle before.
  void issue(Cycle cycle, bool starved);
  [[nodiscard]] bool extends(const Run& run, Address next) const;
  bool can_close_read(Cycle cycle);
  bool can_close_write(Cycle cycle);
  void close_read(Cycle cycle);
  void close_write(Cycle cycle);

  void run_write_engine(Cycle cycle);
  /// `follows` says that the burst before it ends in this cycle.
  void arm(Cycle cycle, bool follows);
  /// The interlink takes a burst only once it has let go of the one before.
  bool has_passed_splitter(Cycle cycle);
  void send_to_link(Cycle cycle);
  /// The DRAM port sees one request of the mover's at a time, until it takes that.
  void present(Cycle cycle);
  void finish(Cycle cycle);
  void flush(Cycle cycle);
  void count_responses(Cycle cycle);
  void respond(Cycle cycle);
  /// The words of the data FIFO that are spoken for at the start of `cycle`.
  [[nodiscard]] int reserved_at(Cycle cycle) const;
  /// Words leave that FIFO, one in each cycle up to `last`.
  void release(int words, Cycle last);
  [[nodiscard]] Mover::Pattern pattern_at(Cycle cycle) const {
    return cycle < pattern_from_ ? old_pattern_ : state_.pattern();
  }
  /// Gives the words of a fill that have not left yet the pattern that has just been set.
  void repaint();

  const Context& context_;
  Mover state_;
  Mover::Pattern old_pattern_;
  Cycle pattern_from_ = kLongAgo;
  Jitter jitter_;
  Cycles fifo_latency_;
  DramPort& dram_;
  Agenda& agenda_;
  InterlinkTiming* interlink_ = nullptr;
  ReadBuffers buffers_;
  std::size_t requester_;
  bool has_changed_ = false;

  // The issue engine.
  Cycle issues_at_ = kNever;
  std::size_t index_words_ = 0;
  std::size_t indices_asked_ = 0;
  std::size_t indices_taken_ = 0;
  /// After the last element it closes its runs, and then waits for all that it has issued.
  enum class Phase : std::uint8_t { kOver, kWalking, kFlushing, kDraining } phase_{};
  std::optional<Mover::Element> element_;
  std::optional<Run> read_run_;
  std::optional<Run> write_run_;
  int reserved_words_ = 0;
  int releasing_words_ = 0;
  Cycle released_at_ = kLongAgo;
  Cycle idle_at_ = kNever;

  // Between the two.
  TimedQueue<Run> reads_;
  bool presents_read_ = false;
  bool read_asked_ = false;
  std::deque<Fetched> fetched_;
  TimedQueue<Run> commands_;

  // The write engine.
  Stage stage_ = Stage::kIdle;
  Run burst_;
  Cycle stage_at_ = kLongAgo;
  std::vector<Word> words_;
  std::size_t words_sent_ = 0;
  Cycle taken_at_ = kLongAgo;
  Cycle starved_at_ = kLongAgo;
  Cycle splitter_free_at_ = kLongAgo;
  bool owes_remote_response_ = false;
  int writes_out_ = 0;
  std::deque<Cycle> responses_;  ///< When the write engine sees each.
  int unanswered_ = 0;           ///< By DRAM.
  std::deque<Cycle> answered_at_;
};

}  // namespace ktsim
