// The flits that a vector core takes: IMEM, DESC and RUN.
#pragma once

#include <cstdint>
#include <string>

#include "isa/base/fields.h"
#include "isa/events/decoded_instruction.h"

namespace ktsim {

/// Any other opcode retires and does nothing.
enum class CommandOp : std::uint8_t { kImem = 1, kDesc = 2, kRun = 3 };

struct VectorCommand {
  CommandOp op{};
  int addr = 0;  ///< The word of instruction memory that IMEM sets, or at which RUN starts.
  std::uint32_t word = 0;
  int ad = 0;   ///< The descriptor that DESC sets.
  int fld = 0;  ///< Its field: 0 is the base, 1 to 4 are the dimensions.
  std::uint64_t value = 0;

  static constexpr Forms form_of(CommandOp opcode) { return Forms{1} << static_cast<int>(opcode); }
  [[nodiscard]] constexpr Forms form() const { return form_of(op); }

  [[nodiscard]] InstructionTraits traits() const {
    return {.reads_memory = op == CommandOp::kRun,
            .returns_cycles = op == CommandOp::kRun,
            .kernel_word = op == CommandOp::kImem ? std::optional(addr) : std::nullopt};
  }

  static constexpr auto fields() {
    using C = VectorCommand;
    using enum CommandOp;
    return std::tuple{
        field("", &C::op, 255, 252),
        field("addr", &C::addr, 251, 243).in(form_of(kImem) | form_of(kRun)),
        field("word", &C::word, 31, 0).in(form_of(kImem)).as(Notation::kHex),
        field("ad", &C::ad, 251, 249).in(form_of(kDesc)),
        field("fld", &C::fld, 248, 246).in(form_of(kDesc)),
        field("value", &C::value, 245, 212).split({68, 63}).in(form_of(kDesc)).as(Notation::kHex),
    };
  }
};

/// The mnemonic, and those fields that the opcode uses and that are not zero.
std::string to_string(const VectorCommand& command);

}  // namespace ktsim
