// `ktsim asm` and `ktsim disasm`.
#include "testbench/cli/commands.h"
#include "testbench/cli/interrupts.h"
#include "testbench/input/capture_writer.h"
#include "testbench/io/output_file.h"

namespace ktsim::cli {

ExitStatus assemble(const ConvertArguments& arguments) {
  const Assembled program = load_program(arguments, true);
  std::vector<std::filesystem::path> outputs = capture_files(arguments.out);
  outputs.insert(outputs.begin(), arguments.out);
  check_outputs(arguments, outputs, program.inputs);
  const InterruptGuard guard;
  save_capture(arguments.out, program.capture);
  InterruptGuard::check();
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
