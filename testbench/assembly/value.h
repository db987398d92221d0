// What an expression can be worth, and the names that stand for such things.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "testbench/assembly/tensor.h"

namespace ktsim::assembly {

/// `v`, `s`, `k` or `p` and a number, or `c` for the chain.
struct RegisterName {
  char file = 'v';
  int index = 0;
};

struct Kernel {
  struct Entry {
    std::uint32_t word = 0;
    int line = 0;
  };
  int start = 0;
  std::vector<Entry> words;
  std::map<std::string, int, std::less<>> labels;  ///< Their addresses.
};

struct Value;
using Tuple = std::vector<Value>;

/// The accessors throw `InputError`, which says what the value should have been.
struct Value {
  std::variant<std::int64_t, double, std::string, RegisterName, std::shared_ptr<const Tuple>,
               std::shared_ptr<const Tensor>, std::shared_ptr<const Kernel>>
      held;
  int depth = 0;  ///< Of lists within lists.

  static Value of(Tuple items);
  static Value of(NodeId node) {
    return of(Tuple{Value{std::int64_t{node.x}}, Value{std::int64_t{node.y}}});
  }

  /// Null unless it is a `Tuple`, a `Tensor` or a `Kernel`, whichever is asked for.
  template <class Shared>
  [[nodiscard]] std::shared_ptr<const Shared> shared() const {
    const auto* pointer = std::get_if<std::shared_ptr<const Shared>>(&held);
    return pointer != nullptr ? *pointer : nullptr;
  }
  [[nodiscard]] bool is_real() const { return std::holds_alternative<double>(held); }

  /// A tensor or a kernel counts as its address.
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] double real() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] const Tuple& tuple() const;
  [[nodiscard]] const Tuple& pair() const;
  [[nodiscard]] NodeId node() const;
};

/// A block's names hide those outside it, and end with it.
class Symbols {
 public:
  void open() { scopes_.emplace_back(); }
  void close() { scopes_.pop_back(); }
  [[nodiscard]] bool is_outermost() const { return scopes_.size() == 1; }

  /// Throws `InputError` if this block has the name already.
  void define(std::string_view name, Value value);
  [[nodiscard]] const Value* find(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::vector<std::map<std::string, Value, std::less<>>> scopes_{1};
};

}  // namespace ktsim::assembly
