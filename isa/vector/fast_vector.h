// A vector core in program order.
#pragma once

#include "isa/unit/fast_unit.h"
#include "isa/vector/datapath.h"
#include "isa/vector/transfers.h"

namespace ktsim {

class FastVector final : public FastUnitOf<VectorCommand> {
 public:
  FastVector(const Context& context, NodeId node, Fabric& fabric)
      : FastUnitOf(context, node, fabric), datapath_(context, node), receiver_(node) {}

  [[nodiscard]] UnitView view() override {
    return {&datapath_.state(), {std::as_writable_bytes(std::span(l1_.begin(), l1_.end()))}};
  }

 private:
  std::variant<Result, Blockage> execute(const VectorCommand& command, bool resumed) override;
  void take(const Flit& flit) override;
  void persist(Archive& archive) override;

  std::variant<Result, Blockage> run_kernel();
  void perform(const KernelStep& step);
  /// Calls `visit` with each word of a VLD or a VST, and tells of each run of them in L1.
  template <class Visit>
  void walk_l1(const KernelStep& step, BankUse use, Visit visit);
  /// Tells of an access of words that follow one another.
  void accessed(int first, int words, BankUse use);
  void fill(const KernelStep& step);
  void drain(const KernelStep& step);

  VectorDatapath datapath_;
  VectorReceiver receiver_;
  Indexed<Word, kVectorL1Words> l1_{};
  bool burst_fault_ = false;
  std::optional<Blockage> stuck_;
};

}  // namespace ktsim
