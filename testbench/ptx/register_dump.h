// Hooks that print registers, or where their bytes came from, each time a warp has run a line.
#pragma once

#include "isa/ptx/launch.h"

namespace ktsim::ptx {

/// A number as its type reads it, and bare bits in hex.
std::string element_text(Type type, std::uint64_t bits);

using Printer = std::function<void(const std::string&)>;

/// `request` is `LINE:REG,...`. A register's `%` may be left out, and a type such as `.f16` may
/// follow it. Both throw `InputError` unless the line has a statement and its function those
/// registers.
Hook dump_hook(const Kernel& kernel, std::string_view request, Printer print);
/// The run must track provenance.
Hook provenance_hook(const Kernel& kernel, std::string_view request, Printer print);

}  // namespace ktsim::ptx
