// What came of a launch, in words and as JSON.
#pragma once

#include "isa/ptx/launch.h"

namespace ktsim::ptx {

/// A statement's worst access, as in `lane i reads 4 bytes at 0x0 + 128·i: 32 lanes in bank 0`.
std::string access_pattern(const BankUse& use);

/// A paragraph for each, with its line and thread.
std::string findings_text(const Kernel& kernel, const Result& result);
/// The counts, and the lines with the most bank conflicts.
std::string summary_text(const Kernel& kernel, const Launch& launch, const Result& result);
std::string report_json_text(const Kernel& kernel, const Launch& launch, const Options& options,
                             const Result& result);

}  // namespace ktsim::ptx
