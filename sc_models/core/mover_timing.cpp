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
constexpr int kUnansweredWrites = 32;
/// No burst leaves its 4 KiB page.
constexpr int kPageWords = 128;

/// The go strobe is a register, and the idle state acts on it.
constexpr Cycles kStartCycles = 2;
/// One cycle starts the walkers, and one latches the first element.
constexpr Cycles kFirstElementCycles = 2;
/// A gathered word's address passes the index register, the multiplier, the adder and the latch.
constexpr Cycles kGatherIndexCycles = 4;
/// Each half of a word takes a start strobe, four cycles a round, and a valid strobe.
constexpr Cycles kHalfWordCycles = 1 + 4 * kPhiloxRounds + 1;
constexpr Cycles kGenerateCycles = 2 * kHalfWordCycles + 1;
/// The drain state sees that all is over, and the done state counts the move.
constexpr Cycles kEndCycles = 2;
/// Past those of the mesh's links, of DRAM and of the interlink.
constexpr std::uint64_t kMoverSite = 1 << 18;

}  // namespace

MoverTiming::MoverTiming(const Context& context, DramPort& dram, Agenda& agenda)
    : context_(context),
      state_(context),
      jitter_(context.machine(), kMoverSite + static_cast<std::uint64_t>(context.mesh())),
      fifo_latency_(context.machine().fifo_latency),
      dram_(dram),
      agenda_(agenda),
      buffers_(context.machine()),
      requester_(dram.attach(*this, &buffers_)),
      reads_(kReadAddressStages, kWaitingReads),
      commands_(fifo_latency_, kCommandFifoDepth) {}

double MoverTiming::word_pace(const Machine& machine, const MoverControl& control) {
  // A burst is armed, offered and granted, and then passes the DRAM port's FIFO.
  const double burst = 4 + machine.fifo_latency;
  if (control.mode == MoverMode::kGenerate) return kGenerateCycles + burst;
  return control.merge_writes ? 1 : burst;
}

void MoverTiming::write(Register offset, std::uint64_t value, Cycle cycle) {
  static constexpr std::array kModes{"copy", "transpose", "gather", "generate",
                                     "fill", "copy",      "copy",   "copy"};
  publish(cycle);
  const Mover::Pattern before = state_.pattern();
  const bool starts = state_.write(offset, value);
  if (state_.pattern() != before) {
    old_pattern_ = before;
    pattern_from_ = cycle + 1;
    repaint();
  }
  if (!starts) return;
  context_.emit(MoverChanged{cycle + kStartCycles, true,
                             kModes.at(static_cast<std::size_t>(state_.control().mode))});
  index_words_ = state_.index_words();
  indices_asked_ = indices_taken_ = 0;
  if (state_.walking()) {
    phase_ = Phase::kWalking;
    issues_at_ = cycle + kStartCycles + (index_words_ == 0 ? kFirstElementCycles : -1);
  } else {
    idle_at_ = cycle + kStartCycles + 1;
  }
  agenda_.at(std::min(issues_at_, idle_at_));
}

void MoverTiming::publish(Cycle cycle) {
  if (cycle < idle_at_) return;
  context_.emit(MoverChanged{std::exchange(idle_at_, kNever), false});
  state_.finish();
  has_changed_ = true;
}

void MoverTiming::step(Cycle cycle) {
  publish(cycle);
  count_responses(cycle);
  // The issue engine goes by the write engine's state at the start of the cycle.
  if (phase_ == Phase::kDraining && issues_at_ <= cycle) finish(cycle);
  const bool starved = starved_at_ == cycle - 1;
  present(cycle);
  run_write_engine(cycle);
  if (phase_ == Phase::kFlushing && issues_at_ <= cycle) flush(cycle);
  if (phase_ == Phase::kWalking && issues_at_ <= cycle)
    indices_taken_ < index_words_ ? fetch_indices(cycle) : issue(cycle, starved);
  agenda_.at(issues_at_);
  agenda_.at(idle_at_);
  agenda_.at(reads_.ready_at());
  agenda_.at(commands_.ready_at());
  agenda_.at(stage_at_);
  if (!responses_.empty()) agenda_.at(responses_.front() + 1);
}

void MoverTiming::count_responses(Cycle cycle) {
  for (; !answered_at_.empty() && answered_at_.front() < cycle; answered_at_.pop_front())
    --unanswered_;
  if (!answered_at_.empty()) agenda_.at(answered_at_.front() + 1);
  // The interlink answers a write to another mesh itself, as it lets the last word go.
  if (owes_remote_response_ && is_known(interlink_->word_let_go_at())) {
    owes_remote_response_ = false;
    splitter_free_at_ = interlink_->word_let_go_at() + 1;
    respond(interlink_->word_let_go_at());
  }
  for (; !responses_.empty() && responses_.front() < cycle; responses_.pop_front()) --writes_out_;
}

void MoverTiming::respond(Cycle cycle) {
  // The interlink counts the responses in a register, and passes on one a cycle.
  Cycle seen = cycle + (interlink_ != nullptr ? 1 : 0);
  auto place = std::ranges::lower_bound(responses_, seen);
  for (; place != responses_.end() && *place == seen; ++place) seen = seen + 1;
  responses_.insert(place, seen);
  agenda_.at(seen + 1);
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

void MoverTiming::issue(Cycle cycle, bool starved) {
  if (!element_) element_ = state_.next(interlink_ != nullptr && interlink_->state().enabled());
  if (!element_) return;
  const auto [kind, from, to] = *element_;
  const bool closes_read = read_run_ && (kind != Kind::kRead || !extends(*read_run_, from));
  const bool merges = state_.control().merge_writes && kind != Kind::kGenerate;
  const bool closes_write =
      write_run_ && (!merges || kind != write_run_->kind || !extends(*write_run_, to));
  if (closes_write && !can_close_write(cycle)) {
    // The write engine may be waiting for the very words that the open run has yet to ask for.
    if (starved && read_run_ && can_close_read(cycle)) close_read(cycle);
    if (starved_at_ == cycle && read_run_) agenda_.again();
    return;
  }
  if (closes_read && !can_close_read(cycle)) return;
  if (kind == Kind::kRead && reserved_at(cycle) == kDataFifoWords) {
    agenda_.at(std::max(released_at_ - releasing_words_ + 2, std::min(cycle, released_at_) + 1));
    return;
  }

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
  if (!state_.walking()) phase_ = Phase::kFlushing;
  issues_at_ = cycle + 1 + (index_words_ != 0 && state_.walking() ? kGatherIndexCycles : 0);
}

void MoverTiming::flush(Cycle cycle) {
  if (read_run_) {
    if (can_close_read(cycle)) close_read(cycle);
  } else if (write_run_) {
    if (can_close_write(cycle)) close_write(cycle);
  } else {
    phase_ = Phase::kDraining;
    issues_at_ = cycle + 1;
  }
}

int MoverTiming::reserved_at(Cycle cycle) const {
  return reserved_words_ +
         static_cast<int>(std::clamp<Cycles>(released_at_ + 1 - cycle, 0, releasing_words_));
}

void MoverTiming::release(int words, Cycle last) {
  reserved_words_ -= releasing_words_ = words;
  released_at_ = last;
}

bool MoverTiming::extends(const Run& run, Address next) const {
  const int cap = state_.control().burst_cap;
  return next == run.first + static_cast<std::uint64_t>(run.words) * kWordBytes &&
         next.value / kWordBytes % kPageWords != 0 && (cap == 0 || run.words < 1 << (cap - 1));
}

bool MoverTiming::can_close_read(Cycle cycle) { return reads_.room_at(cycle) == cycle; }
bool MoverTiming::can_close_write(Cycle cycle) { return commands_.room_at(cycle) == cycle; }

void MoverTiming::close_read(Cycle cycle) {
  reads_.push(*std::exchange(read_run_, std::nullopt), cycle);
  agenda_.again();
}

void MoverTiming::close_write(Cycle cycle) {
  commands_.push(*std::exchange(write_run_, std::nullopt), cycle);
  agenda_.again();
}

void MoverTiming::run_write_engine(Cycle cycle) {
  const Stage before = stage_;
  const bool was_copying = burst_.kind == Kind::kRead;
  if (stage_ == Stage::kAtDram) {
    const bool was_known = is_known(stage_at_);
    stage_at_ = dram_.write_sent_at(requester_);
    if (!was_known && is_known(stage_at_) && was_copying) release(burst_.words, stage_at_);
    if (stage_at_ <= cycle) stage_ = Stage::kIdle;
  }
  if (stage_ == Stage::kAtLink) send_to_link(cycle);
  const bool follows = stage_ == Stage::kIdle && before != Stage::kIdle;
  if (follows) agenda_.again();
  if (stage_ == Stage::kIdle && commands_.ready(cycle) && writes_out_ < kUnansweredWrites) {
    burst_ = commands_.front();
    commands_.pop(cycle);
    stage_ = Stage::kArming;
    taken_at_ = cycle;
    stage_at_ = cycle + (burst_.kind == Kind::kGenerate ? kGenerateCycles : 0) + jitter_.next();
    words_.assign(static_cast<std::size_t>(burst_.words), {});
    agenda_.again();
  }
  if (stage_ != Stage::kArming) return;
  if (burst_.kind == Kind::kGenerate) {
    // Each half takes the seed as its own start strobe finds it.
    for (const std::size_t half : {0U, 1U}) {
      const Cycle start = taken_at_ + 1 + static_cast<Cycles>(half) * kHalfWordCycles;
      agenda_.at(start);
      if (start != cycle) continue;
      const Word made = pattern_at(cycle).word(burst_.kind, burst_.first);
      for (const std::size_t limb : {2 * half, 2 * half + 1})
        words_[0].limbs[limb] = made.limbs[limb];
    }
  }
  if (stage_at_ <= cycle) arm(cycle, follows && was_copying);
  if (stage_ == Stage::kArming && burst_.kind == Kind::kRead) starved_at_ = cycle;
}

void MoverTiming::arm(Cycle cycle, bool follows) {
  if (burst_.kind == Kind::kRead) {
    // A burst is offered only once all of it is in the FIFO.
    if (fetched_.size() < words_.size()) return;
    const Cycle counted = fetched_[words_.size() - 1].cycle + 1;
    const Cycle readable = std::max(fetched_.front().cycle + fifo_latency_, counted);
    if (cycle < (follows ? counted : readable)) {
      stage_at_ = readable;
      return;
    }
    for (Word& word : words_) {
      word = fetched_.front().word;
      fetched_.pop_front();
    }
  } else if (burst_.kind == Kind::kFill) {
    std::ranges::fill(words_, state_.pattern().word(burst_.kind, burst_.first));
  }
  ++writes_out_;
  words_sent_ = 0;
  const bool is_remote = interlink_ != nullptr && interlink_->state().is_remote(burst_.first);
  stage_ = is_remote ? Stage::kAtLink : Stage::kOffered;
  // The interlink, which splits the writes by their mesh, adds a register.
  stage_at_ = cycle + 1 + (interlink_ != nullptr ? 1 : 0);
}

bool MoverTiming::has_passed_splitter(Cycle cycle) {
  if (owes_remote_response_) return false;
  stage_at_ = std::max(stage_at_, splitter_free_at_ + 1);
  return stage_at_ <= cycle;
}

void MoverTiming::send_to_link(Cycle cycle) {
  agenda_.at(interlink_->word_let_go_at() + 1);
  if (!has_passed_splitter(cycle) || cycle <= interlink_->word_let_go_at()) return;
  const Address to = burst_.first + words_sent_ * kWordBytes;
  const bool fills = burst_.kind == Kind::kFill;
  interlink_->take_word(to, fills ? pattern_at(cycle).word(burst_.kind, to) : words_[words_sent_],
                        cycle);
  if (burst_.kind == Kind::kRead) release(1, cycle);
  if (++words_sent_ != words_.size()) return;
  owes_remote_response_ = true;
  stage_ = Stage::kIdle;
}

void MoverTiming::repaint() {
  if (burst_.kind != Kind::kFill || (stage_ != Stage::kOffered && stage_ != Stage::kAtDram)) return;
  const Word word = state_.pattern().word(burst_.kind, burst_.first);
  std::ranges::fill(words_, word);
  const Cycle last = dram_.write_sent_at(requester_);
  if (stage_ == Stage::kOffered || !is_known(last)) return;
  const Cycles left = std::clamp<Cycles>(last + 1 - pattern_from_, 0, burst_.words);
  if (left != 0)
    dram_.amend_write(requester_, std::span(words_).last(static_cast<std::size_t>(left)));
}

void MoverTiming::present(Cycle cycle) {
  if (dram_.has_request(requester_)) return;
  if (std::exchange(read_asked_, false)) {
    presents_read_ = false;
    reads_.pop(cycle);
    agenda_.again();
    return;
  }
  if (!presents_read_ && stage_ == Stage::kOffered && has_passed_splitter(cycle)) {
    ++unanswered_;
    dram_.request_write(requester_, state_.origin(), burst_.first, std::as_bytes(std::span(words_)),
                        cycle);
    stage_ = Stage::kAtDram;
    stage_at_ = kNever;
    return;
  }
  // A read that has no buffer yet waits in the way of the writes.
  presents_read_ = reads_.ready(cycle);
  if (!presents_read_) return;
  agenda_.at(buffers_.free_at());
  if (cycle < buffers_.free_at()) return;
  read_asked_ = true;
  const Run& run = reads_.front();
  dram_.request_read(requester_, state_.origin(), run.first.word_aligned(), run.words, cycle);
}

void MoverTiming::finish(Cycle cycle) {
  // The hardware looks at the FIFO's output, which a command that has just gone in has not reached.
  const bool has_command =
      context_.errata().fill_done_early ? commands_.ready(cycle) : !commands_.empty();
  if (has_command || stage_ != Stage::kIdle || writes_out_ != 0 || reserved_at(cycle) != 0) return;
  if (!commands_.empty())
    context_.emit(Mishap{Mishap::Kind::kFillDoneEarly, context_.machine().map.agent(), 0, cycle});
  phase_ = Phase::kOver;
  issues_at_ = kNever;
  idle_at_ = cycle + kEndCycles;
}

void MoverTiming::word_arrived() {
  // Room was reserved for each word, so it needs no register in front of the FIFO.
  while (!buffers_.is_empty() && is_known(buffers_.oldest().ready_at())) {
    ReadBuffer& buffer = buffers_.oldest();
    const Cycle cycle = buffer.ready_at() - 1;
    fetched_.push_back({buffer.word(buffer.taken()), cycle});
    buffer.take(cycle);
    if (buffer.done()) buffers_.release(cycle);
    agenda_.at(cycle);
  }
}

void MoverTiming::write_done(Cycle cycle) {
  answered_at_.push_back(cycle);
  agenda_.at(cycle + 1);
  respond(cycle);
}

}  // namespace ktsim
