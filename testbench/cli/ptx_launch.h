// Makes a launch from flags and `.npy` files, in place of a capture.
#pragma once

#include "testbench/ptx/capture.h"

namespace ktsim::cli {

struct LaunchFlags {
  std::string grid;
  std::string block_size;
  std::uint64_t shared_bytes = 0;
  std::vector<std::string> arguments;
  std::vector<std::string> symbols;
};

/// How `--out` writes an allocation.
struct ArrayFile {
  std::string name;
  std::string header;
};

/// `X`, `X,Y` or `X,Y,Z`. These throw `InputError`.
ptx::Dim3 parse_point(std::string_view flag, std::string_view text, std::uint32_t missing);
std::vector<ArrayFile> make_launch(const LaunchFlags& flags, const ptx::Signature& signature,
                                   ptx::Capture& capture);
/// They take the place of the capture's own.
void add_symbols(const LaunchFlags& flags, ptx::Capture& capture);

}  // namespace ktsim::cli
