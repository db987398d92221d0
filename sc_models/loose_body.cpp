// The loosely timed accelerator: the timed dispatch agent in front of the fast engine.
//
// An instruction takes effect in the cycle of its dispatch, and the signals that follow from it
// arrive when the estimate says. Whichever thread needs a later state, an initiator's or the
// module's own, evaluates the cycles up to there.
#include <map>

#include "isa/base/archive.h"
#include "isa/fast/fast_mesh.h"
#include "isa/numerics/standard_rounding.h"
#include "sc_models/accelerator_body.h"
#include "sc_models/clock.h"
#include "sc_models/core/dispatch_timing.h"
#include "sc_models/core/estimate.h"
#include "sc_models/direct_memory.h"
#include "sc_models/escaped_exception.h"

namespace ktsim {
namespace {

/// During a dispatch the thread wakes this often. No signal is back sooner, so none comes late.
constexpr Cycles kBatchCycles = 16;

class LooseBody final : public sc_core::sc_module,
                        public AcceleratorBody,
                        private Wire,
                        private Memory,
                        private FastMesh::Listener {
 public:
  LooseBody(const sc_core::sc_module_name& name, const Context& context, StatusLines& status)
      : sc_core::sc_module(name),
        status_(status),
        clock_(context, Domain::kAgent),
        estimate_(Estimate::attach(context, turn_->cycle)),
        dispatch_(context, *this, Timing::kFast),
        mesh_(context, *this, this) {
    SC_THREAD(keep_up);
    set_stack_size(kEngineStackBytes);
    SC_METHOD(announce_due);
    sensitive << news_due_;
    dont_initialize();
  }
  ~LooseBody() override { estimate_->detach(); }

  [[nodiscard]] bool runs_ahead() const override { return true; }

  std::uint64_t read(Register offset, const sc_core::sc_time& delay) override {
    const Cycle cycle = clock_.after(delay);
    std::uint64_t value = 0;
    run_to(cycle, [&] {
      value = is_auxiliary_status(offset) ? status(offset, cycle)
                                          : dispatch_.read(offset, cycle, cycle);
    });
    return value;
  }

  void write(Register offset, std::uint64_t value, const sc_core::sc_time& delay) override {
    const Cycle cycle = clock_.after(delay);
    if (is_command(offset)) return run_to(cycle, [&] { command(offset, value, cycle); });
    dispatch_.write(offset, value, cycle);
    // Nothing can tell when a slot has been staged until a later write uses it.
    if (offset < Register::kStaging) expect(cycle + 1, std::nullopt);
  }

  std::uint64_t peek(Register offset) override {
    return is_auxiliary_status(offset) ? status(offset, clock_.now())
                                       : dispatch_.state().read(offset);
  }
  [[nodiscard]] bool is_in_reset() const override {
    return AcceleratorBody::is_in_reset() || turn_->abandoned;
  }

  DramSocket& dram_reads() override { return reads_.socket; }
  DramSocket& dram_writes() override { return writes_.socket; }
  void join(AcceleratorBody& above) override {
    above_ = &static_cast<LooseBody&>(above);
    mesh_.join(above_->mesh_);
    for (LooseBody* body = above_; body != nullptr; body = body->above_) {
      body->turn_ = turn_;
      body->estimate_->follow(turn_->cycle);
    }
  }

  AliasedMemory& staging_store() override { return *mesh_.agent().memories().back(); }
  [[nodiscard]] bool memory_busy() const override { return !at_rest(); }
  [[nodiscard]] bool at_rest() const override {
    return turn_->holder == nullptr && !is_known(next_wake());
  }
  [[nodiscard]] std::vector<Blockage> blockages() const override {
    std::vector<Blockage> all = mesh_.blockages();
    if (const auto blockage = dispatch_.state().blockage()) all.push_back(*blockage);
    return all;
  }
  [[nodiscard]] L2Window l2_window(NodeId unit) const override {
    return mesh_.unit(unit).l2_window();
  }
  UnitView view(NodeId unit) override { return mesh_.unit(unit).view(); }
  bool is_idle() override { return at_rest() && blockages().empty() && mesh_.is_idle(); }
  void persist(Archive& archive) override { archive(dispatch_, mesh_); }
  void drop_estimate() override { estimate_->detach(); }

 private:
  SC_HAS_PROCESS(LooseBody);

  /// Memory may wait while the engine runs, and joined meshes run one another's units. So threads
  /// take turns at all of them together.
  struct Turn {
    const LooseBody* holder = nullptr;
    bool is_wanted = false;
    sc_core::sc_event freed;
    Cycle cycle;            ///< That the engine is at,
    sc_core::sc_time time;  ///< and when that starts.
    bool abandoned = false;
    std::vector<LooseBody*> to_reset;
  };
  /// Leaves the engine when a reset has come while memory waited.
  struct Abandoned {};
  struct News {
    bool changed;
    bool interrupt;
  };

  /// Evaluates the cycles before `end`, and then calls `then`.
  template <class Action>
  void run_to(Cycle end, Action then) {
    while (turn_->holder != nullptr) {
      turn_->is_wanted = true;
      wait(turn_->freed);
    }
    turn_->holder = this;
    try {
      const StandardRounding rounding;
      evaluate_before(end);
      then();
    } catch (const Abandoned&) {
    } catch (...) {
      end_turn();
      throw;
    }
    end_turn();
  }

  void end_turn() {
    turn_->holder = nullptr;
    turn_->abandoned = false;
    for (LooseBody* body : std::exchange(turn_->to_reset, {})) body->reset();
    if (std::exchange(turn_->is_wanted, false)) turn_->freed.notify(sc_core::SC_ZERO_TIME);
    schedule();
  }

  void evaluate_before(Cycle end) {
    for (Cycle cycle; (cycle = std::min(dispatch_.next_wake() - 1, next_arrival())) < end;) {
      for (; next_arrival() <= cycle; arrivals_.erase(arrivals_.begin())) {
        if (const auto& flit = arrivals_.begin()->second) dispatch_.offer(0, *flit, cycle);
      }
      const std::uint64_t changes = dispatch_.changes();
      evaluated_ = cycle;
      dispatch_.advance(cycle + 1);
      const News news{changes != dispatch_.changes(), dispatch_.state().interrupts()};
      if (news.changed || news.interrupt != told_level_) tell(cycle + 1, news);
    }
  }

  void command(Register offset, std::uint64_t value, Cycle cycle) {
    if (is_mover_command(offset) && cycle < move_ends_)
      mesh_.agent().mover().refuse_while_busy(offset);
    set_time(cycle);
    mesh_.agent().command(offset, value);
  }

  std::uint64_t status(Register offset, Cycle cycle) {
    const std::uint64_t value = mesh_.agent().status(offset);
    if (offset != Register::kMoverStatus || move_ends_ <= cycle) return value;
    auto status = decode_register<MoverStatus>(value);
    status.busy = true;
    if (status.fault == MoverFault::kNone) --status.moves;
    return encode(status).limbs[0];
  }

  void set_time(Cycle cycle) {
    turn_->cycle = cycle;
    turn_->time = sc_core::sc_time_stamp() + clock_.until(cycle);
  }

  Cycle send(const Flit& flit, Cycle cycle) override {
    set_time(cycle);
    mesh_.dispatch(flit);
    return cycle;
  }
  void take(Cycle /*cycle*/) override {}

  void receive(const Flit& flit) override {
    expect(estimate_->arrival_from(flit.header.src), flit);
  }
  void raise(Interrupt cause) override {
    if (cause == kMoveEnded) move_ends_ = estimate_->end_of_move(mesh_.agent().mover().control());
    const Cycle cycle = std::max(cause == kMoveEnded ? move_ends_ : turn_->cycle, evaluated_ + 1);
    dispatch_.raise(cause, cycle);
    expect(cycle, std::nullopt);
  }

  void read(Address from, std::span<std::byte> out) const override { access(reads_, from, out); }
  void write(Address to, std::span<const std::byte> bytes) override {
    access(writes_, to, {const_cast<std::byte*>(bytes.data()), bytes.size()});
  }
  void access(DirectMemory& memory, Address address, std::span<std::byte> bytes) const {
    memory.access(address, bytes, turn_->time);
    if (turn_->abandoned) throw Abandoned();
  }

  /// Without a flit it is only a cycle that has to be evaluated on time.
  void expect(Cycle cycle, const std::optional<Flit>& flit) {
    arrivals_.emplace(std::max(cycle, evaluated_ + 1), flit);
    if (turn_->holder != this) schedule();
  }
  [[nodiscard]] Cycle next_arrival() const {
    return arrivals_.empty() ? kNever : arrivals_.begin()->first;
  }
  [[nodiscard]] Cycle next_wake() const {
    const bool dispatches = dispatch_.state().can_dispatch();
    return std::min(next_arrival() + 1, dispatches ? evaluated_ + kBatchCycles : kNever);
  }
  void schedule() {
    if (const Cycle next = next_wake(); is_known(next) && next != wake_) {
      due_.cancel();
      due_.notify(clock_.until(wake_ = next));
    }
  }

  void keep_up() {
    for (;;) {
      wait(due_);
      wake_ = kNever;
      keeping_exception([this] { run_to(clock_.now(), [] {}); });
    }
  }

  void tell(Cycle cycle, News news) {
    told_level_ = news.interrupt;
    if (news_.empty() && cycle <= clock_.now()) return announce(news);
    news_.emplace(cycle, news);
    news_due_.notify(clock_.until(cycle));
  }
  void announce(News news) {
    status_.set_interrupt(news.interrupt);
    if (news.changed) status_.changed.notify(sc_core::SC_ZERO_TIME);
  }
  void announce_due() {
    for (; !news_.empty() && news_.begin()->first <= clock_.now(); news_.erase(news_.begin()))
      announce(news_.begin()->second);
    if (!news_.empty()) news_due_.notify(clock_.until(news_.begin()->first));
  }

  void reset() override {
    news_.clear();
    told_level_ = false;
    if (turn_->holder != nullptr) {
      turn_->abandoned = true;
      turn_->to_reset.push_back(this);
      return;
    }
    arrivals_.clear();
    move_ends_ = kLongAgo;
    dispatch_.reset();
    mesh_.reset();
    estimate_->reset();
  }

  StatusLines& status_;
  Clock clock_;
  mutable DirectMemory reads_{"dram_reads", tlm::TLM_READ_COMMAND};
  DirectMemory writes_{"dram_writes", tlm::TLM_WRITE_COMMAND};
  std::shared_ptr<Turn> turn_ = std::make_shared<Turn>();
  std::shared_ptr<Estimate> estimate_;
  DispatchTiming dispatch_;
  FastMesh mesh_;
  LooseBody* above_ = nullptr;
  std::multimap<Cycle, std::optional<Flit>> arrivals_;
  Cycle evaluated_ = kLongAgo;
  Cycle move_ends_ = kLongAgo;
  Cycle wake_ = kNever;
  sc_core::sc_event due_;
  /// What the platform is told when the kernel gets there.
  std::multimap<Cycle, News> news_;
  bool told_level_ = false;
  sc_core::sc_event news_due_;
};

}  // namespace

std::unique_ptr<AcceleratorBody> make_loose_body(const Context& context, StatusLines& status) {
  return std::make_unique<LooseBody>("engine", context, status);
}

}  // namespace ktsim
