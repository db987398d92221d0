// Reads and writes the flits of clusters and of vector cores through their field tables.
#include "testbench/assembly/flit_syntax.h"

#include <algorithm>

#include "isa/cluster/instruction.h"
#include "isa/machine/instruction_text.h"
#include "isa/mesh/flit.h"
#include "isa/vector/command.h"
#include "testbench/input/text.h"

namespace ktsim::assembly {
namespace {

constexpr std::size_t kMostPeers = 3;

const std::vector<FieldSyntax>& fields_of(NodeKind unit) {
  return unit == NodeKind::kVectorCore ? syntax_of<VectorCommand>()
                                       : syntax_of<ClusterInstruction>();
}

Word operator^(Word one, const Word& other) {
  std::ranges::transform(one.limbs, other.limbs, one.limbs.begin(), std::bit_xor());
  return one;
}

Word read_wide(Reader& line) {
  const std::size_t at = line.column();
  std::string_view digits = line.take("0x") || line.take("0X") ? line.numeral() : "";
  Word word;
  bool is_right = !digits.empty() && digits.size() <= 2 * kWordBytes;
  for (int low = 0; is_right && !digits.empty(); low += 4, digits.remove_suffix(1)) {
    const auto digit = to_number<unsigned>(digits.substr(digits.size() - 1), 16);
    is_right = digit.has_value();
    word.set({low + 3, low}, digit.value_or(0));
  }
  if (!is_right) line.fail(at, "this should be 0x and up to 64 hex digits");
  return word;
}

/// A list of nodes sets their count too.
void set_peers(const std::vector<FieldSyntax>& fields, Word& payload, const Tuple& peers) {
  if (peers.size() > kMostPeers) throw InputError("a FILL has at most three peers");
  std::uint64_t packed = 0;
  for (std::size_t index = 0; index < peers.size(); ++index)
    packed |= std::uint64_t{peers[index].node().packed()} << (8 * index);
  field_named(fields, "peers").set(payload, packed);
  field_named(fields, "npeer").set(payload, peers.size());
}

std::vector<std::string> mnemonics_of(NodeKind unit) {
  const FieldSyntax& opcode = fields_of(unit).front();
  std::vector<std::string> names;
  for (std::uint64_t value = 0; value <= opcode.bits.mask(); ++value) {
    Word payload;
    opcode.set(payload, value);
    names.push_back(instruction_text(unit, payload));
  }
  return names;
}

}  // namespace

const std::vector<std::string>& flit_mnemonics(NodeKind unit) {
  static const auto kOfCores = mnemonics_of(NodeKind::kVectorCore);
  static const auto kOfClusters = mnemonics_of(NodeKind::kCluster);
  return unit == NodeKind::kVectorCore ? kOfCores : kOfClusters;
}

Artifact::Slot read_flit(Reader& line, NodeKind unit, int opcode, std::uint32_t header) {
  const std::vector<FieldSyntax>& fields = fields_of(unit);
  const bool is_vector = unit == NodeKind::kVectorCore;
  Artifact::Slot slot{{}, header};
  fields.front().set(slot.payload, opcode);
  if (!is_vector && opcode == static_cast<int>(ClusterOp::kGemm))
    field_named(fields, "anchor").set(slot.payload, ClusterInstruction::kNeutralAnchor);

  Word rest;
  std::vector<Reader::Argument> arguments{
      {"header", [&] { slot.header = line.integer(0, UINT32_MAX); }},
      {"rest", [&] { rest = read_wide(line); }}};
  const Forms form = is_vector ? VectorCommand::form_of(static_cast<CommandOp>(opcode)) : kAllForms;
  for (const FieldSyntax& field : std::span(fields).subspan(1)) {
    if ((field.forms & form) == 0) continue;
    arguments.push_back({field.name, [&] {
                           if (const auto raw = field.take_word(line))
                             return field.set(slot.payload, *raw);
                           line.with_value([&](const Value& value) {
                             if (field.name == "peers" && value.shared<Tuple>())
                               return set_peers(fields, slot.payload, value.tuple());
                             field.set(slot.payload, field.raw_of(value));
                           });
                         }});
  }
  line.arguments(flit_mnemonics(unit)[opcode], arguments);
  slot.payload = slot.payload ^ rest;
  return slot;
}

std::string flit_line(NodeKind unit, const Word& payload) {
  std::string text;
  Word shown;
  if (unit == NodeKind::kVectorCore) {
    const auto command = decode<VectorCommand>(payload);
    text = to_string(command);
    shown = encode(command);
  } else {
    const auto instruction = decode<ClusterInstruction>(payload);
    text =
        flit_mnemonics(unit)[static_cast<std::size_t>(instruction.op)] + fields_text(instruction);
    if (instruction.op == ClusterOp::kGemm && instruction.anchor == 0) text += " anchor=0";
    shown = encode(instruction);
  }
  if (shown == payload) return text;
  const std::string rest = to_hex(payload ^ shown);
  return text + " rest=0x" + rest.substr(rest.find_first_not_of('0'));
}

}  // namespace ktsim::assembly
