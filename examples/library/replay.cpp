// Replays a capture through the C++ library: its bytes to standard output, its cycles to stderr.
#include <cstdio>
#include <iostream>

#include "isa/base/error.h"
#include "testbench/run.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: replay CAPTURE\n";
    return 2;
  }
  ktsim::RunOptions options;
  options.output = [](std::span<const std::byte> bytes) {
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  };
  try {
    const ktsim::Report report = ktsim::run_capture(ktsim::load_capture(argv[1]), options);
    std::cerr << report.cycles() << " cycles\n";
    return report.program_is_wrong() ? 1 : 0;
  } catch (const ktsim::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
