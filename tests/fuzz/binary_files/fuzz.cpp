// Any bytes are refused as a .npy file and as firmware, or give what their readers promise.
#include <cstring>
#include <functional>
#include <numeric>

#include "isa/rv32/hart.h"
#include "testbench/firmware/elf.h"
#include "testbench/io/npy.h"
#include "tests/fuzz/harness.h"

namespace ktsim::fuzz {
namespace {

/// It takes every access, and reads as the address.
struct AnyBus final : rv32::Bus {
  bool load(std::uint32_t address, unsigned /*bytes*/, std::uint32_t& value) override {
    value = address;
    return true;
  }
  bool store(std::uint32_t /*address*/, unsigned /*bytes*/, std::uint32_t /*value*/) override {
    return true;
  }
  std::uint64_t cycles() override { return 0; }
  std::uint64_t instructions() override { return 0; }
  void wait_for_interrupt() override {}
};

void try_firmware(const rv32::Image& image) {
  rv32::Hart hart{image.entry};
  AnyBus bus;
  for (const auto& [address, bytes] : image.segments) {
    if (address < rv32::kRamBase || address - rv32::kRamBase + bytes.size() > rv32::kRamBytes)
      throw InternalError("a segment lies outside the RAM");
    // Its first words run in their order, wherever they jump.
    for (std::size_t at = 0; at + 4 <= bytes.size() && at < 256; at += 4) {
      std::uint32_t word = 0;
      std::memcpy(&word, &bytes[at], sizeof word);
      static_cast<void>(image.symbol_at(hart.pc));
      rv32::to_text(word, hart.pc);
      if (const auto trap = rv32::execute(hart, bus, word)) to_string(*trap);
      if (hart.x[0] != 0) throw InternalError("x0 is not zero");
    }
  }
}

}  // namespace

void try_input(std::string_view input) {
  const auto file = std::as_bytes(std::span(input));
  if (input.starts_with('\177')) return try_firmware(parse_elf(file));
  const auto [shape, values] = parse_npy(file);
  if (std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()) !=
      std::ssize(values))
    throw InternalError("the values do not fill the shape");
}

}  // namespace ktsim::fuzz
