// Looks through the families.
#include "isa/ptx/instruction_table.h"

#include <algorithm>

namespace ktsim::ptx {

Definition find_instruction(std::string_view opcode) {
  for (const Family family : {control_instructions(), memory_instructions(), scalar_instructions(),
                              video_instructions(), warp_instructions()}) {
    const auto found = std::ranges::find(family, opcode, &Instruction::opcode);
    if (found != family.end()) return found->definition;
  }
  return nullptr;
}

}  // namespace ktsim::ptx
