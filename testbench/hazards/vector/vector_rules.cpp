// Checks each kernel word as it begins.
#include "testbench/hazards/vector/vector_rules.h"

#include <fmt/format.h>

#include <bit>

#include "testbench/hazards/memory/address_rules.h"

namespace ktsim {

using enum Hazard;

void VectorRules::began(const VectorCommand& command, const Origin& origin, Cycle cycle) {
  Core& core = cores_[origin.node];
  switch (command.op) {
    case CommandOp::kImem: core.loaded.set(static_cast<std::size_t>(command.addr)); break;
    case CommandOp::kDesc: break;
    case CommandOp::kRun: core.last_elastic = origin; break;
  }
  if (command.op == CommandOp::kImem && core.last_command == CommandOp::kImem) {
    findings_.report({kDispatchBound, origin, {}, cycle});
  }
  core.last_command = command.op;
}

void VectorRules::on(const KernelStepBegan& event) {
  Core& core = cores_[event.node];
  const KernelStep& step = event.step;
  const OpClass op = step.instruction.op_class();
  check_flow(event, core);
  Labels spoilt = 0;
  if (step.fault == VectorFault::kNone) {
    spoilt = check_errata(event, core);
    if (op == OpClass::kLoad || op == OpClass::kStore) check_walk(event);
    if (op == OpClass::kFill || op == OpClass::kDrain) check_transfer(event);
  }
  taint_.step(event, spoilt);

  if (!program_.timed()) {
    check_route(event, core);
    core.state = &event.state;
    rehearsal_of(core).play(step);
    if (step.result.file == Flow::File::kPredicate) {
      // No more steps than these fit in the lanes at once.
      constexpr std::uint32_t kStepsInFlight = 4;
      const int pr = step.result.target;
      const Origin last = std::exchange(core.last_compare[pr], step.origin);
      const bool overlaps = last.instruction == step.origin.instruction &&
                            step.origin.step - last.step <= kStepsInFlight;
      const Predicate& now = event.state.predicates[pr];
      core.stale[pr] = {now, overlaps ? core.stale[pr][0] : now};
    }
  }
  if (step.instruction.is_alu()) core.last_masked = step.origin;
  if (step.instruction.is_alu() || op == OpClass::kReduce) core.last_select = step.origin;
  if (op == OpClass::kBarrier || op == OpClass::kFill || op == OpClass::kDrain)
    core.last_elastic = step.origin;
}

void VectorRules::check_flow(const KernelStepBegan& event, Core& core) {
  const KernelStep& step = event.step;
  const VectorState& state = event.state;
  const int words = (state.pc - step.origin.pc + kKernelWords) % kKernelWords;
  if (!core.loaded.test(step.origin.pc)) {
    // One finding for the kernel, not one for each word that it runs into.
    const Origin run{.instruction = step.origin.instruction, .node = event.node};
    findings_.report(
        {kKernelNeverHalts, run, {}, event.cycle}, [pc = step.origin.pc](const Extent& /*extent*/) {
          return fmt::format("The kernel runs into word {}, which no IMEM has set.", pc);
        });
  }
  if (step.instruction.is_alu() && state.mode == Mode::kTree) {
    findings_.report({kAluInTreeMode, step.origin, {}, event.cycle});
  }
  if (step.fault != VectorFault::kNone || !state.loop.open) return;
  if (step.instruction.op == VectorOp::kLoop) core.last_loop = step.origin;
  const int to_end = (state.loop.end - step.origin.pc + kKernelWords) % kKernelWords;
  const bool empty = step.instruction.op == VectorOp::kLoop && step.instruction.vb == 0;
  if ((empty && state.loop.passes_left > 1) || (to_end > 0 && to_end < words)) {
    findings_.report({kLoopEndSkipped, core.last_loop, step.origin, event.cycle});
  }
}

Labels VectorRules::check_errata(const KernelStepBegan& event, const Core& core) {
  const auto spoil = [&](Hazard hazard, const Origin& other = {}) {
    return findings_.label(findings_.report({hazard, event.step.origin, other, event.cycle}));
  };
  switch (event.step.erratum) {
    case StepErratum::kStoreDropsLowHalf: return spoil(kFp32StoreDropsLowHalf);
    case StepErratum::kConvertLags: return spoil(kFp16ConvertLags);
    case StepErratum::kShuffleNotPredicated: return spoil(kShuffleNotPredicated);
    case StepErratum::kStaleSelect: return spoil(kAnyAllStaleSelect, core.last_select);
    case StepErratum::kStaleMask: return spoil(kExpsumStaleMask, core.last_masked);
    case StepErratum::kNone: break;
  }
  return 0;
}

void VectorRules::check_walk(const KernelStepBegan& event) {
  const VectorInstruction& word = event.step.instruction;
  const Descriptor& descriptor = event.state.descriptors[word.ad];
  const int words = event.step.words;
  if (const std::uint64_t length = descriptor.length();
      length < static_cast<std::uint64_t>(words)) {
    findings_.report(
        {kWalkExhausted, event.step.origin, {}, event.cycle},
        [words, length](const Extent& /*extent*/) {
          return fmt::format(
              "It moves {} words, and its descriptor walks {}. The rest use the last address.",
              words, length);
        });
  }
  const auto [below, above] = descriptor.reach();
  const std::int64_t first = static_cast<std::int64_t>(descriptor.base.value) + word.off;
  if (first + below >= 0 && first + above < kVectorL1Words) return;
  WordMoves(event.step, event.state).for_each([&](const WordMove& move) {
    const std::uint64_t address = move.address.value;
    if (address < kVectorL1Words) return;
    report_wrap(event, static_cast<std::int64_t>(
                           address < kAddressSpace / 2 ? address : address - kAddressSpace));
  });
}

void VectorRules::check_transfer(const KernelStepBegan& event) {
  const VectorInstruction& word = event.step.instruction;
  const int words = event.step.words;
  if (word.l1 + words > kVectorL1Words) {
    report_wrap(event, kVectorL1Words);
    report_wrap(event, word.l1 + words - 1);
  }
  if (word.op == VectorOp::kDrain && word.node) {
    check_own_words(event);
    return;
  }
  if (words > 1) findings_.report({kWordAtATimeMemory, event.step.origin, {}, event.cycle});
  WordMoves(event.step, event.state).for_each_run([&](const WordMove& first, int count) {
    // Memory ends, and the staging store starts, only where a page does.
    if (is_plain_address(program_, event.node, first.address)) return;
    for (std::uint64_t index = 0; std::cmp_less(index, count); ++index)
      check_address(program_, findings_, event.step.origin, event.cycle,
                    first.address + index * kWordBytes, kWordBytes);
  });
}

void VectorRules::check_route(const KernelStepBegan& event, Core& core) {
  const VectorInstruction& word = event.step.instruction;
  const bool transfers = word.op == VectorOp::kFill || word.op == VectorOp::kDrain;
  if (!transfers && word.op != VectorOp::kBar && word.op != VectorOp::kHalt) return;
  std::optional<Draining>& last = core.draining;
  // Data that has come back from memory shows that the link has moved on.
  const bool gone =
      last && ((last->fill_follows && word.op != VectorOp::kDrain) ||
               !program_.in_this_round(last->origin) ||
               (word.op == VectorOp::kHalt && !program_.context().errata().completion_before_data));
  if (gone) last.reset();
  if (!transfers) return;

  const Origin& origin = event.step.origin;
  const int words = event.step.words;
  const bool to_node = word.op == VectorOp::kDrain && word.node;
  if (last && (to_node || last->word.node)) {
    // A burst is open by its last word, which then only needs the same length and receiver.
    const bool same_route = to_node && last->word.node && last->word.dst == word.dst &&
                            last->words == words && words > 1;
    const bool acknowledged =
        last->word.node && program_.delivered_before(last->origin, last->word.dst, origin);
    if (!same_route && !acknowledged) {
      findings_.report({kEmitTargetOverwritten, origin, last->origin, kNever, {}, false});
    }
  }
  if (word.op == VectorOp::kDrain) {
    last = {origin, word, words};
  } else if (last) {
    last->fill_follows = true;
  }
}

void VectorRules::check_own_words(const KernelStepBegan& event) {
  const Outbound burst = *outbound_of(program_.machine(), event.step, event.state);
  if (burst.receiver != event.node || !burst.is_stored(program_.machine())) return;
  const int ahead = l1_word(burst.whole.offset + kVectorL1Words - event.step.instruction.l1);
  if (ahead == 0 || ahead >= burst.words()) return;
  const Extent extent{burst.whole.offset, burst.whole.offset + burst.words() - ahead - 1};
  findings_.report(
      {kPeerWriteOverLiveL1, event.step.origin, {}, event.cycle, extent}, [](const Extent& words) {
        return fmt::format("It sends to its own L1, onto words {} that it has yet to send.",
                           words.range());
      });
}

void VectorRules::report_wrap(const KernelStepBegan& event, std::int64_t word) {
  findings_.report(
      {kVectorL1Wrap, event.step.origin, {}, event.cycle, {word, word}}, [](const Extent& extent) {
        return fmt::format("Words {} lie outside the L1, and wrap into it.", extent.range());
      });
}

void VectorRules::on(const Exp2Wrapped& event) {
  const Sighting sighting{kExp2Wraps,
                          event.origin,
                          {},
                          kNever,
                          {event.chunk, event.chunk, std::popcount(event.elements)}};
  const std::size_t finding = findings_.report(
      sighting, [x = std::bit_cast<float>(event.example.bits)](const Extent& extent) {
        return fmt::format("Operands in chunk {} are out of its range: exp2({:g}) gives 2^{:g}.",
                           extent.range(), x, x < 0 ? x + 256 : x - 256);
      });
  taint_.spoil(event.origin, event.chunk, {findings_.label(finding), event.elements});
}

LaneRehearsal& VectorRules::rehearsal_of(Core& core) {
  if (!core.rehearsal) {
    core.rehearsal.emplace(program_.context().errata(),
                           [this](const Collision& collision) { on(collision); });
  }
  return *core.rehearsal;
}

void VectorRules::spoil_by_stale_predicate(const Collision& event, std::size_t finding) {
  const Core& core = cores_[event.node];
  for (int chunk = 0; chunk < core.state->chunks(); ++chunk) {
    const LaneMask fresh = core.state->predicates[event.index][chunk];
    const auto& [last, before] = core.stale[event.index];
    const auto lanes = static_cast<LaneMask>(((last[chunk] ^ fresh) | (before[chunk] ^ fresh)) &
                                             core.state->live_lanes(chunk));
    if (lanes != 0) taint_.spoil(event.later, chunk, {findings_.label(finding), lanes});
  }
}

void VectorRules::on(const Collision& event) {
  using enum Collision::Kind;
  const auto describe = [kind = event.kind, index = event.index,
                         late = -event.slack](const Extent& /*extent*/) {
    const std::string when = late > 0 ? fmt::format("{} cycles too soon", late) : "in time";
    switch (kind) {
      case kPredicate:
        return fmt::format("The first reads the second's predicate P{} {}.", index, when);
      case kChainStage:
        return fmt::format("The first takes over stage {} from the second's beats {}.", index,
                           when);
      case kScoreboard:
        return fmt::format("The first reads the second's result V{} {}.", index, when);
      case kRegisterWait:
        return fmt::format("The first waits {} cycles for the second's result V{}.", late, index);
      default:
        return fmt::format("The first waits {} cycles for the second to leave the lanes.", late);
    }
  };
  const Hazard hazard = event.kind == kPredicate      ? kPredicateNotReady
                        : event.kind == kChainStage   ? kChainOperandsReplaced
                        : event.kind == kScoreboard   ? kD4ScoreboardWraps
                        : event.kind == kRegisterWait ? kRegisterDependenceStall
                                                      : kLaneDrainStall;
  const bool stalls = event.kind == kRegisterWait || event.kind == kLaneDrain;
  // A step that waits on the mesh may put enough time between the two.
  const bool rigid = cores_[event.node].last_elastic < event.earlier;
  const Sighting sighting{hazard,
                          event.later,
                          event.earlier,
                          program_.timed() ? event.cycle : kNever,
                          {},
                          program_.timed() || rigid || stalls};
  if (program_.timed() && !stalls && event.earlier.instruction == event.later.instruction) {
    findings_.margin(sighting, event.slack, rigid && event.slack >= 0, describe);
  }
  if (event.slack >= 0) return;
  const std::size_t finding = findings_.report(sighting, describe);
  if (stalls || !sighting.certain) return;
  if (event.kind == kPredicate && !program_.timed())
    return spoil_by_stale_predicate(event, finding);
  taint_.spoil(event.kind == kChainStage ? event.earlier : event.later, std::nullopt,
               Taint::whole(findings_.label(finding)));
}

}  // namespace ktsim
