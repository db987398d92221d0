// Random matrix products for a cluster, within the machine's banks and tile.
#pragma once

#include <vector>

#include "testbench/gen/draft.h"

namespace ktsim::gen {

struct Shape {
  int gm = 1;
  int gn = 1;
  int nk = 1;

  [[nodiscard]] int sub_tiles() const { return gm * gn; }
};

/// The instructions that leave a product in a cluster's tile: two FILLs and a GEMM for each chunk.
using Product = std::vector<ClusterInstruction>;

/// One that is not large fits a core's inbox.
Shape random_shape(Draft& draft, bool may_be_large = false);
Product random_product(Draft& draft, Shape size, int most_chunks = 3);
/// Memory that holds what this FILL loads.
Address random_operand(Draft& draft, const ClusterInstruction& load);

void send_product(Draft& draft, NodeId cluster, const Product& steps);
/// Sends a product and its drain, fused with the last sweep where that can emit even if pumped.
void finish(Draft& draft, NodeId cluster, Product steps, ClusterInstruction last);
void finish_to_memory(Draft& draft, NodeId cluster, const Product& steps, Shape size);

}  // namespace ktsim::gen
