// Thirty-two threads that run their statements together, as instructions and hooks see them.
#pragma once

#include <memory>

#include "isa/ptx/decoder.h"
#include "isa/ptx/launch.h"
#include "isa/ptx/shared_memory.h"

namespace ktsim::ptx {

/// The byte of memory that a byte of a register was loaded from. A load sets it, `mov` carries it
/// along, and any other write clears it.
struct Source {
  int line = 0;  ///< Of the load; 0 if there is none.
  Space space{};
  std::uint64_t address = 0;
};

/// What some lanes each do to `bytes` bytes, at an address that is a multiple of that.
struct Access {
  enum class Kind : std::uint8_t { kLoad, kStore, kAtomic };

  Kind kind{};
  Space space{};
  int bytes = 0;
  LaneSet lanes = 0;
  Strength strength{};
  bool is_in_flight = false;   ///< An asynchronous copy.
  bool is_of_barrier = false;  ///< An `mbarrier` orders threads by rules of its own.
  const Stored* stored = nullptr;
  Lanes addresses;
};
using Pointers = std::array<std::byte*, kWarpSize>;

class Warp {
 public:
  Warp(Block& block, int index) : block_(block), index_(index) {}

  // For hooks and replacements. A register is one of the running function, named as in `%r12`;
  // `InputError` is thrown if it uses none of that name.
  [[nodiscard]] Block& block() const { return block_; }
  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] LaneSet active() const { return active_; }
  [[nodiscard]] const Function& function() const { return *frame_->function; }
  [[nodiscard]] const Function::Register& register_named(std::string_view name) const;
  /// Cut to the register's width.
  [[nodiscard]] Lanes read(std::string_view name) const;
  /// Into the active lanes.
  void write(std::string_view name, const Lanes& values);
  /// Of each byte, the lowest first. Throws `InputError` unless the run tracks provenance.
  [[nodiscard]] std::vector<Source> provenance(std::string_view name, int lane) const;

  // For the definitions of instructions. Internal, like all that follows.
  Lanes& operator[](Row row) { return rows_[static_cast<std::size_t>(row)]; }
  /// The lanes in which it is true, active or not.
  LaneSet holds(Condition condition);
  /// The lanes that take part in the running shuffle, vote, match or reduction, and what they show
  /// to each other. Some may do so from another statement of the same kind.
  struct Offers {
    LaneSet lanes = 0;
    Lanes values{};
  };
  Offers offers();
  [[nodiscard]] const Statement& statement() const { return *statement_; }
  [[nodiscard]] std::uint32_t thread(int lane) const { return index_ * kWarpSize + lane; }
  /// The threads that have not ended.
  [[nodiscard]] LaneSet live() const { return live_; }
  [[nodiscard]] std::int64_t statements_run() const { return statements_run_; }
  [[nodiscard]] const Options& options() const;
  [[nodiscard]] const Launch& launch() const;

  /// For the active lanes.
  Access access_at(const AddressOperand& address, Access::Kind kind, int bytes);
  /// Checks an access, counts its bank conflicts and races, and says where each lane's bytes are.
  Pointers reach(const Access& access);
  /// Reaches them, and has `stored` fill them.
  void store(Access access, const Stored& stored);
  /// The same as `reach` for any global bytes, aligned or not, on behalf of one lane.
  std::byte* reach_global(int lane, std::uint64_t address, std::uint64_t size, bool writes);
  /// The same for any shared bytes. A write stays in flight.
  std::byte* reach_bulk(int lane, std::uint64_t address, std::uint32_t size, bool writes);
  /// Up to 8 bytes at a generic address.
  std::uint64_t load(int lane, std::uint64_t address, int bytes);
  /// The first 8 bytes of an argument or a result of a function that ktsim stands in for.
  std::uint64_t get(const Slot& slot, int lane);
  void set(const Slot& slot, int lane, std::uint64_t value);
  /// Where a lane's local memory ends. `alloca` moves that, within the running function.
  [[nodiscard]] std::uint64_t stack_top(int lane) const { return locals_[lane].bytes.size(); }
  void set_stack_top(int lane, std::uint64_t top);
  /// Counts a finding at this statement that lets the run go on.
  void note(Finding::Kind kind, int lane, const std::function<std::string()>& message) const;
  /// Ends the run with a finding at this statement.
  [[noreturn]] void fail(Finding::Kind kind, int lane, std::string message) const;

  [[nodiscard]] bool tracks_provenance() const { return !frame_->sources.empty(); }
  /// These two are for statements that set or carry provenance, once they have written `row`.
  void note_load(Row row, int lane, Space space, std::uint64_t address, int bytes, int to_byte = 0);
  void note_move(Row to, int to_byte, Row from, int from_byte, int bytes);

  /// For a shuffle that `follows_unset`: each active lane has taken `source` from another.
  void shuffle_unset(Row target, Row source, const std::array<int, kWarpSize>& from);

  // Control flow, which takes effect once the statement is over. It must end its block.
  void branch(LaneSet lanes, std::size_t statement);
  void call(LaneSet lanes, std::uint64_t callee, const std::vector<Slot>& arguments,
            const std::vector<Slot>& results);
  void leave_function();
  void end_threads();
  struct Arrival {
    int barrier = 0;
    std::uint32_t threads = 0;  ///< 0 for the whole block.
    bool waits = true;
    /// Given the threads that came and those of them whose predicate held, gives `result`.
    std::uint64_t (*reduce)(std::uint32_t, std::uint32_t) = nullptr;
    LaneSet votes = 0;
    Row result{};
  };
  void arrive(const Arrival& arrival);

  // For the block.
  void start();
  /// Runs until every lane has ended or has to wait. False if none could run.
  bool run();
  /// Where all its live lanes wait, if they do so at one barrier.
  [[nodiscard]] std::optional<Arrival> arrival() const;
  void release(std::uint32_t threads, std::uint32_t votes);
  /// Has the lanes that wait at a replaced statement go on from `statement`. It makes them active.
  void skip_to(std::size_t statement);
  [[noreturn]] void report_deadlock();
  [[noreturn]] void report_endless_wait() const;

 private:
  /// Where a register's value comes from one that nothing has set.
  struct Unset {
    LaneSet lanes = 0;
    LaneSet surely =
        0;  ///< Those in which no mask or comparison may have dropped the unknown bits.
    Row origin{};
    int line = 0;  ///< Of the first statement that computed with it, if any has.
  };

  struct Frame {
    const Function* function = nullptr;
    std::vector<Lanes> rows;
    std::vector<std::array<Source, 8>> sources;  ///< By row and lane.
    std::vector<Unset> unset;  ///< By row. Empty if every read of the function follows a write.
    std::uint64_t local_start = 0;
    std::array<std::uint32_t, kWarpSize> caller_tops{};
    std::size_t depth = 0;
    std::size_t stacked_rows = 0;  ///< Its own and its callers'.
    std::shared_ptr<Frame> caller;
    std::size_t call = 0;
    const std::vector<Slot>* results = nullptr;
  };

  /// Lanes that are at the same place.
  struct Path {
    enum class State : std::uint8_t { kReady, kYielded, kGathering, kAtBarrier };

    LaneSet lanes = 0;
    std::shared_ptr<Frame> frame;
    std::size_t next = 0;
    int rank = 0;
    State state = State::kReady;
    int polls = 0;
    Arrival arrival{};
    std::shared_ptr<const Offers> offers{};  ///< Once it has met its members on other paths.

    [[nodiscard]] const Statement& statement() const { return frame->function->statements[next]; }
  };

  struct LocalMemory {
    std::vector<std::byte> bytes;
    std::vector<bool> is_written;

    void resize(std::uint64_t size) {
      bytes.resize(size);
      is_written.resize(size);
    }
  };

  // warp_control.cpp
  bool pick();
  bool wake();
  bool meet(const Path& first);
  Offers offers_at(const Statement& statement);
  void select(const Path& path);
  void run_path();
  /// The live lanes that the active ones name as members.
  LaneSet members_of(const Statement& statement);
  void run_watched(const Statement& statement);
  /// Takes lanes off the running path, and returns a path of their own.
  Path& split(LaneSet lanes);
  static void move(Path& path, std::size_t next);

  // warp_frames.cpp
  std::shared_ptr<Frame> new_frame(const Function& function, const std::shared_ptr<Frame>& caller,
                                   LaneSet lanes);
  void pass(LaneSet lanes, Frame& from, const std::vector<Slot>& sources, Frame& to,
            const std::vector<Slot>& targets);
  std::array<Source, 8>& sources_of(Row row, int lane) const;

  // warp_memory.cpp
  void reach_shared(const Access& access, LaneSet lanes, Pointers& pointers);
  void touch_shared(const Access& access, LaneSet lanes,
                    const std::array<std::uint32_t, kWarpSize>& addresses);
  [[noreturn]] void fail_in_shared(int lane, std::uint64_t address, const Access& access) const;
  void order(const Access& access, LaneSet shared);
  std::byte* reach_local(int lane, std::uint64_t address, const Access& access);

  // unset_registers.cpp
  void follow_unset(const Statement& statement);
  void note_unset(Row row, LaneSet lanes, LaneSet errors, std::string_view verb) const;
  void set_unset(Row row, Unset unset);
  void check_stored(const Statement& statement);

  Block& block_;
  int index_;
  LaneSet live_ = 0;
  std::vector<Path> paths_;  ///< All but the one that is running.
  Path path_;
  std::array<LocalMemory, kWarpSize> locals_;
  std::int64_t statements_run_ = 0;

  // The statement that is running.
  const Statement* statement_ = nullptr;
  Frame* frame_ = nullptr;
  Lanes* rows_ = nullptr;
  LaneSet active_ = 0;
  bool has_noted_sources_ = false;
};

}  // namespace ktsim::ptx
