// Any log, plain or gzip, is refused or gets a verdict against a small program.
#include "testbench/assembly/assembler.h"
#include "testbench/cosim/compare.h"
#include "tests/fuzz/harness.h"

namespace ktsim::fuzz {

void try_input(std::string_view input) {
  // The seeds are its flit trace.
  static const Capture kCapture =
      assemble_file(KTSIM_SOURCE_DIR "/tests/fuzz/flit_log/program.kasm").capture;
  compare_log(kCapture, scratch_file("ports.log", input));
}

}  // namespace ktsim::fuzz
