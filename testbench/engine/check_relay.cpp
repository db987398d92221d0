// Records the fast engine's events with all that they refer to, and sends them again.
#include "testbench/engine/check_relay.h"

#include <algorithm>
#include <variant>

#include "isa/base/error.h"
#include "isa/vector/command.h"
#include "isa/vector/sequencer.h"
#include "testbench/hazards/cluster/cluster_rules.h"
#include "testbench/io/conveyor.h"
#include "testbench/io/processes.h"

namespace ktsim {
namespace relayed {

/// With fewer, a replay is over in half a second, and the thread would only add to its CPU time.
constexpr std::size_t kLeastFlits = 250'000;
constexpr std::size_t kBatchRecords = 4096;
constexpr std::size_t kBatchBytes = 256 << 10;

struct Task {
  std::size_t index = 0;
};
struct Round {
  RoundBegan event;
  std::size_t name = 0;
};
struct Dispatch {
  Flit flit;
  int slot = 0;
  int credit = 0;
};
struct WriteFlit {
  Flit flit;
  NodeId port;
};
struct Instruction {
  Word payload;
  Origin origin;
  NodeKind kind{};
};
/// A step is large, and the sequencer soon works it out again.
struct Step {
  Origin origin;
  bool has_registers = false;
};
/// What the sequencer and the checks read of all that a kernel computes.
struct Registers {
  decltype(VectorState::scalars) scalars;
  decltype(VectorState::predicates) predicates;
};
struct Gemm {
  Origin origin;
  bool has_operands = false;
};

template <class... Events>
struct Plain {
  using Any = std::variant<Task, Round, Dispatch, WriteFlit, Instruction, Step, Gemm, Events...>;

  template <class Observer>
  static void attach(EventStream& events, Observer& observer) {
    events.attach_unconverted<RoundBegan, Dispatched, WriteFlitTaken, InstructionBegan,
                              KernelStepBegan, SweepComputed, Events...>(observer);
  }
  /// Only the timed mode has the last two.
  static bool covers(const EventStream& events) {
    return events
               .subscribers_but<RoundBegan, Dispatched, WriteFlitTaken, InstructionBegan,
                                KernelStepBegan, SweepComputed, Events..., RunMoved, Collision>() ==
           0;
  }
};
/// These refer to nothing.
using Events =
    Plain<HostAccessed, HostStepped, AwaitMet, InstructionEnded, BankAccessed, TileAccessed,
          MemoryAccessed, WordMoved, Mishap, Exp2Wrapped, NonFiniteQuantised>;

struct Record {
  template <class Kind>
  Record(const Kind& kind, int of_mesh) : what(kind), mesh(static_cast<std::size_t>(of_mesh)) {}

  Events::Any what;
  std::size_t mesh;
};

struct Batch {
  std::vector<Record> records;
  // Those that records refer to, in their order.
  std::vector<std::string> names;
  std::vector<Registers> registers;
  std::vector<Entry> operands;
  std::vector<std::function<void()>> tasks;
  std::size_t bytes = 0;  ///< Of those last two.
};

/// Calls `visit(side, entry)` for each entry that a sweep reads.
template <class Visit>
void for_each_operand(const Machine& machine, const Sweep& sweep, Visit visit) {
  for (const Side side : {Side::kA, Side::kB}) {
    const int first = sweep.first_operand(side).entry;
    for (int index = 0; index < std::min(sweep.operand_count(side), machine.l1_bank_entries);
         ++index)
      visit(side, L1Place::of(machine, side, 0, first + index).entry);
  }
}

/// The other thread's end, for one mesh.
class Echo {
 public:
  struct Cursor {
    const Batch& batch;
    std::size_t registers = 0;
    std::size_t operands = 0;
  };

  explicit Echo(const Context& context) : context_(context) {}

  template <class Event>
  void send(const Event& event, Cursor& /*cursor*/) {
    context_.emit(event);
  }
  static void send(const Task& task, Cursor& cursor) { cursor.batch.tasks[task.index](); }
  void send(Round round, Cursor& cursor) {
    round.event.name = cursor.batch.names[round.name];
    context_.emit(round.event);
  }
  void send(const Dispatch& record, Cursor& /*cursor*/) {
    context_.emit(Dispatched{kNever, record.slot, record.flit, record.credit});
  }
  void send(const WriteFlit& record, Cursor& /*cursor*/) {
    context_.emit(WriteFlitTaken{kNever, record.port, record.flit});
  }

  void send(const Instruction& record, Cursor& /*cursor*/) {
    const NodeId node = record.origin.node;
    const auto began = [&](const auto& instruction) {
      context_.emit(InstructionBegan{kNever, node, record.kind, record.payload, record.origin,
                                     DecodedInstruction::of(instruction)});
    };
    if (record.kind == NodeKind::kCluster)
      return began(running_[node] = decode<ClusterInstruction>(record.payload));
    const auto command = decode<VectorCommand>(record.payload);
    began(command);
    apply_command(cores_[node], command, record.origin);
  }

  void send(const Step& record, Cursor& cursor) {
    VectorState& state = cores_[record.origin.node];
    if (record.has_registers) {
      const Registers& registers = cursor.batch.registers[cursor.registers++];
      state.scalars = registers.scalars;
      state.predicates = registers.predicates;
    }
    const KernelStep step = next_step(state, context_.errata());
    if (step.origin.pc != record.origin.pc) throw InternalError("the checks have lost a kernel");
    context_.emit(KernelStepBegan{kNever, record.origin.node, step, state});
  }

  void send(const Gemm& record, Cursor& cursor) {
    const Sweep sweep(context_, running_[record.origin.node]);
    SweepComputed event{kNever, record.origin, sweep, 0, sweep.issues()};
    if (record.has_operands) {
      for (auto& bank : banks_)
        bank.resize(static_cast<std::size_t>(context_.machine().l1_bank_entries));
      for_each_operand(context_.machine(), sweep, [&](Side side, int entry) {
        banks_[static_cast<std::size_t>(side)][static_cast<std::size_t>(entry)] =
            cursor.batch.operands[cursor.operands++];
      });
      event.a = banks_[0].data();
      event.b = banks_[1].data();
    }
    context_.emit(event);
  }

 private:
  const Context& context_;
  PerUnit<ClusterInstruction> running_;
  PerUnit<VectorState> cores_;  ///< But for their vectors.
  std::array<std::vector<Entry>, 2> banks_;
};

}  // namespace relayed

class CheckRelay::Line {
 public:
  void connect(const Context& machine, const Context& echo) {
    if (!relayed::Events::covers(echo.events()))
      throw InternalError("a check follows an event that is not relayed");
    echoes_.push_back(std::make_unique<relayed::Echo>(echo));
    taps_.push_back(std::make_unique<Tap>(*this, machine));
    relayed::Events::attach(machine.events(), *taps_.back());
  }

  void keep_in_step(bool in_step) {
    if (in_step && !in_step_) catch_up();
    in_step_ = in_step;
  }

  void then(std::function<void()> task, std::size_t bytes) {
    relayed::Batch& open = conveyor_.open();
    open.tasks.push_back(std::move(task));
    open.bytes += bytes;
    add(relayed::Task{open.tasks.size() - 1}, 0);
  }

  void catch_up() {
    conveyor_.drain();
    play(conveyor_.open());
  }

 private:
  /// The machine's end, for one mesh.
  class Tap {
   public:
    Tap(Line& line, const Context& context) : line_(line), context_(context) {}

    template <class Event>
    void on(const Event& event) {
      add(event);
    }
    void on(const RoundBegan& event) {
      batch().names.emplace_back(event.name);
      add(relayed::Round{event, batch().names.size() - 1});
    }
    void on(const Dispatched& event) {
      add(relayed::Dispatch{event.flit, event.slot, event.credit});
    }
    void on(const WriteFlitTaken& event) { add(relayed::WriteFlit{event.flit, event.port}); }
    void on(const InstructionBegan& event) {
      add(relayed::Instruction{event.payload, event.origin, event.kind});
    }

    void on(const KernelStepBegan& event) {
      const Flow::File file = event.step.result.file;
      const bool has_changed =
          std::exchange(sets_registers_[event.node.packed()],
                        file == Flow::File::kScalar || file == Flow::File::kPredicate);
      if (has_changed) batch().registers.push_back({event.state.scalars, event.state.predicates});
      add(relayed::Step{event.step.origin, has_changed});
    }

    void on(const SweepComputed& event) {
      const bool is_suspect = may_spoil_terms(context_, event);
      if (is_suspect) {
        relayed::for_each_operand(context_.machine(), event.sweep, [&](Side side, int entry) {
          batch().operands.push_back((side == Side::kA ? event.a : event.b)[entry]);
          batch().bytes += sizeof(Entry);
        });
      }
      add(relayed::Gemm{event.origin, is_suspect});
    }

   private:
    relayed::Batch& batch() { return line_.conveyor_.open(); }

    template <class Record>
    void add(const Record& record) {
      line_.add(record, context_.mesh());
    }

    Line& line_;
    const Context& context_;
    std::array<bool, kMeshNodes> sets_registers_{};  ///< Each core's last step.
  };

  template <class Record>
  void add(const Record& record, int mesh) {
    relayed::Batch& open = conveyor_.open();
    open.records.emplace_back(record, mesh);
    if (in_step_) return play(open);
    if (open.records.size() >= relayed::kBatchRecords || open.bytes >= relayed::kBatchBytes)
      conveyor_.send();
  }

  void play(relayed::Batch& batch) {
    relayed::Echo::Cursor cursor{batch};
    for (const relayed::Record& record : batch.records) {
      relayed::Echo& echo = *echoes_[record.mesh];
      std::visit([&](const auto& what) { echo.send(what, cursor); }, record.what);
    }
    batch.bytes = 0;
    batch.records.clear();
    batch.tasks.clear();
    batch.names.clear();
    batch.registers.clear();
    batch.operands.clear();
  }

  std::vector<std::unique_ptr<Tap>> taps_;
  std::vector<std::unique_ptr<relayed::Echo>> echoes_;
  bool in_step_ = false;
  Conveyor<relayed::Batch> conveyor_{[this](relayed::Batch& batch) { play(batch); }};
};

bool CheckRelay::suits(const Capture& capture, const RunOptions& options) {
  if (options.timing != Timing::kFast || !options.hazards.check || options.timed_rounds ||
      !options.traces.empty() || options.observe || options.firmware.image ||
      options.stop_after_round || !options.resume.empty() || options.traps.any() ||
      options.shadow || !has_only_built_in_units(capture.machine))
    return false;
  std::size_t flits = 0;
  for (const Op& op : capture.ops) {
    const auto* round = std::get_if<Artifact>(&op);
    // Findings fold by their lines of assembly, which the host notes as it goes.
    if (round != nullptr && !round->file.empty()) return false;
    flits += round != nullptr ? round->slots.size() : 0;
  }
  return options.threads == 0 ? flits >= relayed::kLeastFlits && usable_cores() > 1
                              : options.threads > 1;
}

CheckRelay::CheckRelay() : line_(std::make_unique<Line>()) {}

CheckRelay::~CheckRelay() = default;

void CheckRelay::connect(const Context& machine, const Context& echo) {
  line_->connect(machine, echo);
}

void CheckRelay::expect(const Op& op) {
  // The checks ask the machine itself for its L2 windows, which only a control flit can move.
  const auto* round = std::get_if<Artifact>(&op);
  const auto is_raw = [](const Artifact::Slot& slot) {
    const FlitType type = Header::unpack(slot.header).type;
    return type != FlitType{} && type != FlitType::kInstruction;
  };
  line_->keep_in_step(std::holds_alternative<SetOp>(op) ||
                      (round != nullptr && std::ranges::any_of(round->slots, is_raw)));
}

void CheckRelay::then(std::function<void()> task, std::size_t bytes) {
  line_->then(std::move(task), bytes);
}

void CheckRelay::catch_up() { line_->catch_up(); }

}  // namespace ktsim
