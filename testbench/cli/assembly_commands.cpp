// `ktsim asm` and `ktsim disasm`.
#include "isa/base/error.h"
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/input/capture_writer.h"
#include "testbench/io/output_file.h"

namespace ktsim::cli {

void save_unless_taken(const std::filesystem::path& directory, const Capture& capture, bool force,
                       const std::function<bool(const Capture& old)>& is_spare) {
  const auto is_taken = [&] {
    std::error_code error;
    if (!std::filesystem::exists(capture_files(directory).front(), error)) return false;
    try {
      return !is_spare(load_capture(directory));
    } catch (const InputError&) {
      return true;
    }
  };
  if (!force && is_taken())
    throw InputError(directory.string() + ": another capture is there; add --force to replace it");
  const InterruptGuard guard;
  save_capture(directory, capture);
  InterruptGuard::check();
}

ExitStatus assemble(const ConvertArguments& arguments) {
  Assembled program = load_program(arguments, true);
  program.capture.is_assembled = true;
  // Without its lines, a capture is the same whichever text of the program it is made from.
  for (Op& op : program.capture.ops) {
    Names names = or_none(names_of(op));
    names.caller.clear();
    set_names(op, share(std::move(names)));
  }
  std::vector<std::filesystem::path> outputs = capture_files(arguments.out);
  outputs.insert(outputs.begin(), arguments.out);
  check_outputs(arguments, outputs, program.inputs);
  save_unless_taken(arguments.out, program.capture, arguments.force, &Capture::is_assembled);
  return kClean;
}

ExitStatus disassemble(const ConvertArguments& arguments) {
  const Assembled program = load_program(arguments);
  check_outputs(arguments, {arguments.out}, program.inputs);
  OutputFile out(arguments.out.empty() ? "/dev/stdout" : arguments.out);
  ktsim::disassemble(program.capture, [&](std::string_view text) { out.write(text); });
  out.commit();
  return kClean;
}

}  // namespace ktsim::cli
