// Named signals, and the changes of their values, which come out in the order of their cycles.
#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <string>
#include <vector>

#include "isa/base/cycle.h"

namespace ktsim {

/// An index into a schedule's signals. One that a filter has left out takes changes and drops them.
enum class SignalId : std::int32_t { kNone = -1 };

struct SignalSpec {
  struct Name {
    std::string scope;  ///< Modules below the accelerator, joined by dots. Empty for the top.
    std::string name;
  };
  static constexpr int kText = 0;

  std::vector<Name> names;  ///< A link has one at each end.
  int bits = 1;             ///< Or `kText`.
  int low_bit = 0;
  int mesh = 0;

  /// Text, and anything over 64 bits, is held as a string: the latter as binary digits.
  [[nodiscard]] bool is_number() const { return bits != kText && bits <= 64; }
};

class SignalSchedule {
 public:
  struct Value {
    std::uint64_t number = 0;
    std::string text;

    friend bool operator==(const Value&, const Value&) = default;
  };

  /// The signals that are declared from now on are those of this mesh.
  void enter_mesh(int mesh) { mesh_ = mesh; }
  SignalId declare(SignalSpec spec);
  void add_name(SignalId signal, SignalSpec::Name name) {
    specs_[static_cast<std::size_t>(signal)].names.push_back(std::move(name));
  }
  [[nodiscard]] const std::vector<SignalSpec>& specs() const { return specs_; }

  void set(SignalId signal, Cycle cycle, std::uint64_t number) {
    push({cycle, 0, signal, Kind::kSet, number});
  }
  void set(SignalId signal, Cycle cycle, std::string text);
  /// A signal of one bit is high while its sum is not zero, so spells may overlap or touch.
  void add(SignalId signal, Cycle cycle, int change) {
    push({cycle, 0, signal, Kind::kAdd, static_cast<std::uint64_t>(change)});
  }
  void pulse(SignalId signal, Cycle cycle) {
    add(signal, cycle, 1);
    add(signal, cycle + 1, -1);
  }
  /// For a signal whose changes need no ordering.
  void set_now(SignalId signal, std::uint64_t number);
  /// `notify` hears of each change that is now the first to come.
  void on_sooner(std::function<void(Cycle)> notify) { on_sooner_ = std::move(notify); }

  [[nodiscard]] Cycle next_change() const {
    return changes_.empty() ? kNever : changes_.top().cycle;
  }
  void apply_through(Cycle cycle);

  /// Calls `visit(index, value)` for each signal that differs from when this was last called. The
  /// first call gives them all.
  template <class Visit>
  void for_each_changed(Visit visit) {
    for (const std::size_t index : touched_) {
      State& state = states_[index];
      state.touched = false;
      Value now = state.value;
      if (specs_[index].bits == 1) now.number = now.number != 0 ? 1 : 0;
      if (state.was_shown && now == state.shown) continue;
      state.was_shown = true;
      state.shown = std::move(now);
      visit(index, state.shown);
    }
    touched_.clear();
  }

 private:
  enum class Kind : std::uint8_t { kSet, kAdd, kText };
  struct Change {
    Cycle cycle;
    std::uint64_t order;
    SignalId signal;
    Kind kind;
    std::uint64_t number;  ///< For text, its place in `texts_`.

    friend bool operator>(const Change& one, const Change& other) {
      return one.cycle != other.cycle ? one.cycle > other.cycle : one.order > other.order;
    }
  };
  struct State {
    Value value;
    Value shown;
    bool touched = true;
    bool was_shown = false;
  };

  void push(Change change);
  /// The signal's value, for changing.
  Value& touch(SignalId signal);

  std::vector<SignalSpec> specs_;
  std::vector<State> states_;
  std::vector<std::size_t> touched_;
  std::priority_queue<Change, std::vector<Change>, std::greater<>> changes_;
  int mesh_ = 0;
  std::uint64_t pushed_ = 0;
  std::vector<std::string> texts_;
  std::vector<std::size_t> free_texts_;
  std::function<void(Cycle)> on_sooner_;
};

}  // namespace ktsim
