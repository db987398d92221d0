// The family's table.
#include "isa/ptx/instructions/table.h"

namespace ktsim::ptx {

Family scalar_instructions() { return {}; }

}  // namespace ktsim::ptx
