// Any text is refused, or gives a capture that its disassembly gives again.
#include "testbench/assembly/assembler.h"
#include "tests/fuzz/harness.h"

namespace ktsim::fuzz {
namespace {

std::string text_of(const Capture& capture) {
  std::string text;
  disassemble(capture, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace

void try_input(std::string_view input) {
  // The files that it names are looked for in an empty directory, and should stay there.
  if (input.find("\"/") != std::string_view::npos || input.find("/dev") != std::string_view::npos)
    return;
  const AssemblyOptions small{.limits = {.statements = 300, .data_bytes = 2048}};
  const std::string text = text_of(assemble(input, scratch() / "a.kasm", small).capture);
  try {
    if (text_of(assemble(text, "b.kasm").capture) != text)
      throw InternalError("the disassembly assembles to something else:\n" + text);
  } catch (const InputError& error) {
    throw InternalError(std::string("the disassembly is refused: ") + error.what());
  }
}

}  // namespace ktsim::fuzz
