// A cluster in program order.
#pragma once

#include <deque>
#include <vector>

#include "isa/base/zeroed_array.h"
#include "isa/cluster/cluster_access.h"
#include "isa/cluster/receiver.h"
#include "isa/cluster/transfers.h"
#include "isa/unit/fast_unit.h"

namespace ktsim {

class FastCluster final : public FastUnitOf<ClusterInstruction> {
 public:
  FastCluster(const Context& context, NodeId node, Fabric& fabric);

  [[nodiscard]] std::optional<Blockage> blockage() const override;
  [[nodiscard]] UnitView view() override;
  [[nodiscard]] bool owes_words() const override { return words_owed_; }

 private:
  std::variant<Result, Blockage> execute(const ClusterInstruction& instruction,
                                         bool resumed) override;
  void take(const Flit& flit) override;
  void persist(Archive& archive) override;

  std::optional<Blockage> fill(const ClusterInstruction& fill, bool resumed);
  /// Quantises straight into L1, which gives the same entries as packing and sending them.
  void fill_directly(const ClusterInstruction& fill);
  /// From `offset` bytes into a FILL's operands on. Without `memory` they are in `operands_`.
  void quantise(const Memory* memory, Address first, std::size_t offset, std::span<Entry> entries);
  std::optional<Blockage> gemm(const ClusterInstruction& gemm);
  std::optional<Blockage> drain(const ClusterInstruction& drain);
  void send_sub_tiles(const ClusterInstruction& instruction, const DrainAccess& access);
  void store(L1Place place, const Flit& last_word);
  Entry& entry(L1Place place);

  ZeroedArray<Entry> l1_;
  Tile tile_;
  ClusterReceiver receiver_;
  std::deque<Flit> responses_;  ///< They wait for a FILL.
  std::vector<std::byte> operands_;
  std::uint8_t entries_received_ = 0;
  std::uint16_t executed_ = 0;
  int words_drained_ = 0;
  bool words_owed_ = false;  ///< An emitting sweep was counted, but sent nothing.
};

}  // namespace ktsim
