// Turns the arguments that commands share into a machine and a capture.
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "isa/base/error.h"
#include "testbench/engine/job.h"
#include "testbench/input/capture_writer.h"
#include "testbench/input/machine_file.h"
#include "testbench/io/input_file.h"
#include "testbench/io/npy.h"
#include "testbench/io/output_file.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

namespace fs = std::filesystem;

/// An argument of the form `left=right`, with what to say if it is wrong.
struct Pair {
  Pair(std::string_view flag, std::string_view argument, char separator, std::string_view form)
      : place(fmt::format("{} {}", flag, argument)) {
    const std::size_t at = argument.find(separator);
    if (at == std::string_view::npos) fail(fmt::format("the form is {}", form));
    left = argument.substr(0, at);
    right = argument.substr(at + 1);
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", place, cause));
  }

  [[nodiscard]] std::uint64_t number(std::string_view text) const {
    const auto value = decimal_or_hex(text);
    if (!value) fail(fmt::format("'{}' is no decimal or 0x number", text));
    return *value;
  }

  [[nodiscard]] Address range(std::uint64_t size) const {
    const std::uint64_t start = number(left);
    if (start >= kAddressSpace || size > kAddressSpace - start)
      fail("this is outside the 40-bit memory");
    return {start};
  }

  std::string place;
  std::string left;
  std::string right;
};

Pair load_pair(const std::string& argument) { return {"--load", argument, '=', "ADDRESS=FILE"}; }

/// Equal for all names of one file, whether it exists yet or not. A device, such as /dev/null, has
/// none, and can take any number of outputs.
std::optional<std::string> identity_of(const fs::path& path) {
  if (struct stat status{}; ::stat(path.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) return std::nullopt;
    return fmt::format("{} {}", status.st_dev, status.st_ino);
  }
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(output_target(path), error), error);
  return error ? std::nullopt : std::optional(resolved.string());
}

Pair tensor_pair(const std::string& argument) { return {"--tensor", argument, '=', "NAME=FILE"}; }

AssemblyOptions assembly_options(const CaptureArguments& arguments) {
  AssemblyOptions options;
  for (const std::string& argument : arguments.constants) {
    const Pair pair("--define", argument, '=', "NAME=VALUE");
    options.constants[pair.left] = pair.right;
  }
  for (const std::string& argument : arguments.tensors)
    options.tensors[tensor_pair(argument).left] = tensor_pair(argument).right;
  options.configure = [&](const Machine& machine) {
    return arguments.fixed_machine ? *arguments.fixed_machine : configured(machine, arguments);
  };
  options.check_hazard = find_hazard;
  return options;
}

bool overlap(const WriteOp& write, const Op& op) {
  const auto* other = std::get_if<WriteOp>(&op);
  return other != nullptr && write.address.value < other->address.value + other->bytes.size() &&
         other->address.value < write.address.value + write.bytes.size();
}

/// They come after the writes with which the capture opens, and so replace those inputs.
void add_loads(Assembled& program, const std::vector<std::string>& arguments) {
  std::vector<Op>& ops = program.capture.ops;
  const auto opening = std::ranges::find_if_not(
                           ops, [](const Op& op) { return std::holds_alternative<WriteOp>(op); }) -
                       ops.begin();
  const auto own = std::ssize(ops);
  for (const std::string& argument : arguments) {
    const Pair pair = load_pair(argument);
    const FileView file = view_file(pair.right);
    const auto bytes = within(pair.place, [&] { return without_npy_header(file.bytes); });
    const WriteOp load{pair.range(bytes.size()), bytes};
    const auto hits = [&](const Op& op) { return overlap(load, op); };
    if (std::any_of(ops.begin() + own, ops.end(), hits)) pair.fail("it overlaps an earlier --load");
    if (const auto first = std::ranges::find_if(ops, hits) - ops.begin();
        first >= opening && first < own) {
      pair.fail(
          fmt::format("op {} of the capture overwrites it. Use `ktsim disasm` to change that "
                      "write",
                      first));
    }
    program.capture.storage.push_back(file.owner);
    ops.emplace_back(load);
  }
  std::rotate(ops.begin() + opening, ops.begin() + own, ops.end());
  for (auto& [op, tensor] : std::exchange(program.tensors, {}))
    program.tensors[std::cmp_less(op, opening) ? op : op + arguments.size()] = tensor;
}

void add_dumps(Capture& capture, const std::vector<std::string>& arguments) {
  std::uint64_t total = 0;
  for (const std::string& argument : arguments) {
    const Pair pair("--dump", argument, ':', "ADDRESS:SIZE");
    const std::uint64_t size = pair.number(pair.right);
    capture.ops.emplace_back(ReadOp{pair.range(size), size});
    if ((total += size) > kMaxOutputBytes)
      pair.fail(
          fmt::format("the dumps add up to more than the limit of {} GiB", kMaxOutputBytes >> 30));
  }
}

}  // namespace

Machine configured(Machine base, const MachineArguments& arguments) {
  if (!arguments.machine.empty()) {
    std::vector<std::string> notes;
    base = load_machine(arguments.machine, base, notes);
    if (arguments.note) std::ranges::for_each(notes, arguments.note);
  }
  for (const std::string& setting : arguments.settings) {
    const Pair pair("--set", setting, '=', "KEY=VALUE");
    try {
      set_key(base, pair.left, pair.right);
    } catch (const InputError& error) {
      pair.fail(error.what());
    }
  }
  return base;
}

Assembled load_program(const CaptureArguments& arguments, bool is_assembly) {
  Assembled program;
  Capture& capture = program.capture;
  if (is_assembly || is_assembly_file(arguments.capture)) {
    program = assemble_file(arguments.capture, assembly_options(arguments));
  } else if (!arguments.constants.empty() || !arguments.tensors.empty()) {
    throw InputError(arguments.capture.string() +
                     ": --define and --tensor are for assembly, a .kasm file");
  } else {
    if (!arguments.capture.empty() || !arguments.capture_is_optional)
      capture = load_capture(arguments.capture);
    capture.machine = configured(capture.machine, arguments);
  }
  for (const std::string& id : capture.allowed)
    within(capture.source + ": 'allow'", [&] { return find_hazard(id); });
  for (const ClampedInput& input : capture.clamped_inputs) {
    if (arguments.note) arguments.note(capture.source + ": " + clamped_text(input));
  }
  add_loads(program, arguments.loads);
  add_dumps(capture, arguments.dumps);
  return program;
}

RunOptions options_for(const Capture& capture, const CaptureArguments& arguments,
                       RunOptions options) {
  const bool needs_cycles =
      !options.traces.empty() || !options.seats.empty() || options.timed_rounds;
  if (!arguments.mode_is_given && !needs_cycles)
    options.timing = capture.timing.value_or(options.timing);
  if (!arguments.numerics_are_given && options.seats.empty())
    options.numerics = capture.numerics.value_or(options.numerics);
  return options;
}

void check_outputs(const CaptureArguments& inputs, const std::vector<fs::path>& outputs,
                   std::vector<fs::path> more_inputs) {
  std::error_code error;
  const fs::path folder =
      fs::is_directory(inputs.capture, error) ? inputs.capture : inputs.capture.parent_path();
  std::vector<fs::path> taken = std::move(more_inputs);
  taken.insert(taken.end(), {inputs.capture, inputs.machine});
  if (!inputs.capture.empty() && !is_assembly_file(inputs.capture))
    std::ranges::copy(capture_files(folder), std::back_inserter(taken));
  for (const std::string& argument : inputs.tensors)
    taken.emplace_back(tensor_pair(argument).right);
  for (const std::string& argument : inputs.loads) taken.emplace_back(load_pair(argument).right);
  for (const std::string& setting : inputs.settings)
    taken.emplace_back(setting.substr(setting.find('=') + 1));
  std::set<std::optional<std::string>> read;
  for (const fs::path& input : taken) {
    if (fs::exists(input, error)) read.insert(identity_of(input));
  }
  std::set<std::string> written;
  for (const fs::path& output : outputs) {
    const auto identity = output.empty() ? std::nullopt : identity_of(output);
    if (!identity || (!read.contains(identity) && written.insert(*identity).second)) continue;
    throw InputError(fmt::format("{}: this is {}, so it is not overwritten", output.string(),
                                 read.contains(identity) ? "an input" : "another output"));
  }
}

}  // namespace ktsim
