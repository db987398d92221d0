// Commands for a POSIX shell, as a job list and a replay hint hold them.
#pragma once

#include <span>
#include <string>

namespace ktsim {

/// Quotes only the words that need it.
std::string command_line(std::span<const std::string> words);

}  // namespace ktsim
