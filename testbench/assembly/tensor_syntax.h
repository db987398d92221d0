// The `tensor` statement.
#pragma once

#include "testbench/assembly/expression.h"

namespace ktsim::assembly {

struct TensorStatement {
  Tensor tensor;
  bool is_placed = false;      ///< It gives its own address.
  Elements values;             ///< Null if it has none.
  std::filesystem::path file;  ///< From which they come, if they do.
};

/// Reads the arguments after the name. A file is looked for in `folder`. `replacement`, unless it
/// is empty, is a file that gives the values instead.
TensorStatement read_tensor(Reader& line, const std::filesystem::path& folder,
                            const std::filesystem::path& replacement);

}  // namespace ktsim::assembly
