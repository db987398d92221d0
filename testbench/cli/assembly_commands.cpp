// `ktsim asm` and `ktsim disasm`.
#include "testbench/cli/commands.h"
#include "testbench/input/capture_writer.h"
#include "testbench/io/output_file.h"

namespace ktsim::cli {

ExitStatus assemble(const ConvertArguments& arguments) {
  check_outputs(arguments,
                {arguments.out, arguments.out / "capture.json", arguments.out / "data.bin"});
  save_capture(arguments.out, load_program(arguments, true).capture);
  return kClean;
}

ExitStatus disassemble(const ConvertArguments& arguments) {
  check_outputs(arguments, {arguments.out});
  const Capture capture = load(arguments);
  OutputFile out(arguments.out.empty() ? "/dev/stdout" : arguments.out);
  ktsim::disassemble(capture, [&](std::string_view text) { out.write(text); });
  out.commit();
  return kClean;
}

}  // namespace ktsim::cli
