// Matches writes element by element, and words the first that is wrong or missing.
#include "testbench/cosim/write_check.h"

#include <fmt/format.h>

#include <bit>

#include "testbench/io/text.h"

namespace ktsim {
namespace {

using Space = WordPlace::Space;

constexpr std::size_t kMakersListed = 12;

/// A scalar register may hold a count, which reads as a subnormal.
std::string value_text(Space space, std::uint32_t bits) {
  const bool is_count = space == Space::kScalars && bits >> 15 == 0;
  return fmt::format("{:#x} ({})", bits,
                     static_cast<float>(is_count ? bits : element_value(space, bits)));
}

std::string maker_line(const Suspect& maker, Space space) {
  std::string text = "  " + (maker.pc ? fmt::format("pc {}: ", *maker.pc) : "") + maker.instruction;
  if (maker.pass != 0) text += fmt::format(", pass {}", maker.pass);
  if (maker.bits) text += fmt::format("  {} = {}", maker.element, value_text(space, *maker.bits));
  return maker.line.empty() ? text : text + "  # " + maker.line;
}

std::size_t first_lane(LaneMask lanes) { return static_cast<std::size_t>(std::countr_zero(lanes)); }

}  // namespace

WriteCheck::WriteCheck(const Context& context, NodeId node)
    : context_(context), node_(node), log_(context, node), lineage_(context, node) {}

void WriteCheck::retired(const RetiredWrite& write, Cycle cycle) {
  // Otherwise a model at rest may have arithmetic left to do.
  context_.events().demand_promptness();
  if (write.mask != 0) queued_.push_back({write, cycle});
}

std::optional<WordPlace> WriteCheck::word_named(const RetiredWrite& write) const {
  const auto word = [&](Space space, int chunks) -> std::optional<WordPlace> {
    if (write.index < 0 || write.chunk < 0 || write.chunk >= chunks) return std::nullopt;
    return WordPlace{space, 0, node_,
                     static_cast<std::uint64_t>(std::int64_t{write.index} * chunks + write.chunk)};
  };
  switch (write.place) {
    case RetiredWrite::kVector: return word(Space::kVectors, kRegisterChunks);
    case RetiredWrite::kScalar: return word(Space::kScalars, 1);
    case RetiredWrite::kPredicate: return word(Space::kPredicates, kRegisterChunks);
    case RetiredWrite::kL1Word: return word(Space::kL1, 1);
    case RetiredWrite::kAccumulator: return word(Space::kTile, 1);
    default: return std::nullopt;
  }
}

std::optional<Difference> WriteCheck::compare(Cycle model_done) {
  for (; !queued_.empty(); queued_.pop_front(), ++compared_) {
    RetiredWrite& seen = queued_.front().write;
    const std::optional<WordPlace> word = word_named(seen);
    if (!word) {
      return Difference{.text = fmt::format("place {}, index {}, chunk {} is nothing to retire",
                                            seen.place, seen.index, seen.chunk),
                        .written = queued_.front().cycle};
    }
    log_.expose(word->space);
    for (; seen.mask != 0; seen.mask &= seen.mask - 1) {
      const std::size_t lane = first_lane(seen.mask);
      WriteLog::Write* wanted = log_.next_to(*word, lane);
      if (wanted == nullptr && queued_.front().cycle >= model_done) return std::nullopt;
      if (wanted == nullptr || wanted->bits[lane] != seen.values[lane] ||
          (wanted->origin.step != 0 && seen.pc.value_or(wanted->origin.pc) != wanted->origin.pc))
        return wrong(queued_.front(), *word, lane, wanted);
      wanted->unmatched &= static_cast<LaneMask>(~(1U << lane));
    }
  }
  return std::nullopt;
}

Difference WriteCheck::wrong(const Queued& seen, WordPlace word, std::size_t lane,
                             const WriteLog::Write* wanted) const {
  const std::string element = element_name(word, lane);
  const std::string value = value_text(word.space, seen.write.values[lane]);
  const std::optional<int> pc = seen.write.pc;
  Difference difference{.written = seen.cycle};
  if (wanted == nullptr || (wanted->origin.step != 0 && pc && *pc != wanted->origin.pc)) {
    difference.text = fmt::format(
        "{} writes {} to {}, {}", pc ? fmt::format("pc {}", *pc) : "it", value, element,
        wanted == nullptr
            ? "and the model has no such write"
            : fmt::format("where the model's next write is pc {}'s", wanted->origin.pc));
    blame_first_owed(difference);
    return difference;
  }
  difference.text = fmt::format("{} is {}, and should be {}", element, value,
                                value_text(word.space, wanted->bits[lane]));
  difference.origin = wanted->origin;
  difference.guilty = wanted->origin;
  trace(difference, word, lane, wanted->origin);
  return difference;
}

std::optional<Difference> WriteCheck::missing() const {
  Difference difference;
  blame_first_owed(difference);
  difference.text = trim(difference.text);
  return difference.guilty ? std::optional(difference) : std::nullopt;
}

void WriteCheck::blame_first_owed(Difference& difference) const {
  const WriteLog::Write* owed = log_.first_owed();
  if (owed == nullptr) return;
  const std::size_t lane = first_lane(owed->unmatched);
  const WriteLog::LoopPass* pass = log_.pass_of(owed->origin);
  if (pass != nullptr && pass->number > 1 && log_.is_untouched(*pass, *owed)) {
    difference.guilty = pass->loop;
    difference.text += fmt::format("\nthe design leaves the loop after {} of its {} passes",
                                   pass->number - 1, pass->of);
  } else {
    difference.guilty = owed->origin;
    difference.text +=
        fmt::format("\nthe first write that the design leaves out is {} = {}",
                    element_name(owed->word, lane), value_text(owed->word.space, owed->bits[lane]));
  }
}

void WriteCheck::explain(Difference& difference, int index, std::size_t lane) const {
  const Origin& sender = difference.origin;
  const WordPlace source =
      sender.step != 0
          ? WordPlace{Space::kL1, 0, node_,
                      static_cast<std::uint64_t>(
                          l1_word(VectorInstruction::unpack(sender.word).l1 + index))}
          : WordPlace{Space::kTile, 0, node_,
                      static_cast<std::uint64_t>(index % context_.machine().tile_capacity)};
  difference.guilty.reset();
  const WriteLog::Write* latest = trace(difference, source, lane, sender);
  // The design had the right value, so it was spoilt on its way out.
  if (!difference.guilty && latest != nullptr && (latest->unmatched >> lane & 1) == 0)
    difference.guilty = sender;
}

const WriteLog::Write* WriteCheck::trace(Difference& difference, WordPlace word, std::size_t lane,
                                         const Origin& as_of) const {
  const std::vector<Lineage::Part> parts = lineage_.parts_of(word, lane, as_of);
  const WriteLog::Write* latest = nullptr;
  std::string list;
  bool lacks_one = false;
  for (const Lineage::Part& part : parts) {
    const WriteLog::Write* write = log_.made_by(part.origin, part.word, part.lane);
    if (difference.makers.empty()) latest = write;
    lacks_one |= write != nullptr && part.origin != as_of && log_.is_owed(*write) &&
                 (write->unmatched >> part.lane & 1) != 0;
    if (difference.makers.size() < kMakersListed)
      list +=
          "\n" + maker_line(difference.makers.emplace_back(suspect(part, write)), part.word.space);
  }
  if (lacks_one) blame_first_owed(difference);
  if (parts.size() > kMakersListed)
    list += fmt::format("\n  and {} more", parts.size() - kMakersListed);
  if (!parts.empty())
    difference.text += "\nthe model's element comes from these, the latest first:" + list;
  return latest;
}

Suspect WriteCheck::suspect(const Lineage::Part& part, const WriteLog::Write* write) const {
  Suspect maker{part.text, std::nullopt, context_.sources().place(part.origin)};
  if (part.origin.node != node_) return maker;
  if (part.origin.step != 0) maker.pc = part.origin.pc;
  if (const WriteLog::LoopPass* pass = log_.pass_of(part.origin)) maker.pass = pass->number;
  if (write == nullptr) return maker;
  maker.element = element_name(part.word, part.lane);
  maker.bits = write->bits[part.lane];
  maker.value = element_value(part.word.space, write->bits[part.lane]);
  return maker;
}

}  // namespace ktsim
