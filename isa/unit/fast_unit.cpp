// A fast unit's queue and completions.
#include "isa/unit/fast_unit.h"

#include <utility>

#include "isa/unit/fast_l2.h"

namespace ktsim {

void Fabric::read_words(const Origin& origin, Address from, std::span<Word> out) {
  for (Word& word : out) read(origin, std::exchange(from, from + kWordBytes), word.bytes());
}

FastUnit::FastUnit(const Context& context, NodeId node, Fabric& fabric)
    : context_(context),
      node_(node),
      kind_(context.machine().map.kind(node)),
      memory_port_(context.machine().map.memory_port_of(node)),
      l2_(context.machine().unit_l2 ? std::make_unique<FastL2>(context, node, fabric) : nullptr),
      fabric_(l2_ ? *l2_ : fabric) {}

FastUnit::~FastUnit() = default;

L2Window FastUnit::l2_window() const { return l2_ ? l2_->window() : L2Window{}; }

bool FastUnit::receive(const Flit& flit) {
  if (flit.header.type == FlitType::kInstruction) {
    instructions_.push_back(flit);
    return true;
  }
  if (flit.header.type == FlitType::kControl) {
    if (l2_ && l2_->receive(flit)) return false;
    if (!wants_control_reply(flit, context_.machine().map)) return false;
    const int queued = static_cast<int>(instructions_.size()) - (blockage_ ? 1 : 0);
    UnitStatus status{kind_, context_.machine().instruction_queue_depth, queued,
                      !instructions_.empty(), retired_};
    amend(status);
    fabric_.send(control_reply_flit(node_, flit, status));
    return false;
  }
  take(flit);
  return blockage_.has_value();
}

void FastUnit::run() {
  while (!instructions_.empty()) {
    const Flit flit = instructions_.front();
    const bool resumed = blockage_.has_value();
    blockage_.reset();
    origin_ = {.instruction = flit.origin.instruction, .node = node_};
    const auto outcome = decode_and_execute(flit.payload, resumed);
    if (const auto* blockage = std::get_if<Blockage>(&outcome)) {
      blockage_ = *blockage;
      return;
    }
    instructions_.pop_front();
    ++retired_;
    context_.emit(
        InstructionEnded{due(Moment::kInstructionEnded), node_, std::get<Result>(outcome)});
    fabric_.send(completion_flit(node_, flit.header, std::get<Result>(outcome)));
  }
}

}  // namespace ktsim
