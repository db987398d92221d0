// How a host sets a card's rates: by dividing its generators' oscillator.
#pragma once

#include <cstdint>

#include "isa/base/error.h"
#include "isa/machine/context.h"

namespace ktsim {

inline constexpr double kOscillatorMhz = 1200;

/// The value of `Register::kClockDividers` that gives the mesh, the clusters, the vector cores and
/// the agent one rate. It has a byte for each, from the lowest. The clusters' divides for their
/// doubled clock.
constexpr std::uint64_t dividers_for(int mhz) {
  const auto divider = static_cast<std::uint64_t>(kOscillatorMhz / mhz);
  return divider | divider / 2 << 8 | divider << 16 | divider << 24;
}

/// DRAM keeps its rate. Throws `InputError` for rates that the machine cannot have.
inline Rates rates_after(const Machine& machine, std::uint64_t dividers) {
  Rates rates = machine.rates();
  for (const Domain domain : {Domain::kMesh, Domain::kCluster, Domain::kVector, Domain::kAgent}) {
    const auto index = static_cast<std::size_t>(domain);
    const auto divider = static_cast<std::uint8_t>(dividers >> 8 * index);
    if (divider == 0) throw InputError("register 0xfff8 needs four clock dividers from 1 to 255");
    rates[index] = kOscillatorMhz / divider / (domain == Domain::kCluster ? 2 : 1);
  }
  if (!machine.unit_crossings || !machine.agent_crossings)
    throw InputError("only a machine with unit_crossings and agent_crossings can change its rates");
  return rates;
}

}  // namespace ktsim
