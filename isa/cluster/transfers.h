// The flits that a cluster sends for a FILL and for a drain.
#pragma once

#include <optional>

#include "isa/cluster/instruction.h"
#include "isa/flit/flit.h"

namespace ktsim {

class Archive;

/// The one streaming read of a FILL, unless another cluster fetches for it.
std::optional<Flit> fill_request(const ClusterInstruction& fill, const Origin& origin,
                                 NodeId memory_port);

/// Where drained words go: the destination fields of a DRAIN or of an emitting GEMM.
class DrainTarget {
 public:
  DrainTarget() = default;
  DrainTarget(const ClusterInstruction& instruction, const Origin& origin, NodeId memory_port);

  [[nodiscard]] const Origin& origin() const { return origin_; }
  /// True if words that are on their way here go astray once `next` takes the drain path.
  [[nodiscard]] bool is_upset_by(const ClusterInstruction& next) const;
  [[nodiscard]] bool is_node() const { return instruction_.dnode; }
  /// Where word `index` of the drain lands, if that is in memory.
  [[nodiscard]] std::optional<Address> address(int index) const {
    if (is_node()) return std::nullopt;
    return instruction_.addr + static_cast<std::uint64_t>(index) * kWordBytes;
  }

  /// The flit that opens a burst of `count` words, from word `first` of the drain on.
  [[nodiscard]] Flit descriptor(int first, int count) const;
  [[nodiscard]] Flit data(const Word& word, bool last) const;

  void persist(Archive& archive);

 private:
  ClusterInstruction instruction_;
  Header header_;
  Origin origin_;
};

}  // namespace ktsim
