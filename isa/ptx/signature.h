// What an entry asks of a launch: its parameters and its limits.
#pragma once

#include <vector>

#include "isa/ptx/types.h"

namespace ktsim::ptx {

struct Parameter {
  std::string name;
  Type element;
  std::uint64_t count = 1;  ///< A structure is an array of bytes.
  std::uint64_t offset = 0;
  bool is_pointer = false;  ///< Not every compiler says so.

  [[nodiscard]] std::uint64_t bytes() const { return count * element.bytes(); }
  /// As in `.u64` or `.b8[16]`.
  [[nodiscard]] std::string type() const;
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  std::optional<Dim3> required_block;         ///< `.reqntid`
  std::optional<std::uint64_t> most_threads;  ///< `.maxntid`
  std::uint64_t static_shared_bytes = 0;
  bool has_dynamic_shared = false;
};

/// The entry's name, and a line for each parameter and each limit.
std::string to_string(const Signature& signature);

/// Those of a file's entries, whether or not they can run. Throws `InputError` if it is malformed.
std::vector<Signature> list_entries(std::string_view text, const std::string& file);

/// A C++ name as its source has it, or else the name itself. Internal, like the next.
std::string demangled(const std::string& name);
/// True if `given` is that name, or what the source calls it, with or without its scopes.
bool goes_by(const std::string& name, std::string_view given);

}  // namespace ktsim::ptx
