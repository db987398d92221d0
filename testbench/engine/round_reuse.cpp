// Records what a simulated round leaves in the machine and its observers, and leaves it again.
#include "testbench/engine/round_reuse.h"

#include <algorithm>

#include "isa/base/error.h"
#include "sc_models/accelerator_body.h"
#include "sc_models/core/turn.h"
#include "sc_models/core/unit_timing.h"
#include "testbench/engine/checker.h"
#include "testbench/engine/devices.h"
#include "testbench/engine/timed_machine.h"
#include "testbench/hazards/timing_log.h"
#include "testbench/profile/accountant.h"

namespace ktsim {
namespace {

constexpr std::size_t kMostCachedBytes = std::size_t{64} << 20;
/// No pipeline stays busy for this many of its cycles after its unit has turned idle. The longest
/// is the vector lanes' delay line, with 79.
constexpr Cycles kLongestTail = 96;
const std::vector<std::uint64_t> kAnyTurns;

}  // namespace

struct RoundReuse::Kept {
  struct Unit {
    UnitTimes times;
    UnitTiming::Counters before{};
    UnitTiming::Counters after{};
  };

  std::map<NodeId, Unit> units;
  std::optional<TimingLog> findings;
  Accountant::Account account;
  std::vector<RoundPlan::Use> uses;
  std::vector<std::int64_t> counts;
  std::vector<Turn> turns;  ///< At its end.
  Cycles host_cycles = 0;   ///< The agent's, up to the end of the round and from there to rest.
  Cycles host_settle_cycles = 0;
  Cycles settle_cycles = 0;
  int credit = 0;

  std::size_t bytes = 0;
  std::uint64_t last_use = 0;
};

struct RoundReuse::Current {
  RoundPlan plan;
  std::size_t mesh = 0;
  Key turns{};  ///< At its start. They are a part of the key only if they have mattered.
  const Kept* reused = nullptr;
  std::unique_ptr<Kept> recorded{};  ///< If it is simulated, from its start on.
  std::optional<RoundBegan> began{};
  Cycle host_began{};
  Cycles host_cycles_left = 0;
  EventStream::Rest rest_before{};
  struct Unit {
    Cycle start;
    UnitTimes* times = nullptr;
    bool runs_kernel = false;
  };
  std::map<NodeId, Unit> units{};
};

bool RoundReuse::suits(const Machine& machine) {
  return has_only_built_in_units(machine) && machine.shake_seed == 0;
}

RoundReuse::RoundReuse(std::vector<Mesh> meshes, std::shared_ptr<TimedMachine> machine,
                       Accountant& accountant)
    : meshes_(std::move(meshes)), machine_(std::move(machine)), accountant_(accountant) {
  meshes_.back().context.events().subscribe<RoundBegan>([this](const auto& event) { on(event); });
  for (const Mesh& mesh : meshes_) {
    mesh.context.events().rest_from(EventStream::Rest::kAll);
    subscribe(mesh.context);
    mesh.context.events().rest_from(EventStream::Rest::kNotAtAll);
  }
}

RoundReuse::~RoundReuse() = default;

void RoundReuse::wrap(std::vector<std::unique_ptr<Device>>& devices) {
  Timekeeper& timekeeper = *this;
  for (std::unique_ptr<Device>& device : devices) {
    auto own = std::make_unique<LendingDevice>(std::move(device), meshes_[devices_.size()].context,
                                               timekeeper);
    devices_.push_back(own.get());
    device = std::move(own);
  }
}

void RoundReuse::subscribe(const Context& context) {
  using enum Moment;
  EventStream& events = context.events();
  events.subscribe<ActivityChanged>(
      [this](const auto& event) { last_activity_ = std::max(last_activity_, event.cycle); });
  events.subscribe_unconverted<InstructionBegan>([this](const auto& event) {
    note(event.node, kInstructionBegan, event.cycle);
    if (current_)
      current_->units[event.node].runs_kernel = event.instruction.traits().returns_cycles;
  });
  events.subscribe_unconverted<InstructionEnded>([this](const auto& event) {
    note(event.node, kInstructionEnded, event.cycle);
    if (!current_) return;
    if (const Current::Unit& unit = current_->units[event.node]; unit.runs_kernel)
      note(event.node, kKernelCycles, unit.start + event.result.value);
  });
  events.subscribe_unconverted<KernelStepBegan>(
      [this](const auto& event) { note(event.node, kKernelStepBegan, event.cycle); });
  events.subscribe_unconverted<TileAccessed>(
      [this](const auto& event) { note(event.node, kTileAccessed, event.cycle); });
  events.subscribe_unconverted<SweepComputed>([this](const auto& event) {
    if (event.first == 0) note(event.origin.node, kSweepBegan, event.cycle);
  });
}

void RoundReuse::note(NodeId unit, Moment moment, Cycle cycle) {
  if (!current_) return;
  if (const Current::Unit& own = current_->units[unit]; own.times != nullptr)
    (*own.times)[static_cast<std::size_t>(moment)].push_back(cycle - own.start);
}

bool RoundReuse::is_at_rest() {
  const Clocks& clocks = meshes_.front().context.clocks();
  const Domain slowest =
      std::ranges::min(kDomains, {}, [&](Domain each) { return clocks.khz(each); });
  const Cycles tail = kLongestTail * clocks.khz(Domain::kMesh) / clocks.khz(slowest) + 1;
  return tail <= TimedMachine::kQuietCycles && last_activity_ + tail <= machine_->now() &&
         std::ranges::all_of(devices_, &Device::is_idle);
}

int RoundReuse::credit_of(std::size_t mesh) const {
  const LendingDevice& device = *devices_[mesh];
  return static_cast<int>(device.has_lent()
                              ? device.holder().read(Register::kProgCred)
                              : machine_->accelerator(mesh).body().peek(Register::kProgCred));
}

std::vector<std::int64_t*> RoundReuse::counts() const {
  std::vector<std::int64_t*> all;
  for (const Mesh& mesh : meshes_) {
    if (mesh.report.profile) mesh.report.profile->list_counts(all);
  }
  return all;
}

void RoundReuse::expect(const Artifact* round) {
  leave();
  if (round == nullptr || std::cmp_greater_equal(round->mesh, meshes_.size()) || !is_at_rest())
    return;
  const auto mesh = static_cast<std::size_t>(round->mesh);
  LendingDevice& device = *devices_[mesh];
  std::optional<RoundPlan> plan =
      plan_round(*round, meshes_[mesh].context, device.holder(), credit_of(mesh));
  AcceleratorBody& body = machine_->accelerator(mesh).body();
  if (!plan || std::ranges::any_of(plan->units,
                                   [&](NodeId unit) { return body.timing_of(unit)->is_upset(); }))
    return;

  current_ = std::make_unique<Current>(Current{std::move(*plan), mesh});
  for (Turn* turn : body.turns()) current_->turns.push_back((*turn = {turn->next}).next);
  auto found = cache_.find(std::tie(current_->plan.key, kAnyTurns));
  if (found == cache_.end()) found = cache_.find(std::tie(current_->plan.key, current_->turns));
  current_->rest_before = meshes_.front().context.events().resting();
  if (found == cache_.end()) return device.begin_round(current_->plan.units, nullptr);

  found->second->last_use = ++rounds_;
  current_->reused = found->second.get();
  std::vector<Context*> contexts(meshes_.size());
  std::ranges::transform(meshes_, contexts.begin(), [](const Mesh& each) { return &each.context; });
  if (fast_.empty()) fast_ = make_devices(Timing::kFast, contexts);
  device.begin_round(current_->plan.units, fast_[mesh].get());
  meshes_[mesh].checker.set_reusing(true);
  for (const Context* context : contexts) context->events().rest(EventStream::Rest::kAll);
}

void RoundReuse::leave() {
  const std::unique_ptr<Current> round = std::move(current_);
  if (!round) return;
  const Mesh& mesh = meshes_[round->mesh];
  devices_[round->mesh]->end_round();
  mesh.checker.set_reusing(false);
  mesh.checker.findings().log_into(nullptr);
  mesh.context.timetable().close();
  accountant_.record_into(nullptr);
  for (const Mesh& each : meshes_) each.context.events().rest(round->rest_before);
}

void RoundReuse::on(const RoundBegan& event) {
  if (!current_ || current_->began) return leave();
  Current& round = *current_;
  round.began = event;
  round.host_began = machine_->host_time();
  const Context& context = meshes_[round.mesh].context;
  for (const NodeId unit : round.plan.units) {
    round.units[unit].start =
        context.clocks().not_before(Domain::kMesh, event.cycle, context.domain_of(unit));
  }
  if (round.reused == nullptr) return begin_recording(round);
  round.host_cycles_left = round.reused->host_cycles;
  for (const auto& [node, unit] : round.reused->units)
    context.timetable().open(node, round.units[node].start, unit.times);
}

void RoundReuse::begin_recording(Current& round) {
  Kept& kept = *(round.recorded = std::make_unique<Kept>());
  AcceleratorBody& body = machine_->accelerator(round.mesh).body();
  for (const NodeId node : round.plan.units) {
    round.units[node].times = &kept.units[node].times;
    kept.units[node].before = body.timing_of(node)->counters();
  }
  Checker& checker = meshes_[round.mesh].checker;
  checker.findings().log_into(&kept.findings.emplace(checker.program()));
  accountant_.record_into(&kept.account);
  for (const std::int64_t* count : counts()) kept.counts.push_back(*count);
}

void RoundReuse::accessed() {
  // The round's accesses take their time all at once.
  machine_->pass(current_->began ? std::exchange(current_->host_cycles_left, 0)
                                 : meshes_.front().context.machine().host_access_cycles);
}

void RoundReuse::settle() {
  if (current_ && current_->began && current_->reused != nullptr) {
    repeat(*current_);
  } else if (current_ && current_->recorded) {
    keep(*current_);
  } else {
    // The host settles before it stages a round, too.
    return machine_->settle();
  }
  leave();
}

void RoundReuse::keep(Current& round) {
  Kept& kept = *round.recorded;
  kept.host_cycles = machine_->host_time() - round.host_began;
  machine_->settle();
  kept.host_settle_cycles = machine_->host_time() - round.host_began - kept.host_cycles;
  const Mesh& mesh = meshes_[round.mesh];
  const RoundReport& result = mesh.report.rounds.back();
  if (!kept.findings || !kept.findings->can_repeat() || !result.faults.empty() || !is_at_rest())
    return;

  kept.uses = round.plan.uses;
  kept.account.cost = meshes_.front().report.rounds.back().cost;
  kept.settle_cycles = result.settle_cycles;
  kept.credit = credit_of(round.mesh);
  for (const Turn* turn : machine_->accelerator(round.mesh).body().turns())
    kept.turns.push_back(*turn);
  if (std::ranges::none_of(kept.turns, &Turn::has_mattered)) round.turns = kAnyTurns;
  for (std::size_t index = 0; const std::int64_t* count : counts()) {
    kept.counts[index] = *count - kept.counts[index];
    ++index;
  }
  kept.bytes = sizeof kept + kept.findings->bytes() + kept.account.bytes() +
               kept.uses.capacity() * sizeof(RoundPlan::Use) +
               (round.plan.key.capacity() + kept.counts.capacity()) * sizeof(std::int64_t);
  for (auto& [node, unit] : kept.units) {
    unit.after = machine_->accelerator(round.mesh).body().timing_of(node)->counters();
    for (const std::vector<Cycles>& times : unit.times)
      kept.bytes += times.capacity() * sizeof(Cycles);
  }

  if (kept.bytes > kMostCachedBytes / 4) return;
  for (cached_bytes_ += kept.bytes; cached_bytes_ > kMostCachedBytes;) {
    const auto oldest = std::ranges::min_element(
        cache_, {}, [](const auto& each) { return each.second->last_use; });
    cached_bytes_ -= oldest->second->bytes;
    cache_.erase(oldest);
  }
  kept.last_use = ++rounds_;
  cache_.emplace(std::tuple(std::move(round.plan.key), std::move(round.turns)),
                 std::move(round.recorded));
}

void RoundReuse::repeat(Current& round) {
  const Kept& kept = *round.reused;
  const Mesh& mesh = meshes_[round.mesh];
  if (!mesh.context.timetable().close() || !kept.findings || !round.began)
    throw InternalError("a reused round does less than the one that was simulated");
  Device& fast = *fast_[round.mesh];
  fast.settle();
  fast.write(Register::kProgCred, static_cast<std::uint64_t>(kept.credit));

  machine_->pass(kept.host_settle_cycles);
  AcceleratorBody& body = machine_->accelerator(round.mesh).body();
  for (std::size_t index = 0; Turn * turn : body.turns()) {
    if (const Turn& left = kept.turns[index++]; left.has_moved) *turn = left;
  }
  for (const auto& [node, unit] : kept.units)
    body.timing_of(node)->count_again(unit.before, unit.after);

  kept.findings->repeat(mesh.checker.program(), mesh.checker.findings());
  accountant_.repeat(kept.account, *round.began, round.mesh, round.plan.payloads,
                     [&, last = std::pair(~0U, 0U),
                      moved = std::uint64_t{0}](const Accountant::Account::Access& access) mutable {
                       if (const std::pair<unsigned, unsigned> own(access.instruction, access.word);
                           std::exchange(last, own) != own) {
                         const std::size_t use = round.plan.use_of(access.instruction, access.word);
                         moved = round.plan.uses[use].base.value - kept.uses[use].base.value;
                       }
                       return access.address + moved;
                     });
  mesh.report.rounds.back().settle_cycles = kept.settle_cycles;
  for (std::size_t index = 0; std::int64_t * count : counts()) *count += kept.counts[index++];
  for (const Mesh& each : meshes_) ++each.report.reused_rounds;
}

}  // namespace ktsim
