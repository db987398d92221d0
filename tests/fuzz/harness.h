// What the fuzzers share: their entry point, and a place for input that must be a file.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "isa/base/error.h"

namespace ktsim::fuzz {

/// Each fuzzer defines it. It may throw `InputError`; anything else that it throws is a bug.
void try_input(std::string_view input);

/// The process's own directory.
inline const std::filesystem::path& scratch() {
  static const struct Directory {
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / ("ktsim-fuzz-" + std::to_string(::getpid()));
    Directory() { create_directory(path); }
    ~Directory() { remove_all(path); }
  } directory;
  return directory.path;
}

inline std::filesystem::path scratch_file(const std::string& name, std::string_view bytes) {
  // A file that is truncated and written again is flushed to the disk when it is closed.
  remove(scratch() / name);
  std::ofstream(scratch() / name, std::ios::binary) << bytes;
  return scratch() / name;
}

}  // namespace ktsim::fuzz

extern "C" [[gnu::used]] inline int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                                           std::size_t size) {
  try {
    ktsim::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  } catch (const ktsim::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
