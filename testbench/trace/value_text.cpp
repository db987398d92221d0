// Names the place, and lists its elements.
#include "testbench/trace/value_text.h"

#include <fmt/format.h>

#include <bit>

namespace ktsim {
namespace {

float number(Lane lane) { return std::bit_cast<float>(lane.bits); }

std::string elements(int chunk) {
  constexpr int kCount = kLanes;
  return fmt::format("[{}..{}]", chunk * kCount, (chunk + 1) * kCount - 1);
}

/// A word may hold fp16, fp32 or MXFP7, so it is shown as 16-bit pieces, the first element first.
std::string pieces(const Word& word) {
  std::string text;
  for (int low = 0; low < 256; low += 16) text += fmt::format(" {:04x}", word.get({low + 15, low}));
  return text;
}

std::string blocks(const Entry& entry) {
  std::string text;
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    text += fmt::format("{} scale {:#04x}:", lane == 0 ? "" : ";", entry.scales[lane]);
    for (std::size_t k = 0; k < kBlockLength; ++k)
      text += fmt::format(" {}", entry.values[Entry::index(lane, k)]);
  }
  return text;
}

}  // namespace

std::string to_string(const ValueWritten& value) {
  using enum ValueWritten::Place;
  std::string text;
  switch (value.place) {
    case kVector:
      for (const Lane lane : value.as<Chunk>().lanes) text += fmt::format(" {}", number(lane));
      return fmt::format("V{}{} ={}", value.index, elements(value.part), text);
    case kScalar:
    case kConstant:
      return fmt::format("{}{} = {:#08x} ({})", value.place == kScalar ? 'S' : 'K', value.index,
                         value.as<E8M15>().bits, number(widen(value.as<E8M15>())));
    case kPredicate:
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        text += (value.as<LaneMask>() >> lane & 1) != 0 ? '1' : '0';
      return fmt::format("P{}{} = {}", value.index, elements(value.part), text);
    case kL1Word: return fmt::format("L1[{}] ={}", value.index, pieces(value.as<Word>()));
    case kEntryA:
    case kEntryB:
      return fmt::format("{}{}[{}] ={}", value.place == kEntryA ? 'A' : 'B', value.part,
                         value.index, blocks(value.as<Entry>()));
    case kSubTile:
      for (const float each : value.as<SubTile>().values) text += fmt::format(" {}", each);
      return fmt::format("tile[{}] ={}", value.index, text);
    case kDrained: break;
  }
  return fmt::format("drained[{}] ={}", value.index, pieces(value.as<Word>()));
}

}  // namespace ktsim
