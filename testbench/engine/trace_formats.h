// Opens a trace by its extension.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "testbench/trace/trace.h"

namespace ktsim {

/// `run.vcd` for the first mesh, then `run.mesh1.vcd`.
std::filesystem::path trace_of_mesh(int mesh, std::filesystem::path path);

/// Every file that these traces of so many meshes write.
std::vector<std::filesystem::path> trace_files(const std::vector<std::filesystem::path>& traces,
                                               int meshes);

/// The extension picks the format. Throws `InputError` for one that is unknown, or that needs
/// cycles which the mode does not have.
std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, Context& context,
                                  const TraceScope& scope, Timing timing);

}  // namespace ktsim
