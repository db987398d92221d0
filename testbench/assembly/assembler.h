// Turns assembly into a capture.
#pragma once

#include <functional>
#include <map>

#include "testbench/assembly/tensor.h"
#include "testbench/input/capture.h"

namespace ktsim {

/// True if its extension is `.kasm`.
bool is_assembly_file(const std::filesystem::path& path);

struct AssemblyLimits {
  /// With each pass of a loop and each flit counted, so that any text ends soon.
  std::int64_t statements = 20'000'000;
  /// Of all writes together, and of all reads.
  std::uint64_t data_bytes = kMaxFileBytes;
  /// Those of `statements` that loops make. It is the lower, so that a slip in a short text's
  /// bounds is refused within seconds.
  std::int64_t loop_statements = 2'000'000;
};

struct AssemblyOptions {
  /// Expressions that replace those of outermost constants.
  std::map<std::string, std::string> constants{};
  /// `.npy` files that replace the values of tensors.
  std::map<std::string, std::filesystem::path> tensors{};
  /// Applied after the `machine` statements, so `clusters` and `cores` follow it.
  std::function<Machine(Machine)> configure{};
  AssemblyLimits limits{};
  /// Throws `InputError` for an id after `allow` that is no hazard's. Internal.
  std::function<void(std::string_view)> check_hazard{};
};

struct Assembled {
  Capture capture;
  /// By the index of the operation that writes or reads them. Internal.
  std::map<std::size_t, assembly::Tensor> tensors;
  std::vector<std::filesystem::path> inputs;  ///< The files that the text names.
  std::vector<std::string> constants{};       ///< The names of the outermost ones.
};

/// `file` is for messages, and says where other files are looked for. Throws `InputError`, which
/// shows the line with a caret.
Assembled assemble(std::string_view text, const std::filesystem::path& file,
                   const AssemblyOptions& options = {});
Assembled assemble_file(const std::filesystem::path& file, const AssemblyOptions& options = {});

/// Gives the text a piece at a time. It assembles to the same machine, flits, steps and data.
void disassemble(const Capture& capture, const std::function<void(std::string_view)>& write);

}  // namespace ktsim
