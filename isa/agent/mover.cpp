// What each of the mover's registers and modes does.
#include "isa/agent/mover.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/agent/address_map.h"
#include "isa/agent/philox.h"
#include "isa/base/error.h"

namespace ktsim {
namespace {

constexpr int kIndexBits = 32;
constexpr std::size_t kIndicesAWord = 8;
constexpr std::size_t kIndexBufferWords = 256;
constexpr int kWidestFill = 2;

/// The counter is the word's address, so the bytes do not depend on how a region is split up.
Word generated_word(std::uint64_t seed, Address to) {
  const std::uint64_t place = to.value / kWordBytes;
  Word word;
  for (std::size_t half = 0; half < 2; ++half) {
    const PhiloxBlock block = philox(
        {static_cast<std::uint32_t>(place), static_cast<std::uint32_t>(2 * (place >> 32) + half)},
        seed);
    word.limbs[2 * half] = std::uint64_t{block[1]} << 32 | block[0];
    word.limbs[2 * half + 1] = std::uint64_t{block[3]} << 32 | block[2];
  }
  return word;
}

Word filled_word(std::uint32_t value, int width) {
  const std::uint64_t mask = Bits{(8 << width) - 1, 0}.mask();
  Word word;
  word.limbs.fill((value & mask) * (~std::uint64_t{0} / mask));
  return word;
}

}  // namespace

void Mover::refuse_while_busy(Register offset) const {
  throw InputError(fmt::format(
      "register {:#x} of mesh {}: a write to the mover during a move is not modelled. Poll bit 0 "
      "of its status first",
      static_cast<int>(offset), context_.mesh()));
}

bool Mover::write(Register offset, std::uint64_t value) {
  if (status_.busy) refuse_while_busy(offset);
  if (offset == kMoverWalker) {
    const auto walker = decode_register<MoverWalker>(value);
    select(walker.destination).set(walker);
  } else if (offset == kMoverDimension) {
    pending_ = decode_register<MoverDimension>(value);
  } else if (offset == kMoverAxisStep) {
    select(pending_.destination).set(pending_, decode_register<MoverAxisStep>(value));
  } else if (offset == kMoverAxis) {
    const auto axis = decode_register<MoverAxis>(value);
    select(axis.destination).set(axis);
  } else if (offset == kMoverIndices) {
    indices_ = decode_register<MoverIndices>(value);
  } else if (offset == kMoverSeed) {
    seed_ = value;
  } else if (offset == kMoverFillValue) {
    fill_value_ = static_cast<std::uint32_t>(value);
  } else if (offset == kMoverRows) {
    rows_ = decode_register<MoverRows>(value);
  } else if (offset == kMoverControl) {
    control_ = decode_register<MoverControl>(value);
    if (control_.go) start();
  }
  return status_.busy;
}

MoverWalk& Mover::select(bool destination) {
  pending_.destination = destination;
  return destination ? destination_ : source_;
}

void Mover::start() {
  using enum MoverFault;
  const bool gathers = control_.mode == MoverMode::kGather;
  const MoverFault fault = control_.width > kWidestFill             ? kWidth
                           : control_.mode == MoverMode::kTranspose ? kMode
                           : gathers && indices_.count > kIndexBufferWords * kIndicesAWord
                               ? kIndexCount
                               : kNone;
  if (fault == kNone && destination_.is_longer_than(context_.step_limit())) {
    throw InputError(fmt::format(
        "the mover of mesh {} is to walk more than {} words, which is the step limit: split the "
        "move, or raise the limit",
        context_.mesh(), context_.step_limit()));
  }
  status_.fault = fault;
  status_.busy = true;
  walking_ = fault == kNone;
  source_.restart();
  destination_.restart();
  row_ = word_in_row_ = 0;
  last_index_word_ = 0;
  if (gathers) index_buffer_.resize(kIndexBufferWords);
}

std::size_t Mover::index_words() const {
  if (control_.mode != MoverMode::kGather || !walking_) return 0;
  return std::max<std::size_t>((indices_.count + kIndicesAWord - 1) / kIndicesAWord, 1);
}

Address Mover::index_address(std::size_t word) const {
  return indices_.address.word_aligned() + word * kWordBytes;
}

void Mover::set_indices(std::size_t word, const Word& indices) { index_buffer_[word] = indices; }

std::optional<Mover::Element> Mover::next(bool linked) {
  using enum Element::Kind;
  if (!walking_) return std::nullopt;
  const bool gathers = control_.mode == MoverMode::kGather;
  Element element{kRead, gathers ? next_gathered() : source_.address(), destination_.address()};
  if (!destination_.within_axes()) {
    element.kind = kSkip;
  } else if (element.to != element.to.word_aligned()) {
    status_.fault = MoverFault::kAlignment;
    walking_ = false;
    return Element{kSkip, {}, {}};
  } else if (control_.mode == MoverMode::kGenerate) {
    element.kind = kGenerate;
  } else if (control_.mode == MoverMode::kFill || (!gathers && !source_.within_axes())) {
    element.kind = kFill;
  }
  source_.advance();
  walking_ = destination_.advance();
  if (element.kind != kSkip) {
    const bool is_remote = linked && mesh_named_by(element.to) != context_.mesh();
    context_.emit(
        WordMoved{element.kind == kRead ? std::optional(element.from) : std::nullopt,
                  is_remote ? Address{static_cast<std::uint32_t>(element.to.value)} : element.to,
                  is_remote ? mesh_named_by(element.to) : context_.mesh()});
  }
  return element;
}

Address Mover::next_gathered() {
  std::size_t word = row_ / kIndicesAWord % kIndexBufferWords;
  // The hardware takes an index a cycle before its buffer has turned to a new word.
  const std::size_t before = std::exchange(last_index_word_, word);
  const int low = static_cast<int>(row_ % kIndicesAWord) * kIndexBits;
  const auto index = [&](std::size_t in) {
    return index_buffer_[in].get({low + kIndexBits - 1, low});
  };
  if (context_.errata().gather_index_lags && index(before) != index(word)) {
    word = before;
    context_.emit(Mishap{Mishap::Kind::kGatherLags, context_.machine().map.agent(), row_});
  }
  const auto offset = static_cast<std::uint32_t>(index(word) * rows_.pitch);
  const Address from = source_.base() + (offset + std::uint64_t{word_in_row_} * kWordBytes);
  if (++word_in_row_ == rows_.words) {
    word_in_row_ = 0;
    ++row_;
  }
  return from;
}

Word Mover::Pattern::word(Element::Kind kind, Address to) const {
  return kind == Element::Kind::kGenerate ? generated_word(seed, to)
                                          : filled_word(value, std::min(width, kWidestFill));
}

void Mover::finish() {
  status_.busy = false;
  if (status_.fault == MoverFault::kNone) ++status_.moves;
}

}  // namespace ktsim
