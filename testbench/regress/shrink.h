// Makes a failing program as small as it will go.
#pragma once

#include <filesystem>
#include <functional>

#include "testbench/run.h"

namespace ktsim {

/// Cuts `capture` while it stays legal and `fails`. It is legal if, in both modes, the model finds
/// no kind of hazard, fault or hang that it does not find in the whole. Whatever is thrown,
/// `capture` is the smallest so far.
void shrink(Capture& capture, const RunOptions& options,
            const std::function<bool(const Capture&)>& fails);

/// A capture's files, and the same as assembly, which comes last.
std::vector<std::filesystem::path> shrunk_files(const std::filesystem::path& directory);
/// Throws `InputError` if the directory has one of those, and not from `save_shrunk`.
void check_free_for_shrunk(const std::filesystem::path& directory);
void save_shrunk(const std::filesystem::path& directory, Capture capture);

}  // namespace ktsim
