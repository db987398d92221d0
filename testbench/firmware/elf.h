// Reads the control core's program from an ELF file.
#pragma once

#include <filesystem>
#include <span>

#include "isa/rv32/image.h"

namespace ktsim {

/// Both throw `InputError` unless it is a well-formed RV32 executable that fits the core's RAM.
rv32::Image parse_elf(std::span<const std::byte> file);
rv32::Image load_elf(const std::filesystem::path& path);

}  // namespace ktsim
