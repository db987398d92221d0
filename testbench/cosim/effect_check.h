// Holds a design against a `UnitModel`, by what each instruction writes and how it completes.
#pragma once

#include <deque>
#include <map>

#include "isa/unit/unit_model.h"
#include "testbench/cosim/difference.h"

namespace ktsim {

/// The design may read what it likes, write in any order and in any bursts, and write a word back
/// as it was. It may work on several instructions at once, and a completion may overtake the last
/// writes.
class EffectCheck {
 public:
  EffectCheck(const Context& context, NodeId node)
      : context_(context), node_(node), model_(model_at(context, node)) {}

  /// False for the flits of which the model knows nothing.
  static bool compares(const Flit& flit);

  void received(const Flit& flit, Cycle cycle);
  [[nodiscard]] Origin origin_of(const Flit& flit) const;
  std::optional<Difference> sent(const SeenFlit& seen, Cycle cycle);
  /// A word or a completion that the design has yet to send.
  [[nodiscard]] std::optional<Flit> owed() const;

 private:
  struct Wanted {
    Word value;
    Origin origin;
  };

  struct Running {
    Flit flit;
    Result result;
  };

  void announce(Cycle cycle) const;
  /// The oldest instruction that has not completed, or else the last.
  [[nodiscard]] Origin oldest() const {
    return running_.empty() ? last_ : running_.front().flit.origin;
  }
  [[nodiscard]] Flit next_completion() const;
  std::optional<Difference> wrote(const SeenFlit& seen);
  std::optional<Difference> completed(const SeenFlit& seen, Cycle cycle);
  [[nodiscard]] std::optional<Difference> replied(const SeenFlit& seen) const;

  const Context& context_;
  NodeId node_;
  std::unique_ptr<UnitModel> model_;
  std::deque<Running> running_;
  Origin last_;
  std::map<Address, std::deque<Wanted>> owed_;
  /// Words that the design has written otherwise than the model, and may yet write again.
  std::map<Address, Difference> wrong_;
  /// What memory should hold, wherever a write may be on its way.
  UnitMemory::Words unlanded_;
  Address cursor_;
  int unacknowledged_ = 0;
};

}  // namespace ktsim
