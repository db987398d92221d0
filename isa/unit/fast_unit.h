// A unit in the fast mode: it runs its instructions in order until one has to wait.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <variant>

#include "isa/events/blockage.h"
#include "isa/machine/context.h"
#include "isa/machine/unit_view.h"
#include "isa/mesh/l2_window.h"
#include "isa/mesh/memory.h"
#include "isa/mesh/unit_protocol.h"

namespace ktsim {

/// The rest of the machine, in which everything arrives at once.
class Fabric {
 public:
  virtual ~Fabric() = default;

  virtual void send(const Flit& flit) = 0;
  /// A read that skips the flits.
  virtual void read(const Origin& origin, Address from, std::span<std::byte> out) = 0;
  /// The same for a reader that takes the bytes from the memory itself. Null, and no read, if it
  /// cannot.
  virtual const Memory* read_in_place(const Origin& /*origin*/, Address /*from*/,
                                      std::size_t /*bytes*/) {
    return nullptr;
  }
  /// What as many reads would do that each move one of the words. They lie within a page.
  virtual void read_words(const Origin& origin, Address from, std::span<Word> out);
  /// The same for `bursts` writes. It returns false, and does nothing, if it needs their flits.
  virtual bool write_words(const Origin& /*origin*/, Address /*to*/,
                           std::span<const Word> /*words*/, std::size_t /*bursts*/) {
    return false;
  }
};

class FastL2;

class FastUnit {
 public:
  virtual ~FastUnit();

  /// Returns true if the flit may let the unit go on.
  bool receive(const Flit& flit);
  void run();
  [[nodiscard]] virtual std::optional<Blockage> blockage() const { return blockage_; }
  [[nodiscard]] L2Window l2_window() const;

  [[nodiscard]] virtual UnitView view() { return {}; }
  /// True if a later instruction would wait for words that an earlier one never sent.
  [[nodiscard]] virtual bool owes_words() const { return false; }
  /// All of an idle unit.
  void persist_with_port(Archive& archive);

 protected:
  FastUnit(const Context& context, NodeId node, Fabric& fabric);

  /// Its state between instructions, but for the RAMs in its view. Its timed model must keep the
  /// same bytes. Without it the unit cannot be saved, and cannot change its mode.
  virtual void persist(Archive& archive);
  /// Any flit but an instruction or a control request.
  virtual void take(const Flit& /*flit*/) {}
  /// May change what the port answers to a control request.
  virtual void amend(UnitStatus& /*status*/) const {}
  [[nodiscard]] const Flit& running() const { return instructions_.front(); }
  /// The cycle of its next event of a kind: `kNever`, unless the round reuses another's timing.
  [[nodiscard]] Cycle due(Moment moment) const { return context_.timetable().next(node_, moment); }

  const Context& context_;
  const NodeId node_;
  const NodeKind kind_;
  const NodeId memory_port_;
  const std::unique_ptr<FastL2> l2_;  ///< If there is one, it is `fabric_`.
  Fabric& fabric_;
  Origin origin_;  ///< Of the instruction that is running.

 private:
  virtual std::variant<Result, Blockage> decode_and_execute(const Word& payload, bool resumed) = 0;

  std::deque<Flit> instructions_;
  std::optional<Blockage> blockage_;
  std::uint32_t retired_ = 0;
};

/// A kind of unit derives from this, with the record that its instructions decode to.
template <class Record>
class FastUnitOf : public FastUnit {
 public:
  FastUnitOf(const Context& context, NodeId node, Fabric& fabric)
      : FastUnit(context, node, fabric) {}

 private:
  /// Runs an instruction. If it has to wait, it is called again later with `resumed` set.
  virtual std::variant<Result, Blockage> execute(const Record& instruction, bool resumed) = 0;

  std::variant<Result, Blockage> decode_and_execute(const Word& payload, bool resumed) final {
    const auto instruction = decode<Record>(payload);
    if (!resumed) {
      context_.emit(InstructionBegan{due(Moment::kInstructionBegan), node_, kind_, payload, origin_,
                                     DecodedInstruction::of(instruction)});
    }
    return execute(instruction, resumed);
  }
};

}  // namespace ktsim
