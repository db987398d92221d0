// Opens a trace by its extension.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "testbench/trace/trace.h"

namespace ktsim {

/// Whether one file of this format holds all meshes.
bool holds_card(const std::filesystem::path& path);
/// For the other formats: `run.log` for the first mesh, then `run.mesh1.log`.
std::filesystem::path trace_of_mesh(int mesh, std::filesystem::path path);

/// Every file that these traces of so many meshes write.
std::vector<std::filesystem::path> trace_files(const std::vector<std::filesystem::path>& traces,
                                               int meshes);

/// The extension picks the format. Throws `InputError` for one that is unknown, or that needs
/// cycles which the mode does not have.
std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, Context& context,
                                  const TraceScope& scope, Timing timing);

}  // namespace ktsim
