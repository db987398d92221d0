// Branches, calls and barriers.
#include <fmt/format.h>

#include "isa/ptx/block.h"
#include "isa/ptx/frames.h"
#include "isa/ptx/instruction_table.h"
#include "isa/ptx/lexer.h"

namespace ktsim::ptx {
namespace {

using syntax::Term;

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
    for_each_value(warp.active(), warp[index], UINT32_MAX, [&](LaneSet lanes, std::uint64_t value) {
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
  const auto& functions = decoder.frames().linker().module().functions;
  const auto found = functions.find(callee.name);
  if (found == functions.end() || !found->second.has_body) {
    if (Action own = runtime_call(decoder, callee.name, arguments, results)) return own;
  }
  if (found != functions.end() && !found->second.has_body) {
    // The kernel may never take this path.
    return [cause = callee.name + " has no body in this file, and is not supported",
            line = decoder.statement().line, text = decoder.statement().text](Warp& warp) {
      refuse(warp.block().grid().kernel.file, line, cause, text);
    };
  }
  // An indirect call names its prototype.
  if (next < decoder.operands()) decoder.term(next);
  return [=, address = decoder.source(callee, kB64)](Warp& warp) {
    for_each_value(warp.active(), warp[address], UINT64_MAX,
                   [&](LaneSet lanes, std::uint64_t function) {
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
    return [masks = decoder.members(0)](Warp& warp) {
      for_each_value(warp.active(), warp[masks], kWholeWarp, [&](LaneSet lanes, std::uint64_t) {
        warp.block().causality().synchronise({warp.index(), lanes}, warp.live());
      });
    };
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

/// Every access takes effect at once and in order, so a fence matters only to the check of races.
Action fence(Decoder& decoder) {
  decoder.take_one_of({"sc", "gl"});
  decoder.take_memory_hints();
  Statement& statement = decoder.statement();
  statement.polls = false;
  decoder.take_one_of({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  if (decoder.take("mbarrier_init")) return nothing();
  if (decoder.take("proxy")) {
    decoder.require_one_of({"alias", "async", "async::generic"});
    decoder.space();
    return nothing();
  }
  if (!statement.acquires && !statement.releases) statement.acquires = statement.releases = true;
  return [](Warp& warp) {
    warp.block().causality().fence({warp.index(), warp.active()}, warp.statement());
  };
}

/// The grid before is over, and none comes after.
Action control_dependent_grids(Decoder& decoder) {
  decoder.require_one_of({"launch_dependents", "wait"});
  return nothing();
}

Action set_register_count(Decoder& decoder) {
  decoder.require_one_of({"inc", "dec"});
  for (const char* modifier : {"sync", "aligned", "u32"}) decoder.require_one_of({modifier});
  decoder.integer(0);
  return nothing();
}

Action nanosleep(Decoder& decoder) {
  decoder.source(0, decoder.type());
  decoder.statement().polls = true;
  return nothing();
}

/// There are no performance counters.
Action count_event(Decoder& decoder) {
  decoder.take("mask");
  decoder.integer(0);
  return nothing();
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
    {"griddepcontrol", control_dependent_grids},
    {"setmaxnreg", set_register_count},
    {"nanosleep", nanosleep},
    {"pmevent", count_event},
    {"trap", [](Decoder& decoder) { return trap_with(decoder, "the kernel traps"); }},
    {"brkpt",
     [](Decoder& decoder) { return trap_with(decoder, "the kernel comes to a breakpoint"); }},
});

}  // namespace

Family control_instructions() { return kControlInstructions; }

}  // namespace ktsim::ptx
