// Reads and writes the flits of any kind of unit through its field table.
#include "testbench/assembly/flit_syntax.h"

#include <algorithm>

#include "isa/flit/flit.h"
#include "testbench/io/text.h"
#include "testbench/io/wide_integer.h"

namespace ktsim::assembly {
namespace {

constexpr std::size_t kMostPeers = 3;

Word operator^(Word one, const Word& other) {
  std::ranges::transform(one.limbs, other.limbs, one.limbs.begin(), std::bit_xor());
  return one;
}

Word read_wide(Reader& line) {
  const std::size_t at = line.column();
  const std::string_view digits = line.take("0x") || line.take("0X") ? line.numeral() : "";
  const auto wide = digits.size() <= 2 * kWordBytes ? wide_from_digits(digits, 16) : std::nullopt;
  if (!wide) line.fail(at, "this should be 0x and up to 64 hex digits");
  return wide->low;
}

/// A list of nodes sets their count too.
void set_peers(const std::vector<FieldLayout>& fields, Word& payload, const Tuple& peers) {
  if (peers.size() > kMostPeers) throw InputError("a FILL has at most three peers");
  std::uint64_t packed = 0;
  for (std::size_t index = 0; index < peers.size(); ++index)
    packed |= std::uint64_t{peers[index].node().packed()} << (8 * index);
  field_named(fields, "peers").set(payload, packed);
  field_named(fields, "npeer").set(payload, peers.size());
}

}  // namespace

Artifact::Slot read_flit(Reader& line, const InstructionSet& set,
                         const InstructionSet::Opcode& opcode, std::uint32_t header) {
  const std::vector<FieldLayout>& fields = set.fields;
  Artifact::Slot slot{opcode.usual, header};
  Word rest;
  std::vector<Reader::Argument> arguments{
      {"header", [&] { slot.header = line.integer(0, UINT32_MAX); }},
      {"rest", [&] { rest = read_wide(line); }}};
  for (const FieldLayout& field : std::span(fields).subspan(1)) {
    if ((field.forms & opcode.form) == 0) continue;
    arguments.push_back({field.name, [&] {
                           if (const auto raw = take_value_name(field, line))
                             return field.set(slot.payload, *raw);
                           line.with_value([&](const Value& value) {
                             if (field.name == "peers" && value.shared<Tuple>())
                               return set_peers(fields, slot.payload, value.tuple());
                             field.set(slot.payload, raw_of(field, value));
                           });
                         }});
  }
  line.arguments(opcode.mnemonic, arguments);
  slot.payload = slot.payload ^ rest;
  return slot;
}

std::string flit_line(const InstructionSet& set, const Word& payload) {
  const InstructionSet::Opcode& opcode = set.opcode_of(payload);
  Word shown;
  std::string text = opcode.mnemonic + set.all_fields(payload, shown);
  for (const FieldLayout& field : std::span(set.fields).subspan(1)) {
    const bool has_default = (field.forms & opcode.form) != 0 && opcode.usual.get(field.bits) != 0;
    if (has_default && payload.get(field.bits) == 0) text += " " + field.name + "=0";
  }
  if (shown == payload) return text;
  const std::string rest = to_hex(payload ^ shown);
  return text + " rest=0x" + rest.substr(rest.find_first_not_of('0'));
}

}  // namespace ktsim::assembly
