// From what a user names to a machine, a capture and a filter, for the command and for Python.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "testbench/assembly/assembler.h"
#include "testbench/run.h"
#include "testbench/trace/scope.h"

namespace ktsim {

struct MachineArguments {
  std::string machine;
  std::vector<std::string> settings;
  /// Told what a machine file leaves unused, and which inputs are clamped.
  std::function<void(const std::string&)> note{};
};

/// What any command that takes a capture needs to get it.
struct CaptureArguments : MachineArguments {
  std::filesystem::path capture;
  std::vector<std::string> loads;
  std::vector<std::string> dumps;
  std::vector<std::string> constants{};
  std::vector<std::string> tensors{};
  std::optional<Machine> fixed_machine{};  ///< For assembly, in place of any other.
  bool capture_is_optional = false;        ///< Then an empty path is a capture with no operations.
  bool mode_is_given = false;
  bool numerics_are_given = false;
};

struct TraceArguments {
  std::vector<std::string> units;
  std::vector<std::string> groups;
  std::string rounds;
  std::string cycles;
};

/// `base`, then `--machine`, then each `--set`.
Machine configured(Machine base, const MachineArguments& arguments);
/// The file is assembly if its extension or `is_assembly` says so.
Assembled load_program(const CaptureArguments& arguments, bool is_assembly = false);
inline Capture load(const CaptureArguments& arguments) { return load_program(arguments).capture; }
/// With a recording's own mode and numerics, unless the user has chosen, or asks for cycles.
RunOptions options_for(const Capture& capture, const CaptureArguments& arguments,
                       RunOptions options);
/// `X,Y`, where the map has something.
NodeId parse_node(std::string_view text, const MeshMap& map);
/// `A:B`, `A:`, `:B` or `A`.
Span parse_span(std::string_view text);
TraceFilter trace_filter(const TraceArguments& arguments, const MeshMap& map);
/// Refuses an output that is also an input, or another output.
void check_outputs(const CaptureArguments& inputs,
                   const std::vector<std::filesystem::path>& outputs,
                   std::vector<std::filesystem::path> more_inputs = {});

}  // namespace ktsim
