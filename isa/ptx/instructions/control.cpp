// Branches, calls and barriers.
#include <fmt/format.h>

#include "isa/ptx/block.h"
#include "isa/ptx/frames.h"
#include "isa/ptx/instruction_table.h"
#include "isa/ptx/lexer.h"

namespace ktsim::ptx {
namespace {

using syntax::Term;

/// Calls `go(lanes, value)` for each value that the active lanes have in `row`.
template <class Go>
void for_each_value(Warp& warp, Row row, std::uint64_t mask, const Go& go) {
  const Lanes& values = warp[row];
  for (LaneSet left = warp.active(); left != 0;) {
    const std::uint64_t value = values[std::countr_zero(left)] & mask;
    LaneSet same = 0;
    for_each_lane(left, [&](int lane) {
      same |= static_cast<LaneSet>((values[lane] & mask) == value) << lane;
    });
    left &= ~same;
    go(same, value);
  }
}

const std::vector<std::size_t>& branches_to(Decoder& decoder, std::size_t operand) {
  decoder.take("uni");
  Statement& statement = decoder.statement();
  statement.falls_through = false;
  statement.branches = decoder.frames().labels(decoder.scope(), decoder.term(operand).name);
  if (statement.branches.empty()) decoder.fail("the label is not defined");
  return statement.branches;
}

Action bra(Decoder& decoder) {
  return [target = branches_to(decoder, 0).front()](Warp& warp) {
    warp.branch(warp.active(), target);
  };
}

Action brx(Decoder& decoder) {
  decoder.require_one_of({"idx"});
  return [index = decoder.source(0, kB32), targets = branches_to(decoder, 1)](Warp& warp) {
    for_each_value(warp, index, UINT32_MAX, [&](LaneSet lanes, std::uint64_t value) {
      if (value >= targets.size())
        warp.fail(Finding::Kind::kTrap, std::countr_zero(lanes),
                  fmt::format("index {} is past the list of targets", value));
      warp.branch(lanes, targets[value]);
    });
  };
}

Action trap_with(Decoder& decoder, const char* message) {
  decoder.statement().falls_through = false;
  return [message](Warp& warp) {
    warp.fail(Finding::Kind::kTrap, std::countr_zero(warp.active()), message);
  };
}

std::vector<Slot> slots_of(Decoder& decoder, const Term& list, bool are_results) {
  std::vector<Slot> slots;
  for (const Term& item : list.items) {
    const Frames::Name name = decoder.frames().find(decoder.scope(), item.name);
    if (name.is_in_frame) {
      slots.push_back({{}, *name.address, name.bytes});
      continue;
    }
    const Type type = item.kind == Term::Kind::kFloat32 ? kF32 : kB64;
    for (const Row row : are_results ? decoder.targets(item) : decoder.sources(item, type))
      slots.push_back({row, 0, sizeof(std::uint64_t)});
  }
  return slots;
}

Action call(Decoder& decoder) {
  decoder.take("uni");
  decoder.statement().ends_block = true;
  std::size_t next = 0;
  const auto list = [&](bool are_results) {
    const bool is_there = next < decoder.operands() && decoder.term(next).kind == Term::Kind::kList;
    return is_there ? slots_of(decoder, decoder.term(next++), are_results) : std::vector<Slot>();
  };
  const std::vector<Slot> results = list(true);
  const Term& callee = decoder.term(next++);
  const std::vector<Slot> arguments = list(false);
  if (callee.name == "__assertfail") return trap_with(decoder, "an assertion fails");
  const auto& functions = decoder.frames().linker().module().functions;
  if (const auto found = functions.find(callee.name);
      found != functions.end() && !found->second.has_body) {
    // Many a kernel has a `printf` on a path that it never takes.
    return [cause = callee.name + " has no body in this file, and is not supported",
            line = decoder.statement().line, text = decoder.statement().text](Warp& warp) {
      refuse(warp.block().grid().kernel.file, line, cause, text);
    };
  }
  // An indirect call names its prototype.
  if (next < decoder.operands()) decoder.term(next);
  return [=, address = decoder.source(callee, kB64)](Warp& warp) {
    for_each_value(warp, address, UINT64_MAX, [&](LaneSet lanes, std::uint64_t function) {
      warp.call(lanes, function, arguments, results);
    });
  };
}

Action leave(Decoder& decoder) {
  decoder.take("uni");
  decoder.statement().falls_through = false;
  return decoder.opcode() == "ret" ? &Warp::leave_function : &Warp::end_threads;
}

Action barrier(Decoder& decoder) {
  if (decoder.take("warp")) {
    decoder.require_one_of({"sync"});
    decoder.members(0);
    return [](Warp& warp) { warp.block().shared().synchronise(warp.index()); };
  }
  decoder.take("cta");
  decoder.take("aligned");
  decoder.statement().ends_block = true;
  const int form = decoder.require_one_of({"sync", "arrive", "red"});
  Warp::Arrival arrival{.waits = form != 1};
  std::optional<Condition> vote;
  if (form == 2) {
    using Count = std::uint32_t;
    constexpr std::array<std::uint64_t (*)(Count, Count), 3> kReductions{
        [](Count, Count votes) -> std::uint64_t { return votes; },
        [](Count threads, Count votes) -> std::uint64_t { return votes == threads; },
        [](Count, Count votes) -> std::uint64_t { return votes != 0; }};
    arrival.reduce = kReductions[decoder.require_one_of({"popc", "and", "or"})];
    decoder.type();
    arrival.result = decoder.target(0);
    vote = decoder.condition(decoder.operands() - 1);
  }
  const std::size_t first = vote ? 1 : 0;
  const Row number = decoder.source(first, kB32);
  const Row threads =
      decoder.operands() > 2 * first + 1 ? decoder.source(first + 1, kB32) : decoder.constant(0);
  return [=](Warp& warp) {
    const int lane = std::countr_zero(warp.active());
    Warp::Arrival now = arrival;
    if (static_cast<std::uint32_t>(warp[number][lane]) >= Block::kBarriers)
      warp.fail(Finding::Kind::kTrap, lane, "a block has only the barriers 0 to 15");
    now.barrier = static_cast<int>(warp[number][lane]);
    now.threads = static_cast<std::uint32_t>(warp[threads][lane]);
    if (vote) now.votes = warp.holds(*vote) & warp.active();
    warp.arrive(now);
  };
}

/// Every access takes effect at once and in order, so a fence has nothing to do.
Action fence(Decoder& decoder) {
  decoder.take_one_of({"sc", "gl"});
  decoder.take_memory_hints();
  return [](Warp& /*warp*/) {};
}

Action nanosleep(Decoder& decoder) {
  decoder.source(0, decoder.type());
  decoder.statement().polls = true;
  return [](Warp& /*warp*/) {};
}

/// There are no performance counters.
Action count_event(Decoder& decoder) {
  decoder.take("mask");
  decoder.integer(0);
  return [](Warp& /*warp*/) {};
}

constexpr auto kControlInstructions = std::to_array<Instruction>({
    {"bra", bra},
    {"brx", brx},
    {"call", call},
    {"ret", leave},
    {"exit", leave},
    {"bar", barrier},
    {"barrier", barrier},
    {"mbarrier", phase_barrier},
    {"membar", fence},
    {"fence", fence},
    {"nanosleep", nanosleep},
    {"pmevent", count_event},
    {"trap", [](Decoder& decoder) { return trap_with(decoder, "the kernel traps"); }},
    {"brkpt",
     [](Decoder& decoder) { return trap_with(decoder, "the kernel comes to a breakpoint"); }},
});

}  // namespace

Family control_instructions() { return kControlInstructions; }

}  // namespace ktsim::ptx
