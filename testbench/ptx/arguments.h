// Packs pointers and numbers into a kernel's parameters.
#pragma once

#include <span>
#include <variant>

#include "isa/ptx/signature.h"

namespace ktsim::ptx {

struct Pointer {
  std::uint64_t address = 0;
};
struct Integer {
  std::uint64_t magnitude = 0;
  bool is_negative = false;
};
/// Bytes are a structure, or any other value as it is.
using Argument = std::variant<Pointer, Integer, double, std::vector<std::byte>>;

/// Where an allocation goes if the user has no wish. They lie so far apart that no index of 32 bits
/// leads from one into the next.
constexpr std::uint64_t default_base(int index) {
  return (std::uint64_t{7} << 44) + (static_cast<std::uint64_t>(index) << 40);
}

/// Throws `InputError`, with the signature, unless each argument fits its parameter.
std::vector<std::byte> pack_arguments(const Signature& signature,
                                      std::span<const Argument> arguments);

}  // namespace ktsim::ptx
