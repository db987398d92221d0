// Foreign units in the mesh: SystemC modules, and designs at the level of pins.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <deque>
#include <set>

#include "isa/base/error.h"
#include "sc_models/foreign_unit.h"
#include "sc_models/unit_module.h"
#include "testbench/cosim/lockstep.h"
#include "testbench/cosim/seated_rtl.h"
#include "testbench/run.h"
#include "tests/support/random_program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr NodeId kNode{1, 0};

/// One of the models, on a stream of its own so that the run hears nothing from it.
template <Numerics numerics = Numerics::kRtl>
class Disguised : public ForeignUnit {
 public:
  Disguised(const sc_core::sc_module_name& name, const Context& context, NodeId node)
      : ForeignUnit(name), context_(context.machine(), numerics), model_("model", context_, node) {
    in.bind(model_.port.mesh.in);
    model_.port.mesh.out.bind(out);
  }

 private:
  Context context_;
  UnitModule model_;
};

class Clocked final : public Disguised<> {
 public:
  using Disguised::Disguised;

 private:
  sc_core::sc_clock clock_{"clock", 10, sc_core::SC_NS};
};

class Unbound final : public ForeignUnit {
 public:
  Unbound(const sc_core::sc_module_name& name, const Context& /*context*/, NodeId /*node*/)
      : ForeignUnit(name) {}
};

/// Answers each instruction in the next cycle, unless it has a flaw.
class Responder final : public RtlDesign {
 public:
  enum class Flaw : std::uint8_t { kNone, kDeaf, kMute, kBabbles, kImpatient, kStops };

  explicit Responder(Flaw flaw) : flaw_(flaw) {}

  void settle(PortPins& pins) override {
    pins.in.busy = flaw_ == Flaw::kDeaf;
    pins.out.valid = !owed_.empty() && flaw_ != Flaw::kMute;
    if (pins.out.valid) pins.out.flit = owed_.front();
    pins_ = pins;
  }

  void clock() override {
    if (pins_.out.moves() || (pins_.out.valid && flaw_ == Flaw::kImpatient)) {
      owed_.pop_front();
      if (owed_.empty() && flaw_ == Flaw::kBabbles)
        owed_.push_back(data_received_flit(kNode, {2, 1}, 0, 0));
    }
    if (!pins_.in.moves()) return;
    if (flaw_ == Flaw::kStops) throw RtlStopped("$finish");
    owed_.push_back(completion_flit(kNode, pins_.in.flit.header, {}));
  }

 private:
  Flaw flaw_;
  PortPins pins_;
  std::deque<Flit> owed_;
};

using Flaw = Responder::Flaw;

RunOptions with_responder(Flaw flaw, const RtlOptions& rtl = {}) {
  const auto make = [flaw](const Machine&, const Plusargs&) {
    return std::make_unique<Responder>(flaw);
  };
  return {.step_limit = 500, .seats = {seat_rtl({kNode, make}, rtl)}, .silent_cycles = 300};
}

Capture job() { return load_capture(example("rtl/job")); }

std::pair<Report, std::string> replay(const Capture& capture, RunOptions options = {}) {
  std::string bytes;
  options.output = [&](std::span<const std::byte> piece) {
    bytes.append(reinterpret_cast<const char*>(piece.data()), piece.size());
  };
  return {run_capture(capture, options), bytes};
}

TEST(Seats, ModelsAsForeignUnitsChangeNoByteOrCycleInAnyTrace) {
  const Capture capture = recording("all_units_at_once");
  const MeshMap& map = capture.machine.map;
  const Sandbox sandbox;
  RunOptions options;
  for (const char* name : {"t.vcd", "t.json", "t.html", "t.svg", "t.txt", "t.log"})
    options.traces.push_back(sandbox.path(name));
  for (const NodeId node : map.units()) {
    if (node.x == 1) options.seats.push_back(seat<Disguised<>>(node));
  }
  const auto [report, bytes] = replay(capture, options);
  const auto [model, model_bytes] = replay(capture, {.traces = {sandbox.path("model.log")}});
  EXPECT_EQ(report.outcome(), Outcome::kOk);
  EXPECT_TRUE(bytes == model_bytes);
  EXPECT_EQ(report.cycles(), model.cycles());
  EXPECT_TRUE(sandbox.read("t.log") == sandbox.read("model.log"));

  EXPECT_EQ(report.foreign.size(), options.seats.size());
  EXPECT_EQ(report.profile->units.size() + report.foreign.size(), map.units().size());
  EXPECT_THAT(report.hazards, IsEmpty());
  EXPECT_THAT(summary_text(report), HasSubstr("hazards    not checked"));
  EXPECT_THAT(summary_text(report), HasSubstr("Foreign units are not profiled"));
}

TEST(Seats, AForeignUnitSitsBehindTheMachinesAdapterAndCrossing) {
  Capture capture = recording("linear_swish");
  capture.machine.unit_l2 = capture.machine.unit_crossings = true;
  const auto [report, bytes] = replay(capture, {.seats = {seat<Disguised<>>(kNode)}});
  const auto [model, model_bytes] = replay(capture);
  EXPECT_TRUE(bytes == model_bytes);
  EXPECT_EQ(report.cycles(), model.cycles());

  for (const bool crossings : {false, true}) {
    Capture pins = job();
    pins.machine.unit_l2 = true;
    pins.machine.unit_crossings = crossings;
    EXPECT_EQ(run_capture(pins, with_responder(Flaw::kNone)).outcome(), Outcome::kOk);
    EXPECT_EQ(run_capture(pins, with_responder(Flaw::kDeaf)).outcome(), Outcome::kHang);
  }
}

TEST(Seats, AFaultIsReadFromItsSignal) {
  const Report report =
      run_capture(recording("fault_4_opcode"), {.seats = {seat<Disguised<>>(kNode)}});
  EXPECT_EQ(report.outcome(), Outcome::kFault);
  ASSERT_EQ(report.rounds[0].faults.size(), 1U);
  EXPECT_EQ(report.rounds[0].faults[0].code, 4U);
}

TEST(Seats, AFreeRunningClockDoesNotHideAHang) {
  const Report report = run_capture(recording("ack_to_non_agent"),
                                    {.seats = {seat<Clocked>(kNode)}, .silent_cycles = 1000});
  EXPECT_EQ(report.outcome(), Outcome::kHang);
  EXPECT_THAT(problems_text(report), HasSubstr("silent for the limit of 1000 cycles"));
}

TEST(Seats, ModelsThatAreAtWorkMayBeSilentForLonger) {
  Capture capture = recording("matmul_32x128x32");
  capture.machine.dram_read_latency = 2000;
  const Report report = run_capture(capture, with_responder(Flaw::kNone));
  EXPECT_EQ(report.outcome(), Outcome::kOk);
  EXPECT_EQ(report.cycles(), run_capture(capture).cycles());
}

TEST(Seats, AreRefusedWhereTheyCannotWork) {
  const Seat good = seat<Clocked>(kNode);
  EXPECT_THROW(run_capture(job(), {.seats = {seat<Clocked>({2, 1})}}), InputError);
  EXPECT_THROW(run_capture(job(), {.seats = {good, good}}), InputError);
  EXPECT_THROW(run_capture(job(), {.timing = Timing::kFast, .seats = {good}}), InputError);
}

TEST(Seats, AnUnboundSocketIsBadInput) {
  EXPECT_NONFATAL_FAILURE(
      EXPECT_THROW(run_capture(job(), {.seats = {seat<Unbound>(kNode)}}), InputError),
      "vector_1_0");
}

TEST(Lockstep, PassesEveryUnitThatIsRightAndAddsNoCycle) {
  for (const char* name : {"all_units_at_once", "linear_swish", "fault_4_opcode"}) {
    for (const int seed : {0, 5}) {
      Capture capture = recording(name);
      capture.machine.shake_seed = seed;
      capture.machine.unit_crossings = seed != 0;
      const MeshMap& map = capture.machine.map;
      RunOptions options;
      for (const NodeId node : map.units())
        options.seats.push_back(in_lockstep(seat<Disguised<>>(node)));
      const auto [report, bytes] = replay(capture, options);
      const auto [model, model_bytes] = replay(capture);
      EXPECT_EQ(report.outcome(), model.outcome()) << name << problems_text(report);
      EXPECT_EQ(report.cycles(), model.cycles()) << name;
      EXPECT_TRUE(bytes == model_bytes) << name;
    }
  }
}

TEST(Lockstep, HazardsAreCheckedAsWithoutIt) {
  const auto found = [](const Report& report) {
    std::multiset<std::string> ids;
    for (const Finding& finding : report.hazards) {
      if (finding.hazard_class != HazardClass::kPerformance)
        ids.emplace(entry_of(finding.hazard).id);
    }
    return ids;
  };
  std::size_t findings = 0;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    const Capture capture = random_program(seed, seed > 2 ? Care::kReckless : Care::kHazardFree);
    RunOptions options;
    for (const NodeId node : capture.machine.map.units())
      options.seats.push_back(in_lockstep(seat<Disguised<>>(node)));
    const Report report = run_capture(capture, options);
    const Report model = run_capture(capture);
    EXPECT_EQ(report.verdict(), model.verdict()) << seed << problems_text(report);
    EXPECT_EQ(found(report), found(model)) << seed;
    findings += found(model).size();
  }
  EXPECT_GT(findings, 20U);
}

TEST(Lockstep, NamesTheFirstFlitThatIsRoundedOtherwise) {
  const Capture capture = recording("matmul_32x128x32");
  const Seat wrong = seat<Disguised<Numerics::kReference>>({1, 1});
  EXPECT_EQ(run_capture(capture, {.seats = {wrong}}).outcome(), Outcome::kOk);
  const Report report = run_capture(capture, {.seats = {in_lockstep(wrong)}});
  EXPECT_EQ(report.outcome(), Outcome::kMismatch);
  EXPECT_THAT(problems_text(report), HasSubstr("cluster (1,1) sends a wrong flit at cycle"));
  EXPECT_THAT(problems_text(report), HasSubstr("fp16 element"));
}

TEST(Lockstep, NamesAFlitThatIsNeverSent) {
  RunOptions options = with_responder(Flaw::kMute);
  options.seats = {in_lockstep(options.seats[0])};
  EXPECT_THAT(problems_text(run_capture(job(), options)), HasSubstr("has never sent a flit"));
}

TEST(Lockstep, KeepsTheUnitsOwnFailure) {
  RunOptions options = with_responder(Flaw::kStops);
  options.seats = {in_lockstep(options.seats[0])};
  EXPECT_THAT(problems_text(run_capture(job(), options)), HasSubstr("$finish"));
}

TEST(Pins, TheAdaptersAddNoCycle) {
  std::vector<Cycle> due;
  std::vector<Cycle> sent;
  RunOptions options = with_responder(Flaw::kNone);
  options.observe = [&](EventStream& events) {
    events.subscribe<FlitOffered>([&](const FlitOffered& event) {
      if (event.link.to.is_unit()) due.push_back(event.cycle + 1);
    });
    events.subscribe<FlitMoved>([&](const FlitMoved& event) {
      if (event.link.from.is_unit()) sent.push_back(event.cycle);
    });
  };
  EXPECT_EQ(run_capture(job(), options).outcome(), Outcome::kOk);
  EXPECT_THAT(sent, testing::Not(IsEmpty()));
  EXPECT_EQ(sent, due);
}

TEST(Pins, ADesignThatTakesNothingHangsAfterTheLimit) {
  const RunOptions options = with_responder(Flaw::kDeaf);
  const Report report = run_capture(job(), options);
  EXPECT_EQ(report.outcome(), Outcome::kHang);
  EXPECT_THAT(problems_text(report), HasSubstr("does not take its next flit"));
  EXPECT_GT(report.cycles(), options.silent_cycles);
  EXPECT_LT(report.cycles(), 2 * options.silent_cycles);
}

TEST(Pins, ADesignThatNeverStopsSendingEndsTheRun) {
  const Report report = run_capture(job(), with_responder(Flaw::kBabbles));
  EXPECT_EQ(report.outcome(), Outcome::kMismatch);
  EXPECT_EQ(report.rounds.size(), 1U);
  EXPECT_THAT(problems_text(report), HasSubstr("(1,0) does not stop"));
}

TEST(Pins, ADesignThatStopsIsNoHang) {
  const Report report = run_capture(job(), with_responder(Flaw::kStops));
  EXPECT_TRUE(report.program_is_wrong());
  EXPECT_FALSE(report.hang);
  EXPECT_THAT(problems_text(report), HasSubstr("$finish"));
}

TEST(Pins, BackPressureIsSeededAndShowsAFlitThatIsNotHeld) {
  const auto run = [](Flaw flaw, std::uint32_t seed) {
    return run_capture(job(), with_responder(flaw, {.back_pressure_seed = seed}));
  };
  EXPECT_EQ(run(Flaw::kImpatient, 0).outcome(), Outcome::kOk);
  EXPECT_EQ(run(Flaw::kImpatient, 1).outcome(), Outcome::kHang);
  const Report stalled = run(Flaw::kNone, 1);
  EXPECT_EQ(stalled.outcome(), Outcome::kOk);
  EXPECT_GT(stalled.cycles(), run(Flaw::kNone, 0).cycles());
  EXPECT_EQ(stalled.cycles(), run(Flaw::kNone, 1).cycles());
}

TEST(Pins, AnOfferCannotBeTakenBackFromABusyMesh) {
  Capture capture = job();
  capture.machine.shake_cycles = 8;
  int caught = 0;
  for (int seed = 1; seed <= 8; ++seed) {
    capture.machine.shake_seed = seed;
    EXPECT_EQ(run_capture(capture, with_responder(Flaw::kNone)).outcome(), Outcome::kOk);
    const Report report = run_capture(capture, with_responder(Flaw::kImpatient));
    caught += problems_text(report).find("breaks the handshake") != std::string::npos ? 1 : 0;
  }
  EXPECT_GT(caught, 0);
}

}  // namespace
}  // namespace ktsim::test
