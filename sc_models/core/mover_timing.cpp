// Steps the mover's two engines.
#include "sc_models/core/mover_timing.h"

#include <algorithm>

#include "isa/agent/philox.h"

namespace ktsim {
namespace {

constexpr int kDataFifoWords = 512;
constexpr int kCommandFifoDepth = 128 + kFifoOutputStages;
/// A read's address waits in a register, and then in a skid buffer of two.
constexpr int kWaitingReads = 3;
constexpr Cycles kReadAddressStages = 2;
constexpr std::size_t kUnansweredWrites = 32;
/// No burst leaves its 4 KiB page.
constexpr int kPageWords = 128;

/// The go strobe is a register, and the idle state acts on it.
constexpr Cycles kStartCycles = 2;
/// One cycle starts the walkers, and one latches the first element.
constexpr Cycles kFirstElementCycles = 2;
/// A gathered word's address passes the index register, the multiplier, the adder and the latch.
constexpr Cycles kGatherIndexCycles = 4;
/// Each half of a word takes a start strobe, four cycles a round, and a valid strobe.
constexpr Cycles kGenerateCycles = 2 * (1 + 4 * kPhiloxRounds + 1) + 1;
/// The drain state sees the last response, and the done state counts the move.
constexpr Cycles kEndCycles = 2;

}  // namespace

MoverTiming::MoverTiming(const Context& context, DramPort& dram, Agenda& agenda)
    : state_(context),
      fifo_latency_(context.machine().fifo_latency),
      dram_(dram),
      agenda_(agenda),
      requester_(dram.attach(*this, &buffer_)),
      reads_(kReadAddressStages),
      commands_(fifo_latency_) {}

void MoverTiming::write(Register offset, std::uint64_t value, Cycle cycle) {
  if (!state_.write(offset, value)) return;
  index_words_ = state_.index_words();
  indices_asked_ = indices_taken_ = 0;
  walked_ = false;
  ends_at_ = kNever;
  issues_at_ = cycle + kStartCycles + (index_words_ == 0 ? kFirstElementCycles : -1);
  agenda_.at(issues_at_);
}

void MoverTiming::step(Cycle cycle) {
  for (; !answered_at_.empty() && answered_at_.front() < cycle; answered_at_.pop_front())
    unanswered_.pop_front();
  if (!answered_at_.empty()) agenda_.at(answered_at_.front() + 1);

  present(cycle);
  run_write_engine(cycle);
  if (issues_at_ <= cycle) indices_taken_ < index_words_ ? fetch_indices(cycle) : issue(cycle);
  finish(cycle);
  agenda_.at(issues_at_);
  agenda_.at(reads_.ready_at());
  agenda_.at(commands_.ready_at());
  agenda_.at(stage_at_);
}

void MoverTiming::fetch_indices(Cycle cycle) {
  if (indices_asked_ != indices_taken_) {
    if (fetched_.empty()) return;
    agenda_.at(fetched_.front().cycle);
    if (cycle < fetched_.front().cycle) return;
    state_.set_indices(indices_taken_++, fetched_.front().word);
    fetched_.pop_front();
  }
  if (indices_taken_ < index_words_) {
    reads_.push({state_.index_address(indices_asked_++)}, cycle);
  } else {
    // The last word goes into the buffer, and the walkers start.
    issues_at_ = cycle + 1 + kFirstElementCycles + kGatherIndexCycles;
  }
}

void MoverTiming::issue(Cycle cycle) {
  if (!element_ && !walked_) element_ = state_.next();
  walked_ = !element_;
  if (walked_) {
    if (read_run_) {
      if (can_close_read()) close_read(cycle);
    } else if (write_run_ && can_close_write()) {
      close_write(cycle);
    }
    return;
  }
  const auto [kind, from, to] = *element_;
  const bool closes_read = read_run_ && (kind != Kind::kRead || !extends(*read_run_, from));
  const bool merges = state_.control().merge_writes && kind != Kind::kGenerate;
  const bool closes_write =
      write_run_ && (!merges || kind != write_run_->kind || !extends(*write_run_, to));
  if (closes_write && !can_close_write()) {
    // The write engine may be waiting for the very words that the open run has yet to ask for.
    const bool starves = stage_ == Stage::kArming && burst_.kind == Kind::kRead;
    if (starves && read_run_ && can_close_read()) close_read(cycle);
    return;
  }
  if (closes_read && !can_close_read()) return;
  if (kind == Kind::kRead && reserved_words_ == kDataFifoWords) return;

  if (closes_read) close_read(cycle);
  if (closes_write) close_write(cycle);
  const auto add = [kind = kind](std::optional<Run>& run, Address address) {
    run = run ? Run{run->first, run->words + 1, kind} : Run{address, 1, kind};
  };
  if (kind == Kind::kRead) {
    add(read_run_, from);
    ++reserved_words_;
  }
  if (kind != Kind::kSkip) add(write_run_, to);
  element_.reset();
  issues_at_ = cycle + 1 + (index_words_ != 0 ? kGatherIndexCycles : 0);
}

bool MoverTiming::extends(const Run& run, Address next) const {
  const int cap = state_.control().burst_cap;
  return next == run.first + static_cast<std::uint64_t>(run.words) * kWordBytes &&
         next.value / kWordBytes % kPageWords != 0 && (cap == 0 || run.words < 1 << (cap - 1));
}

bool MoverTiming::can_close_read() const { return reads_.size() < kWaitingReads; }
bool MoverTiming::can_close_write() const { return commands_.size() < kCommandFifoDepth; }

void MoverTiming::close_read(Cycle cycle) {
  reads_.push(*std::exchange(read_run_, std::nullopt), cycle);
  agenda_.again();
}

void MoverTiming::close_write(Cycle cycle) {
  commands_.push(*std::exchange(write_run_, std::nullopt), cycle);
  agenda_.again();
}

void MoverTiming::run_write_engine(Cycle cycle) {
  if (stage_ == Stage::kAtDram) {
    stage_at_ = dram_.write_sent_at(requester_);
    if (stage_at_ <= cycle) end_burst();
  }
  if (stage_ == Stage::kAtLink && stage_at_ <= cycle) send_to_link(cycle);
  if (stage_ == Stage::kIdle && commands_.ready(cycle) && unanswered_.size() < kUnansweredWrites) {
    burst_ = commands_.front();
    commands_.pop(cycle);
    stage_ = Stage::kArming;
    stage_at_ = cycle + (burst_.kind == Kind::kGenerate ? kGenerateCycles : 0);
    agenda_.again();
  }
  if (stage_ == Stage::kArming && stage_at_ <= cycle) arm(cycle);
}

void MoverTiming::arm(Cycle cycle) {
  const auto words = static_cast<std::size_t>(burst_.words);
  if (burst_.kind == Kind::kRead) {
    // A burst is offered only once all of it is in the FIFO.
    if (fetched_.size() < words) return;
    stage_at_ = std::max(fetched_.front().cycle + fifo_latency_, fetched_[words - 1].cycle + 1);
    if (cycle < stage_at_) return;
  }
  words_.clear();
  while (words_.size() < words) {
    if (burst_.kind == Kind::kRead) {
      words_.push_back(fetched_.front().word);
      fetched_.pop_front();
    } else {
      words_.push_back(state_.made_word(burst_.kind, burst_.first));
    }
  }
  words_sent_ = 0;
  const bool is_remote = interlink_ != nullptr && interlink_->state().is_remote(burst_.first);
  stage_ = is_remote ? Stage::kAtLink : Stage::kOffered;
  // The interlink, which splits the writes by their mesh, adds a register.
  stage_at_ = cycle + 1 + (interlink_ != nullptr ? 1 : 0);
}

void MoverTiming::send_to_link(Cycle cycle) {
  const Address to = burst_.first + words_sent_ * kWordBytes;
  if (interlink_->take_word(to, words_[words_sent_], cycle) && ++words_sent_ == words_.size())
    end_burst();
}

void MoverTiming::end_burst() {
  if (burst_.kind == Kind::kRead) reserved_words_ -= burst_.words;
  stage_ = Stage::kIdle;
}

void MoverTiming::present(Cycle cycle) {
  if (dram_.has_request(requester_)) return;
  if (std::exchange(read_asked_, false)) {
    presents_read_ = false;
    reads_.pop(cycle);
    agenda_.again();
    return;
  }
  if (!presents_read_ && stage_ == Stage::kOffered && stage_at_ <= cycle) {
    const std::vector<Word>& words = unanswered_.emplace_back(std::move(words_));
    dram_.request_write(requester_, {}, burst_.first, std::as_bytes(std::span(words)), cycle);
    stage_ = Stage::kAtDram;
    return;
  }
  // The port allows one read at a time. The next waits in the way of the writes.
  presents_read_ = reads_.ready(cycle);
  if (!presents_read_) return;
  agenda_.at(read_over_at_);
  if (cycle < read_over_at_) return;
  read_over_at_ = kNever;
  read_asked_ = true;
  const Run& run = reads_.front();
  dram_.request_read(requester_, {}, run.first.word_aligned(), run.words, cycle);
}

void MoverTiming::finish(Cycle cycle) {
  if (!is_known(ends_at_) && walked_ && !read_run_ && !write_run_ && commands_.empty() &&
      stage_ == Stage::kIdle && unanswered_.empty()) {
    ends_at_ = cycle + kEndCycles - 1;
  }
  agenda_.at(ends_at_);
  if (cycle < ends_at_) return;
  state_.finish();
  ++changes_;
}

void MoverTiming::word_arrived() {
  // Room was reserved for it, so it needs no register in front of the FIFO.
  const Cycle cycle = buffer_.ready_at() - 1;
  fetched_.push_back({buffer_.word(buffer_.taken()), cycle});
  buffer_.take(cycle);
  if (buffer_.done()) read_over_at_ = cycle + 1;
  agenda_.at(cycle);
}

void MoverTiming::write_done(Cycle cycle) {
  answered_at_.push_back(cycle);
  agenda_.at(cycle + 1);
}

}  // namespace ktsim
