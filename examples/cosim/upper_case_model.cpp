// What the upper-case unit does, with no flits and no timing.
#include <array>

#include "sc_models/core/token_kind.h"
#include "testbench/cli/seat_main.h"

namespace {

using namespace ktsim;

class UpperCase final : public UnitModel {
  Result execute(const Flit& instruction, UnitMemory& memory) override {
    const Address address = Address::unpack(instruction.payload.limbs[0]).word_aligned();
    std::array<char, kWordBytes> text{};
    memory.read(address, std::as_writable_bytes(std::span(text)));
    for (char& letter : text) {
      if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    }
    memory.write(address, std::as_bytes(std::span(text)));
    return {};
  }
};

}  // namespace

void ktsim_add_models() { add_token<UpperCase>("upc"); }
