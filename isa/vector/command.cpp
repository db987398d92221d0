// A vector core's flits as text.
#include "isa/vector/command.h"

namespace ktsim {

std::string to_string(const VectorCommand& command) {
  const std::string fields = fields_text(command, command.form());
  switch (command.op) {
    case CommandOp::kImem: return "IMEM" + fields;
    case CommandOp::kDesc: return "DESC" + fields;
    case CommandOp::kRun: return "RUN" + fields;
  }
  return "OP_" + std::to_string(static_cast<int>(command.op));
}

}  // namespace ktsim
