// Reads a payload as its type says, and finds the first part that differs.
#include "testbench/cosim/difference.h"

#include <fmt/format.h>

#include <bit>

#include "isa/flit/payloads.h"
#include "isa/machine/instruction_text.h"
#include "isa/numerics/fp16.h"
#include "isa/vector/instruction.h"

namespace ktsim {
namespace {

using Text = std::optional<std::string>;

template <class Record>
Text field_difference(const Record& logged, const Record& model) {
  Text text;
  internal::for_each_field<Record>([&](const auto& field) {
    if (text || field.raw(logged) == field.raw(model)) return;
    const auto value = [&](const Record& record) {
      if constexpr (std::is_same_v<decltype(record.*field.member), const Address&>) {
        return to_string(record.*field.member);
      } else if constexpr (requires { to_string(record.*field.member); }) {
        return fmt::format("{:#x} ({})", field.raw(record), to_string(record.*field.member));
      } else {
        return fmt::format("{0:#x} ({0})", field.raw(record));
      }
    };
    text = fmt::format("field {} is {}, and should be {}", field.name.empty() ? "type" : field.name,
                       value(logged), value(model));
  });
  return text;
}

template <class Record>
Text field_difference(const Word& logged, const Word& model) {
  return field_difference(decode<Record>(logged), decode<Record>(model));
}

/// A word does not say what it holds, so both readings are given.
std::string element_difference(const Word& logged, const Word& model) {
  const int bit = first_differing_bit(logged, model);
  const auto fp16 = [&](const Word& word) {
    const auto bits = static_cast<std::uint16_t>(word.get({bit | 15, bit & ~15}));
    return fmt::format("{:#06x} ({})", bits,
                       std::bit_cast<float>(numerics::widen_fp16(Fp16{bits}).bits));
  };
  const auto fp32 = [&](const Word& word) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(word.get({bit | 31, bit & ~31})));
  };
  return fmt::format(
      "fp16 element {} is {}, and should be {}\nif the word is fp32, element {} is {}, and should "
      "be {}",
      bit / 16, fp16(logged), fp16(model), bit / 32, fp32(logged), fp32(model));
}

Text entry_difference(const Flit& logged, const Expected::Quantised& model) {
  const auto unpack = [&](const Word& carried) {
    EntryAssembler assembler;
    for (std::size_t index = 0; index < kEntryWords; ++index)
      assembler.put(index, index == logged.header.rsvd ? carried : model.words[index], model.side);
    return assembler.entry(model.side);
  };
  const Entry seen = unpack(logged.payload);
  const Entry right = unpack(model.words.at(logged.header.rsvd));
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    if (seen.scales[lane] != right.scales[lane]) {
      return fmt::format(
          "the MXFP7 scale of block {0} is {1:#04x} ({1}), and should be {2:#04x} ({2})", lane,
          seen.scales[lane], right.scales[lane]);
    }
    for (std::size_t k = 0; k < kBlockLength; ++k) {
      const int one = seen.values[Entry::index(lane, k)];
      const int other = right.values[Entry::index(lane, k)];
      if (one == other) continue;
      return fmt::format("MXFP7 element {} of block {} is {:#04x} ({}), and should be {:#04x} ({})",
                         k, lane, one & 0x7F, one, other & 0x7F, other);
    }
  }
  return std::nullopt;
}

Text payload_difference(const Flit& logged, const Expected& expected) {
  const Word& seen = logged.payload;
  const Word& model = expected.flit.payload;
  if (expected.quantised) return entry_difference(logged, *expected.quantised);
  if (expected.opens_burst) return field_difference<BurstDescriptor>(seen, model);
  switch (logged.header.type) {
    case FlitType::kReadRequest: return field_difference<ReadRequest>(seen, model);
    case FlitType::kWriteRequest: return field_difference<WriteRequest>(seen, model);
    case FlitType::kSignal: return field_difference<Signal>(seen, model);
    case FlitType::kControl: return field_difference<Control>(seen, model);
    case FlitType::kReadResponse:
    case FlitType::kWriteData:
    case FlitType::kData: return element_difference(seen, model);
    default: return std::nullopt;
  }
}

}  // namespace

int first_differing_bit(const Word& one, const Word& other) {
  int bit = 0;
  while (one.get({bit, bit}) == other.get({bit, bit})) ++bit;
  return bit;
}

Difference difference(const SeenFlit& seen, const Expected& expected) {
  const Flit& model = expected.flit;
  Text text = field_difference(seen.flit.header, model.header);
  if (!text) text = payload_difference(seen.flit, expected);
  if (!text) {
    const int bit = first_differing_bit(seen.flit.payload, model.payload);
    text = fmt::format("payload bit {} is {}, and should be {}", bit,
                       seen.flit.payload.get({bit, bit}), model.payload.get({bit, bit}));
  }
  if (expected.address) *text += fmt::format("\naddress  {:#x}", expected.address->value);
  return {model.origin,
          fmt::format("{}\n{}\nmodel    {}", *text, flit_line(seen), to_string(model)),
          model.origin};
}

std::string flit_line(const SeenFlit& seen) {
  const Header& header = seen.flit.header;
  return fmt::format(
      "{:9}{}", seen.witness,
      seen.has_payload ? to_string(seen.flit) : to_string(header.type) + fields_text(header));
}

std::string culprit_text(NodeKind unit, const Word& instruction, const Origin& origin) {
  std::string text = instruction_text(unit, instruction);
  if (origin.step == 0) return text;
  return fmt::format("{}, pc {}: {}", text, origin.pc,
                     to_string(VectorInstruction::unpack(origin.word)));
}

}  // namespace ktsim
