// The C functions of a single unit.
#include <fmt/format.h>

#include "isa/numerics/alu.h"
#include "isa/vector/opcodes.h"
#include "testbench/capi/boundary.h"
#include "testbench/cosim/port_check.h"
#include "testbench/cosim/unit_state.h"

using namespace ktsim;
using capi::guarded;
using capi::not_null;

struct ktsim_unit {
  ktsim_unit(const capi::Setup& setup, NodeId node)
      : context(setup.machine, Numerics::kRtl, setup.step_limit),
        state(context, node),
        check(context, node) {}

  /// Time only goes forward.
  Cycle at(std::int64_t cycle) {
    if (cycle < last_cycle || !is_known(Cycle{cycle})) {
      throw InputError(fmt::format("cycle {} is not from {} to 2^61", cycle, last_cycle));
    }
    return {last_cycle = cycle};
  }

  Context context;
  UnitState state;
  PortCheck check;
  std::int64_t last_cycle = 0;
};

namespace {

Flit flit_at(const std::uint32_t* words, const char* name) {
  return flit_from_words(
      std::span<const std::uint32_t, kFlitWords>(not_null(words, name), kFlitWords));
}

}  // namespace

int ktsim_unit_create(const char* machine, const char* settings, int x, int y, ktsim_unit** unit) {
  return guarded([&] {
    *not_null(unit, "unit") = nullptr;
    const NodeId node = NodeId::unpack(static_cast<std::uint64_t>(y) << 4 | x);
    if (node.x != x || node.y != y)
      throw InputError(fmt::format("({},{}) is no node: each coordinate is from 0 to 15", x, y));
    const capi::Setup setup = capi::setup_from(machine, settings);
    *unit = new ktsim_unit(setup, lone_node(setup.machine, node));
  });
}

void ktsim_unit_destroy(ktsim_unit* unit) { delete unit; }

int ktsim_unit_clock(ktsim_unit* unit, int64_t cycle, const uint32_t in_flit[9], int in_valid,
                     int in_busy, const uint32_t out_flit[9], int out_valid, int out_busy) {
  return guarded([&] {
    const PortPins pins{{flit_at(in_flit, "in_flit"), in_valid != 0, in_busy != 0},
                        {flit_at(out_flit, "out_flit"), out_valid != 0, out_busy != 0}};
    return not_null(unit, "unit")->check.clock(pins, unit->at(cycle));
  });
}

int ktsim_unit_push(ktsim_unit* unit, int64_t cycle, const uint32_t flit[9]) {
  return guarded(
      [&] { not_null(unit, "unit")->check.received(flit_at(flit, "flit"), unit->at(cycle)); });
}

int ktsim_unit_check(ktsim_unit* unit, int64_t cycle, const uint32_t flit[9]) {
  return guarded(
      [&] { return not_null(unit, "unit")->check.sent(flit_at(flit, "flit"), unit->at(cycle)); });
}

int ktsim_unit_retire(ktsim_unit* unit, int64_t cycle, int place, int index, int chunk, int mask,
                      const uint32_t values[16], int pc) {
  static_assert(int{RetiredWrite::kL1Word} == KTSIM_L1_WORD &&
                int{RetiredWrite::kAccumulator} == KTSIM_ACCUMULATOR);
  return guarded([&] {
    RetiredWrite write{place, index, chunk, static_cast<LaneMask>(mask)};
    std::copy_n(not_null(values, "values"), kLanes, write.values.begin());
    if (pc >= 0) write.pc = pc;
    return not_null(unit, "unit")->check.retired(write, unit->at(cycle));
  });
}

int ktsim_unit_overdue(ktsim_unit* unit, int64_t cycle) {
  return guarded([&] {
    return not_null(unit, "unit")->check.overdue(std::clamp(Cycle{cycle}, kLongAgo, kNever));
  });
}

int ktsim_unit_finish(ktsim_unit* unit) {
  return guarded([&] { return not_null(unit, "unit")->check.finish(); });
}

int ktsim_unit_inspect(ktsim_unit* unit, int place, int index, int element, uint32_t* value) {
  return guarded([&] {
    not_null(unit, "unit")->check.run_out();
    *not_null(value, "value") = unit->state.element(place, index, element);
  });
}

int ktsim_alu(const ktsim_unit* unit, int opcode, uint32_t a, uint32_t b, uint32_t c,
              uint32_t* result) {
  return guarded([&] {
    if (opcode < 0 || opcode >= std::ssize(kVectorOpcodes) ||
        kVectorOpcodes[opcode].op_class != OpClass::kAlu)
      throw InputError(fmt::format("{} is no ALU opcode", opcode));
    *not_null(result, "result") =
        numerics::alu_result(kVectorOpcodes[opcode].lane_op, capi::e8m15(a), capi::e8m15(b),
                             capi::e8m15(c), unit != nullptr ? unit->context.errata() : Errata{})
            .bits;
  });
}
