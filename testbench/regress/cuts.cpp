// Lists a capture's instructions and kernels, and takes slots out of its rounds.
#include "testbench/regress/cuts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "isa/vector/command.h"
#include "isa/vector/state.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

/// An operation's index, and a slot's within it.
using SlotPlace = std::pair<std::size_t, int>;
using Unit = std::pair<int, NodeId>;

struct Sent {
  SlotPlace place;
  Unit unit;
  std::optional<VectorCommand> command;  ///< If it goes to a vector core.

  [[nodiscard]] bool is(CommandOp op) const { return command && command->op == op; }
  [[nodiscard]] VectorCommand get() const { return command.value_or(VectorCommand{}); }
  [[nodiscard]] VectorInstruction word() const { return VectorInstruction::unpack(get().word); }
};

std::vector<Sent> all_sent(const Capture& capture) {
  std::vector<Sent> all;
  for (std::size_t op = 0; op < capture.ops.size(); ++op) {
    const auto* round = std::get_if<Artifact>(&capture.ops[op]);
    for (std::size_t step = 0; round != nullptr && step < round->steps.size(); ++step) {
      const auto* kick = std::get_if<Kick>(&round->steps[step]);
      for (int done = 0; kick != nullptr && done < kick->count; ++done) {
        const int slot = kick->base + done;
        Sent& sent = all.emplace_back(Sent{{op, slot}, {round->mesh, kick->node}, {}});
        if (capture.machine.map_of(round->mesh).kind(kick->node) == NodeKind::kVectorCore)
          sent.command =
              decode<VectorCommand>(round->slots[static_cast<std::size_t>(slot)].payload);
      }
    }
  }
  return all;
}

void replace(Capture& capture, const Sent& sent, const VectorCommand& command) {
  std::get<Artifact>(capture.ops[sent.place.first])
      .slots[static_cast<std::size_t>(sent.place.second)]
      .payload = encode(command);
}

/// `lost` says how many of a kick's instructions go, and changes the kick.
template <class Lost>
void thin_out(Artifact& round, Lost lost) {
  std::map<NodeId, int> unawaited;
  for (Step& step : round.steps) {
    if (auto* kick = std::get_if<Kick>(&step)) unawaited[kick->node] += lost(*kick);
    if (auto* await = std::get_if<Await>(&step)) {
      const int less = std::min(await->count, unawaited[await->node]);
      await->count -= less;
      unawaited[await->node] -= less;
    }
  }
  std::erase_if(round.steps, [](const Step& step) {
    const auto* kick = std::get_if<Kick>(&step);
    const auto* await = std::get_if<Await>(&step);
    return (kick != nullptr && kick->count == 0) || (await != nullptr && await->count == 0);
  });
}

Capture without_slots(Capture capture, const std::set<SlotPlace>& gone) {
  for (std::size_t op = 0; op < capture.ops.size(); ++op) {
    auto* round = std::get_if<Artifact>(&capture.ops[op]);
    const auto first = gone.lower_bound({op, 0});
    const auto gone_before = [&](int slot) {
      return static_cast<int>(std::distance(first, gone.lower_bound({op, slot})));
    };
    if (round == nullptr || first == gone.end() || first->first != op) continue;
    thin_out(*round, [&](Kick& kick) {
      const int lost = gone_before(kick.base + kick.count) - gone_before(kick.base);
      kick = {kick.node, kick.base - gone_before(kick.base), kick.count - lost};
      return lost;
    });
    for (auto slot = std::ssize(round->slots); slot-- > 0;) {
      if (gone.contains({op, static_cast<int>(slot)}))
        round->slots.erase(round->slots.begin() + slot);
    }
  }
  return capture;
}

// Operations.

std::size_t count_ops(const Capture& capture) { return capture.ops.size(); }

Capture without_ops(Capture capture, std::size_t first, std::size_t end) {
  capture.ops.erase(capture.ops.begin() + static_cast<std::ptrdiff_t>(first),
                    capture.ops.begin() + static_cast<std::ptrdiff_t>(end));
  return capture;
}

// Units.

std::vector<Unit> units_of(const Capture& capture) {
  std::set<Unit> units;
  for (const Sent& sent : all_sent(capture)) units.insert(sent.unit);
  return {units.begin(), units.end()};
}

Capture without_units(Capture capture, std::size_t first, std::size_t end) {
  const std::vector<Unit> units = units_of(capture);
  std::set<SlotPlace> gone;
  for (const Sent& sent : all_sent(capture)) gone.insert(sent.place);
  for (Op& op : capture.ops) {
    auto* round = std::get_if<Artifact>(&op);
    if (round == nullptr) continue;
    thin_out(*round, [&](Kick& kick) {
      const Unit unit{round->mesh, kick.node};
      return unit >= units[first] && unit <= units[end - 1] ? std::exchange(kick.count, 0) : 0;
    });
  }
  // Another unit may be kicked with the same slots.
  for (const Sent& sent : all_sent(capture)) gone.erase(sent.place);
  return without_slots(std::move(capture), gone);
}

// Instructions. An upload, which is the IMEMs of neighbouring words, counts as one.

std::vector<std::vector<Sent>> instructions_of(const Capture& capture) {
  std::vector<std::vector<Sent>> all;
  std::map<Unit, std::size_t> uploading;
  for (const Sent& sent : all_sent(capture)) {
    const auto open = uploading.find(sent.unit);
    if (sent.is(CommandOp::kImem) && open != uploading.end() &&
        all[open->second].back().get().addr + 1 == sent.get().addr) {
      all[open->second].push_back(sent);
      continue;
    }
    if (sent.is(CommandOp::kImem)) uploading[sent.unit] = all.size();
    if (sent.is(CommandOp::kRun)) uploading.erase(sent.unit);
    all.push_back({sent});
  }
  return all;
}

Capture without_instructions(Capture capture, std::size_t first, std::size_t end) {
  const auto all = instructions_of(capture);
  std::set<SlotPlace> gone;
  for (; first < end; ++first) {
    for (const Sent& sent : all[first]) gone.insert(sent.place);
  }
  return without_slots(std::move(capture), gone);
}

// Kernel words. A VSETI and its operand count as one.

/// Calls `visit(upload, index, words)`.
template <class Visit>
void for_each_word(const std::vector<std::vector<Sent>>& instructions, Visit visit) {
  for (const std::vector<Sent>& upload : instructions) {
    for (std::size_t at = 0; at < upload.size() && upload[0].is(CommandOp::kImem);) {
      const bool has_operand = upload[at].word().op == VectorOp::kSetI && at + 1 < upload.size();
      visit(upload, at, has_operand ? 2U : 1U);
      at += has_operand ? 2 : 1;
    }
  }
}

std::size_t count_words(const Capture& capture) {
  std::size_t count = 0;
  for_each_word(instructions_of(capture), [&](auto&&...) { ++count; });
  return count;
}

/// The words behind a gap move up, and loops and RUNs follow them.
Capture without_words(Capture capture, std::size_t first, std::size_t end) {
  const auto all = instructions_of(capture);
  std::set<SlotPlace> gone;
  std::size_t number = 0;
  for_each_word(all, [&](const std::vector<Sent>& upload, std::size_t at, std::size_t words) {
    for (; number >= first && number < end && words > 0; --words) gone.insert(upload[at++].place);
    ++number;
  });
  const auto moved = [&](const std::vector<Sent>& upload, int address) {
    return address - static_cast<int>(std::ranges::count_if(upload, [&](const Sent& sent) {
             return sent.get().addr < address && gone.contains(sent.place);
           }));
  };
  for_each_word(all, [&](const std::vector<Sent>& upload, std::size_t at, std::size_t words) {
    for (std::size_t part = 0; part < words; ++part) {
      VectorCommand command = upload[at + part].get();
      if (VectorInstruction word = upload[at].word(); word.op == VectorOp::kLoop) {
        word.vb = moved(upload, command.addr + 1 + word.vb) - moved(upload, command.addr + 1);
        command.word = word.packed();
      }
      command.addr = moved(upload, command.addr);
      if (command.addr != upload[at + part].get().addr ||
          command.word != upload[at + part].get().word)
        replace(capture, upload[at + part], command);
    }
  });
  std::map<std::pair<Unit, int>, const std::vector<Sent>*> uploads;
  for (const std::vector<Sent>& instruction : all) {
    VectorCommand run = instruction[0].get();
    for (const Sent& sent : instruction) {
      if (sent.is(CommandOp::kImem)) uploads[{sent.unit, sent.get().addr}] = &instruction;
    }
    const auto upload = uploads.find({instruction[0].unit, run.addr});
    if (!instruction[0].is(CommandOp::kRun) || upload == uploads.end()) continue;
    run.addr = moved(*upload->second, run.addr);
    replace(capture, instruction[0], run);
  }
  return without_slots(std::move(capture), gone);
}

// Walks. Each is cut to half its steps.

std::vector<Sent> long_walks(const Capture& capture) {
  std::vector<Sent> all = all_sent(capture);
  std::erase_if(all, [](const Sent& sent) {
    return !sent.is(CommandOp::kDesc) || sent.get().fld == 0 ||
           decode<Dimension>({{sent.get().value}}).bound <= 1;
  });
  return all;
}

Capture with_walks_halved(Capture capture, std::size_t first, std::size_t end) {
  for (const std::vector<Sent> walks = long_walks(capture); first < end; ++first) {
    VectorCommand command = walks[first].get();
    const auto [stride, bound] = decode<Dimension>({{command.value}});
    command.value = encode(Dimension{stride, bound / 2}).limbs[0];
    replace(capture, walks[first], command);
  }
  return capture;
}

// Operands. One that becomes the constant 1 lets the words that made it go.

/// Calls `visit(sent, source, index)` with the members of each operand that names a register.
template <class Visit>
void for_each_operand(const Capture& capture, Visit visit) {
  using I = VectorInstruction;
  for_each_word(
      instructions_of(capture), [&](const std::vector<Sent>& upload, std::size_t at, auto) {
        const I word = upload[at].word();
        for (const auto& [source, index] :
             {std::pair(&I::sa, &I::va), std::pair(&I::sb, &I::vb), std::pair(&I::sc, &I::vc)}) {
          if (word.is_alu() && (word.*source == Source::kVector || word.*source == Source::kScalar))
            visit(upload[at], source, index);
        }
      });
}

std::size_t count_operands(const Capture& capture) {
  std::size_t count = 0;
  for_each_operand(capture, [&](auto&&...) { ++count; });
  return count;
}

Capture without_operands(Capture capture, std::size_t first, std::size_t end) {
  std::size_t number = 0;
  std::map<SlotPlace, VectorInstruction> words;
  for_each_operand(capture, [&](const Sent& sent, auto source, auto index) {
    if (++number <= first || number > end) return;
    VectorInstruction& word = words.try_emplace(sent.place, sent.word()).first->second;
    word.*source = Source::kConstant;
    word.*index = 1;
    replace(capture, sent,
            {.op = CommandOp::kImem, .addr = sent.get().addr, .word = word.packed()});
  });
  return capture;
}

}  // namespace

std::span<const Cut> all_cuts() {
  static constexpr std::array kCuts{
      Cut{count_ops, without_ops},
      Cut{[](const Capture& capture) { return units_of(capture).size(); }, without_units},
      Cut{[](const Capture& capture) { return instructions_of(capture).size(); },
          without_instructions},
      Cut{count_words, without_words},
      Cut{[](const Capture& capture) { return long_walks(capture).size(); }, with_walks_halved},
      Cut{count_operands, without_operands}};
  return kCuts;
}

bool drop_awaited_acks(Artifact& round, std::size_t await) {
  std::map<NodeId, int> kicked;
  for (auto step = round.steps.begin(); step != round.steps.end(); ++step) {
    if (const auto* kick = std::get_if<Kick>(&*step)) kicked[kick->node] += kick->count;
    auto* waits = std::get_if<Await>(&*step);
    if (waits == nullptr) continue;
    const int own = std::exchange(kicked[waits->node], 0);
    if (await-- != 0) continue;
    if (waits->count <= own) return false;
    waits->count = own;
    if (own == 0) round.steps.erase(step);
    return true;
  }
  return false;
}

ProgramSize ProgramSize::of(const Capture& capture) {
  const std::vector<Sent> sent = all_sent(capture);
  const auto words =
      std::ranges::count_if(sent, [](const Sent& each) { return each.is(CommandOp::kImem); });
  return {std::ranges::count_if(capture.ops,
                                [](const Op& op) { return std::holds_alternative<Artifact>(op); }),
          std::ssize(units_of(capture)), std::ssize(sent) - words, words};
}

std::string ProgramSize::text() const {
  return fmt::format("{}, {}, {} and {}", many(rounds, "round"), many(units, "unit"),
                     many(instructions, "instruction"), many(kernel_words, "kernel word"));
}

}  // namespace ktsim
