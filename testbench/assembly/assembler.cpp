// Runs the statements in order: loops and conditions anywhere, and the rest by the open block.
#include "testbench/assembly/assembler.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <new>
#include <set>
#include <utility>

#include "isa/machine/unit_kind.h"
#include "isa/numerics/standard_rounding.h"
#include "isa/vector/state.h"
#include "testbench/assembly/kernel_syntax.h"
#include "testbench/assembly/outline.h"
#include "testbench/assembly/round_builder.h"
#include "testbench/assembly/tensor_syntax.h"
#include "testbench/input/machine_file.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

using namespace assembly;

/// A line counts as one statement more for each so many bytes, since it takes longer to read.
constexpr std::size_t kStatementBytes = 100;
constexpr std::uint64_t kMaxTextBytes = std::uint64_t{1} << 30;
/// Where KohakuTPU's simulated device has its arena. Tensors follow, each at a whole entry.
constexpr Address kFirstTensor{0x8010'0000};

/// Points at the line if `action` refuses something, or runs out of memory.
template <class Action>
void at_line(Scanner line, const Action& action) {
  const std::size_t column = line.column();
  try {
    line.blaming(column, action);
  } catch (const std::bad_alloc&) {
    line.fail(column, "there is not enough memory for this");
  }
}

/// Traces name it at the end of a line.
std::string shown_name(const std::filesystem::path& file) {
  std::string name = file.filename().string();
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' '; }, '?');
  return name;
}

class Assembler {
 public:
  Assembler(std::string_view text, const std::filesystem::path& file,
            const AssemblyOptions& options)
      : file_(file.string()),
        name_(shown_name(file)),
        folder_(file.parent_path()),
        outline_(file_, text),
        options_(options) {
    result_.capture.source = file_;
  }

  Assembled run() && {
    const StandardRounding rounding;
    run_lines(0, outline_.size());
    if (is_empty_) throw InputError(file_ + ": the program is empty: it has no statement");
    fix_machine();
    const auto require_used = [&](const auto& given, std::string_view what) {
      for (const auto& [name, value] : given) {
        if (!used_.contains(&value))
          throw InputError(fmt::format("{}: it has no {} named {}", file_, what, excerpt(name)));
      }
    };
    require_used(options_.constants, "outermost constant");
    require_used(options_.tensors, "tensor");
    for (Unwritten& each : unwritten_) write_values(each);
    return std::move(result_);
  }

 private:
  /// A tensor's values wait until the whole text is known to be right, and within the limits.
  struct Unwritten {
    std::size_t op = 0;
    std::size_t line = 0;
    Elements values;
  };

  Scanner counted_line(std::size_t index) {
    const Scanner line = outline_.line(index);
    count(line, 1 + line.length() / kStatementBytes);
    return line;
  }

  void run_lines(std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) {
      Reader line(counted_line(index), symbols_);
      if (line.done()) continue;
      is_empty_ = false;
      // Ahead of the statement, so that its line is not blamed for what the caller configures.
      if (Reader ahead = line; !ahead.take_word("about") && !ahead.take_word("machine"))
        fix_machine();
      at_line(line, [&] { statement(line, index); });
      // An `if` goes on through its `else`.
      index = outline_.end_of(outline_.end_of(index));
    }
  }

  void run_block(std::size_t opener) {
    symbols_.open();
    run_lines(opener + 1, outline_.end_of(opener));
    symbols_.close();
  }

  void count(const Scanner& line, std::uint64_t statements) {
    const auto add = [&](std::int64_t& total, std::int64_t most, std::string_view what) {
      if (std::cmp_greater(statements, most - total))
        line.fail(0, fmt::format("{} to more than {} statements", what, most));
      total += static_cast<std::int64_t>(statements);
    };
    if (open_loops_ > 0) add(loop_statements_, options_.limits.loop_statements, "the loops come");
    add(statements_, options_.limits.statements, "the program comes");
  }

  void count_data(std::uint64_t& total, std::uint64_t bytes, std::string_view what) const {
    const std::uint64_t most = options_.limits.data_bytes;
    if ((total += bytes) > most)
      throw InputError(fmt::format("the {} add up to more than {} bytes", what, most));
  }

  void statement(Reader& line, std::size_t index) {
    if (line.take_word("about")) {
      result_.capture.about = line.with_value(&Value::text);
      return line.expect_end();
    }
    if (line.take_word("machine")) return machine(line);
    if (line.take_word("const")) return constant(line);
    if (line.take_word("assert")) return assertion(line);
    if (line.take_word("for")) {
      ++open_loops_;
      loop(line, index);
      --open_loops_;
      return;
    }
    if (line.take_word("if")) {
      const bool holds = line.with_value(&Value::real) != 0;
      line.expect_end();
      return run_block(holds ? index : outline_.end_of(index));
    }
    if (kernel_) return kernel_->read(line);
    if (round_) {
      const std::int64_t before = round_->size();
      round_->read(line);
      return count(line, std::max<std::int64_t>(round_->size() - before, 0));
    }
    switch (line.choice("statement", {"tensor", "write", "read", "kernel", "round", "set", "poll",
                                      "allow", "region", "name", "mode", "numerics"})) {
      case 0: return tensor(line, index);
      case 1: return write(line, index);
      case 2: return read(line, index);
      case 3: return kernel(line, index);
      case 4: return round(line, index);
      case 5: return access(line, index, false);
      case 6: return access(line, index, true);
      case 7: return allow(line);
      case 8: return region(line, index);
      case 9: return name_bytes(line);
      case 10:
        result_.capture.timing = static_cast<Timing>(line.choice("mode", {"timed", "fast"}));
        break;
      default:
        result_.capture.numerics =
            static_cast<Numerics>(line.choice("numerics", {"rtl", "reference"}));
    }
    line.expect_end();
  }

  void allow(Reader& line) {
    do {
      const std::size_t at = line.column();
      const std::string ids = line.raw();
      if (ids.empty()) line.fail(at, "a hazard's id is missing here");
      for (const std::string_view id : comma_items(ids)) {
        if (id.empty()) continue;
        if (options_.check_hazard) line.blaming(at, [&] { options_.check_hazard(id); });
        result_.capture.allowed.emplace_back(id);
      }
    } while (!line.done());
  }

  void machine(Reader& line) {
    if (machine_is_fixed_) line.fail(0, "`machine` must come before all else but `about`");
    Machine& machine = result_.capture.machine;
    while (!line.done()) {
      const std::size_t at = line.column();
      const std::string word = line.raw();
      const bool is_key = line.take("=");
      const std::string value = is_key ? line.raw() : word;
      std::error_code error;
      const bool is_file = std::filesystem::is_regular_file(folder_ / value, error);
      if (is_file) result_.inputs.push_back(folder_ / value);
      const std::string text = is_file ? result_.inputs.back().string() : value;
      line.blaming(at, [&] {
        if (is_key) return set_key(machine, word, same_name(word, "map") ? text : value);
        machine = load_machine(text, machine);
      });
    }
  }

  void fix_machine() {
    if (std::exchange(machine_is_fixed_, true)) return;
    Machine& machine = result_.capture.machine;
    if (options_.configure) machine = options_.configure(machine);
    for (const UnitKind& kind : unit_kinds()) {
      Tuple nodes;
      for (const NodeId node : machine.map.units(kind.id)) nodes.push_back(Value::of(node));
      symbols_.define(kind.list, Value::of(std::move(nodes)));
    }
    symbols_.define(kAgentName, Value::of(machine.map.agent()));
  }

  void constant(Reader& line) {
    const std::string name(line.expect_name("a name"));
    line.expect("=");
    Value value = line.value();
    line.expect_end();
    if (const auto given = options_.constants.find(name);
        given != options_.constants.end() && symbols_.is_outermost()) {
      const std::string place = "the value given for " + name;
      Reader other({place, 1, given->second}, symbols_);
      value = other.value();
      other.expect_end();
      used_.insert(&given->second);
    }
    symbols_.define(name, value);
    if (symbols_.is_outermost()) result_.constants.push_back(name);
  }

  static void assertion(Reader& line) {
    const std::size_t at = line.column();
    const bool holds = line.with_value(&Value::real) != 0;
    line.expect(",");
    const std::string message = line.with_value(&Value::text);
    line.expect_end();
    if (!holds) line.fail(at, message);
  }

  void loop(Reader& line, std::size_t index) {
    const std::string_view name = line.expect_name("a name");
    if (!line.take_word("in")) line.fail("'in' is missing here");
    const auto pass = [&](const Value& value) {
      symbols_.open();
      symbols_.define(name, value);
      run_block(index);
      symbols_.close();
    };
    const Value first = line.value();
    if (line.done()) {
      count(line, first.tuple().size());
      return static_cast<void>(std::ranges::for_each(first.tuple(), pass));
    }
    constexpr std::int64_t kFar = INT64_MAX / 2;
    line.expect("..");
    const std::int64_t end = line.integer(-kFar, kFar);
    const std::int64_t step = line.take_word("step") ? line.integer(1, kFar) : 1;
    line.expect_end();
    const std::int64_t start = first.integer(-kFar, kFar);
    if (start < end) count(line, (end - start - 1) / step + 1);
    for (std::int64_t value = start; value < end; value += step) pass({value});
  }

  void tensor(Reader& line, std::size_t index) {
    const std::string name(line.expect_name("a name"));
    const auto given = options_.tensors.find(name);
    if (given != options_.tensors.end()) used_.insert(&given->second);
    auto [tensor, is_placed, values, file] =
        read_tensor(line, folder_, given != options_.tensors.end() ? given->second : "");
    tensor.name = name;
    if (!is_placed) {
      tensor.address = next_tensor_;
      next_tensor_.value +=
          (tensor.bytes() + kFp16EntryBytes - 1) / kFp16EntryBytes * kFp16EntryBytes;
    }
    check_range(tensor.address, tensor.bytes());
    symbols_.define(name, {std::make_shared<const Tensor>(tensor)});
    names_.tensors.push_back({name, tensor.address, tensor.bytes()});
    if (!values) return;
    count_data(written_, tensor.bytes(), "writes");
    Unwritten unwritten{result_.capture.ops.size(), index, std::move(values)};
    result_.tensors[unwritten.op] = tensor;
    result_.capture.ops.emplace_back(WriteOp{tensor.address, {}, take_names(index)});
    if (file.empty()) return unwritten_.push_back(std::move(unwritten));
    // A file's values are in memory already, and take less of it packed.
    result_.inputs.push_back(file);
    write_values(unwritten);
  }

  void write_values(Unwritten& unwritten) {
    at_line(outline_.line(unwritten.line), [&] {
      const Tensor& tensor = result_.tensors.at(unwritten.op);
      ClampedInput clamped{tensor.name};
      const auto bytes = std::make_shared<const std::vector<std::byte>>(
          tensor.pack(std::exchange(unwritten.values, nullptr), clamped.elements));
      if (clamped.elements != 0) result_.capture.clamped_inputs.push_back(clamped);
      result_.capture.storage.push_back(bytes);
      std::get<WriteOp>(result_.capture.ops[unwritten.op]).bytes = *bytes;
    });
  }

  void write(Reader& line, std::size_t index) {
    const Address address = Address::unpack(line.integer(0, kAddressSpace - 1));
    line.expect_end();
    std::vector<std::byte> bytes;
    for (std::size_t row = index + 1; row < outline_.end_of(index); ++row) {
      for (Scanner hex = counted_line(row); !hex.done();) {
        const std::size_t at = hex.column();
        const auto more = hex.blaming(at, [&] { return bytes_from_hex(hex.numeral()); });
        if (more.empty()) hex.fail(at, "this is not hex");
        bytes.insert(bytes.end(), more.begin(), more.end());
      }
    }
    check_range(address, bytes.size());
    count_data(written_, bytes.size(), "writes");
    result_.capture.add_write(address, std::move(bytes));
    set_names(result_.capture.ops.back(), take_names(index));
  }

  void read(Reader& line, std::size_t index) {
    const Value from = line.value();
    const auto tensor = line.done() ? from.shared<Tensor>() : nullptr;
    if (!tensor) line.expect(",");
    const ReadOp read{Address::unpack(from.integer(0, kAddressSpace - 1)),
                      tensor ? tensor->bytes() : line.integer(0, kMaxFileBytes), take_names(index)};
    line.expect_end();
    check_range(read.address, read.size);
    count_data(read_, read.size, "reads");
    if (tensor) result_.tensors[result_.capture.ops.size()] = *tensor;
    result_.capture.ops.emplace_back(read);
  }

  void kernel(Reader& line, std::size_t index) {
    const std::string_view name = line.expect_name("a name");
    int start = 0;
    line.arguments("kernel", {{"at", [&] { start = line.integer(0, kKernelWords - 1); }}});
    kernel_.emplace(start);
    run_block(index);
    symbols_.define(name, {std::make_shared<const Kernel>(std::move(*kernel_).finish())});
    kernel_.reset();
  }

  void round(Reader& line, std::size_t index) {
    round_.emplace(line, result_.capture.machine, descriptors_);
    run_block(index);
    Artifact round = std::move(*round_).finish();
    round_.reset();
    round.file = name_;
    round.names = take_names(index);
    result_.capture.ops.emplace_back(std::move(round));
  }

  /// Its name is texts and integers, with spaces between them.
  void region(Reader& line, std::size_t index) {
    std::vector<std::string> words;
    do {
      words.push_back(line.with_value([](const Value& value) {
        const auto* text = std::get_if<std::string>(&value.held);
        return text != nullptr ? *text : std::to_string(value.integer());
      }));
    } while (line.take(","));
    line.expect_end();
    check_region_depth(names_.region.size() + 1);
    names_.region.push_back(fmt::to_string(fmt::join(words, " ")));
    run_lines(index + 1, outline_.end_of(index));
    names_.region.pop_back();
  }

  void name_bytes(Reader& line) {
    TensorName tensor{line.with_value(&Value::text), {}};
    line.expect(",");
    tensor.address = Address::unpack(line.integer(0, kAddressSpace - 1));
    line.expect(",");
    tensor.bytes = line.integer(0, kAddressSpace);
    line.expect_end();
    names_.tensors.push_back(std::move(tensor));
  }

  /// For the operation of a line. A loop's passes share theirs.
  SharedNames take_names(std::size_t index) {
    names_.caller = fmt::format("{}:{}", name_, index + 1);
    SharedNames& known = names_by_line_[index];
    if (or_none(known) != names_) known = share(names_);
    names_.tensors.clear();
    return known;
  }

  void access(Reader& line, std::size_t index, bool polls) {
    const auto bits = [&] {
      return static_cast<std::uint64_t>(line.integer(INT64_MIN, INT64_MAX));
    };
    PollOp op{0,
              line.with_value([](const Value& value) { return register_offset(value.integer()); }),
              ~0ULL};
    line.expect(",");
    op.value = bits();
    std::vector<Reader::Argument> arguments{
        {"mesh", [&] { op.mesh = line.integer(0, kMostMeshes - 1); }}};
    if (polls) arguments.push_back({"mask", [&] { op.mask = bits(); }});
    line.arguments(polls ? "poll" : "set", arguments);
    if ((op.value & ~op.mask) != 0) throw InputError("the value has bits outside the mask");
    if (polls) return result_.capture.ops.push_back(op);
    // Only a write that begins a round hands its names on, so the tensors wait for another op.
    std::vector<TensorName> tensors = std::exchange(names_.tensors, {});
    result_.capture.ops.emplace_back(SetOp{op.mesh, op.offset, op.value, take_names(index)});
    names_.tensors = std::move(tensors);
  }

  std::string file_;
  std::string name_;
  std::filesystem::path folder_;
  Outline outline_;
  const AssemblyOptions& options_;
  std::set<const void*> used_;
  Assembled result_;
  std::vector<Unwritten> unwritten_;

  Symbols symbols_;
  Names names_;
  std::map<std::size_t, SharedNames> names_by_line_;
  std::optional<KernelBuilder> kernel_;
  std::optional<RoundBuilder> round_;
  DescriptorFields descriptors_;
  bool is_empty_ = true;
  bool machine_is_fixed_ = false;
  Address next_tensor_ = kFirstTensor;
  int open_loops_ = 0;
  std::int64_t statements_ = 0;
  std::int64_t loop_statements_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;
};

}  // namespace

bool is_assembly_file(const std::filesystem::path& path) {
  return same_name(path.extension().string(), ".kasm");
}

Assembled assemble(std::string_view text, const std::filesystem::path& file,
                   const AssemblyOptions& options) {
  return Assembler(text, file, options).run();
}

Assembled assemble_file(const std::filesystem::path& file, const AssemblyOptions& options) {
  return assemble(view_text(file, kMaxTextBytes).text, file, options);
}

}  // namespace ktsim
