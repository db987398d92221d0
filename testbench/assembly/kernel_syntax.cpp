// Operands by position or by field, and labels that end loops.
#include "testbench/assembly/kernel_syntax.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/numerics/e8m15.h"
#include "isa/vector/state.h"
#include "testbench/io/text.h"

namespace ktsim::assembly {
namespace {

constexpr std::int64_t kScalarValues = 1 << 24;

std::span<const OperandRole> positions_of(VectorOp op) {
  const auto& operands = opcode_row(op).operands;
  return {operands.begin(), std::ranges::find(operands, "", &OperandRole::field)};
}

bool has_type(VectorOp op) { return opcode_row(op).has_field("dt"); }

/// A fraction is rounded to E8M15. An integer stays as it is, for a length, a count or a bit
/// pattern.
std::uint32_t scalar_bits(const Value& value) {
  return value.is_real() ? numerics::round_fp32(fp32_to_odd(value.real())).bits
                         : value.integer(0, kScalarValues - 1);
}

/// One word while its line is being read.
class WordReader {
 public:
  WordReader(Reader& line, VectorOp op) : line_(line), op_(op), positions_(positions_of(op)) {
    fields_.front().set(word_, static_cast<std::uint64_t>(op));
    if (has_type(op)) set("dt", static_cast<std::uint64_t>(DataType::kFp16));
  }

  std::uint32_t read() {
    std::uint32_t rest = 0;
    std::vector<Reader::Argument> arguments{{"rest", [&] { rest = line_.integer(0, UINT32_MAX); }}};
    for (const FieldLayout& field : std::span(fields_).subspan(1)) {
      if (has(field)) arguments.push_back({field.name, [&] { read_field(field); }});
    }
    if (op_ == VectorOp::kSetI)
      arguments.push_back({"value", [&] { operand = line_.with_value(scalar_bits); }});
    if (op_ == VectorOp::kLoop) {
      arguments.push_back({"until", [&] {
                             until = line_;
                             line_.expect_name("a label");
                           }});
    }
    std::size_t given = 0;
    for (; given < positions_.size() && !line_.done() && !Scanner(line_).key(); ++given) {
      const auto argument =
          std::ranges::find(arguments, positions_[given].field, &Reader::Argument::key);
      argument->read();
      arguments.erase(argument);
      if (!line_.take(",") && !line_.done() && !Scanner(line_).key()) line_.expect(",");
    }
    if (given != 0) check_count(given);
    line_.arguments(to_string(op_), arguments);
    return static_cast<std::uint32_t>(word_.limbs[0]) ^ rest;
  }

  std::optional<std::uint32_t> operand;  ///< A VSETI's second word.
  std::optional<Scanner> until;          ///< At a VLOOP's label.

 private:
  [[nodiscard]] bool has(const FieldLayout& field) const {
    return (field.forms & VectorInstruction::form_of(op_)) != 0;
  }
  void set(std::string_view name, std::uint64_t raw) {
    if (const FieldLayout& field = field_named(fields_, name); has(field)) field.set(word_, raw);
  }

  void check_count(std::size_t given) {
    const ReductionKind& kind = reduction_row(decode<VectorInstruction>(word_).kind);
    const std::size_t needed = op_ != VectorOp::kRed ? positions_.size()
                               : !kind.node          ? 2
                               : kind.leaf           ? 4
                                                     : 3;
    if (given < needed)
      line_.fail(fmt::format("{} takes {} operands here", to_string(op_), needed));
  }

  void read_field(const FieldLayout& field) {
    if (const auto raw = take_value_name(field, line_)) return field.set(word_, *raw);
    line_.with_value([&](const Value& value) {
      const auto* name = std::get_if<RegisterName>(&value.held);
      name != nullptr ? set_register(field, *name) : field.set(word_, raw_of(field, value));
    });
  }

  void set_register(const FieldLayout& field, RegisterName name) {
    const auto position = std::ranges::find(positions_, field.name, &OperandRole::field);
    const std::string_view files = position != positions_.end() ? position->files
                                   : field.name == "pr"         ? "p"
                                   : field.name[0] == 'v'       ? "vskc"
                                                                : "";
    if (files.find(name.file) == std::string_view::npos)
      throw InputError(
          fmt::format("{} of {} cannot be such a register", field.name, to_string(op_)));
    if (op_ == VectorOp::kSetI && name.file == 'k' && name.index != 3)
      throw InputError("of the constants only k3 can be set");
    field.set(word_, name.index);
    const std::uint64_t source = std::string_view("vsck").find(name.file);
    if (op_ == VectorOp::kSetI && name.file == 'k') set("sa", source);
    if (field.name != "va" && field.name != "vb" && field.name != "vc") return;
    set(std::string("s") + field.name[1], source);
    // Within a chain even an unused operand must not select a vector.
    for (const std::string other : {"vb", "vc"}) {
      if (name.file == 'c' && std::ranges::count(positions_, other, &OperandRole::field) == 0)
        set(std::string("s") + other[1], static_cast<std::uint64_t>(Source::kConstant));
    }
  }

  Reader& line_;
  VectorOp op_;
  std::span<const OperandRole> positions_;
  const std::vector<FieldLayout>& fields_ = layout_of<VectorInstruction>();
  Word word_;
};

}  // namespace

std::vector<std::string> KernelBuilder::statements() {
  std::vector<std::string> names = layout_of<VectorInstruction>().front().words;
  names.emplace_back("word");
  return names;
}

void KernelBuilder::read(Reader& line) {
  const std::size_t at = line.column();
  if (const auto name = line.name(); name && line.take(":")) {
    label(*name, line, at);
  } else {
    line.rewind(at);
  }
  if (line.done()) return;
  static const std::vector<std::string> kStatements = statements();
  const std::size_t opcode = line.choice("word of a kernel", kStatements);
  if (opcode + 1 < kStatements.size()) return instruction(line, static_cast<int>(opcode));
  add(line.integer(0, UINT32_MAX), line);
  line.expect_end();
}

void KernelBuilder::label(std::string_view name, const Reader& line, std::size_t column) {
  // A `for` may bring the same line round again.
  if (label_lines_.emplace(name, line.line()).first->second != line.line())
    line.fail(column, "this label is defined already");
  kernel_.labels.emplace(name, kernel_.start + std::ssize(kernel_.words));
  const FieldLayout& body = field_named(layout_of<VectorInstruction>(), "vb");
  for (OpenLoop& loop : loops_) {
    if (loop.label != name) continue;
    const std::size_t length = kernel_.words.size() - loop.index - 1;
    if (length == 0 || length > body.bits.mask())
      loop.line.fail(
          fmt::format("a loop has 1 to {} words, and this one has {}", body.bits.mask(), length));
    kernel_.words[loop.index].word |= length << body.bits.low;
  }
  std::erase_if(loops_, [&](const OpenLoop& loop) { return loop.label == name; });
}

void KernelBuilder::instruction(Reader& line, int opcode) {
  WordReader reader(line, static_cast<VectorOp>(opcode));
  add(reader.read(), line);
  if (reader.operand) add(*reader.operand, line);
  if (reader.until)
    loops_.push_back(
        {std::string(*Scanner(*reader.until).name()), kernel_.words.size() - 1, *reader.until});
}

void KernelBuilder::add(std::uint32_t word, const Reader& line) {
  if (kernel_.start + std::ssize(kernel_.words) == kKernelWords)
    line.fail(0,
              fmt::format("this word lies past a core's {} words of instructions", kKernelWords));
  kernel_.words.push_back({word, line.line()});
}

Kernel KernelBuilder::finish() && {
  if (!loops_.empty()) loops_.front().line.fail("no such label follows in this kernel");
  return std::move(kernel_);
}

std::vector<std::string> kernel_lines(std::span<const std::uint32_t> words) {
  std::vector<std::string> lines;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto instruction = VectorInstruction::unpack(words[at]);
    std::string& text = lines.emplace_back(to_string(instruction));
    if (has_type(instruction.op) && instruction.dt == DataType{}) text += " dt=0";
    if (const std::uint32_t rest = words[at] ^ instruction.packed(); rest != 0)
      text += fmt::format(" rest={:#x}", rest);
    if (instruction.op != VectorOp::kSetI || at + 1 == words.size()) continue;
    if (const std::uint32_t operand = words[++at]; operand < kScalarValues) {
      text += fmt::format(" value={:#x}", operand);
      const E8M15 scalar{operand};
      if (!numerics::is_zero(scalar))
        text += fmt::format("  # {}", std::bit_cast<float>(widen(scalar).bits));
    } else {
      lines.push_back(fmt::format("word {:#x}", operand));
    }
  }
  return lines;
}

}  // namespace ktsim::assembly
