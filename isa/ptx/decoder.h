// One statement as the definition of an instruction sees it: its modifiers and its operands.
#pragma once

#include <initializer_list>
#include <span>

#include "isa/ptx/kernel.h"
#include "isa/ptx/syntax.h"

namespace ktsim::ptx {

class Frames;

/// `[base+offset]`. `Warp::access_at` works it out.
struct AddressOperand {
  Space space{};
  Row base{};
  std::uint64_t offset = 0;
  std::uint64_t mask = ~std::uint64_t{0};  ///< Less for a 32-bit register.
};

/// A definition takes the modifiers and the operands that it knows. Any that is left over makes the
/// statement unsupported, so nothing is ever ignored. Every failure is an `InputError`.
class Decoder {
 public:
  Decoder(Frames& frames, const syntax::Statement& source, Statement& statement);

  /// Looks the opcode up, and has its definition make the statement's action.
  void decode();

  [[nodiscard]] const std::string& opcode() const { return statement_.opcode; }
  [[nodiscard]] Statement& statement() { return statement_; }
  [[nodiscard]] Frames& frames() { return frames_; }
  [[noreturn]] void fail(std::string_view cause) const;

  // Modifiers, without their dots.
  bool take(std::string_view modifier);
  /// Takes the leftmost modifier that is among `names`, and gives its index there.
  std::optional<int> take_one_of(std::initializer_list<std::string_view> names);
  /// The same, but one must be there.
  int require_one_of(std::initializer_list<std::string_view> names);
  /// The leftmost type that has not been taken.
  std::optional<Type> take_type();
  Type type();
  /// Generic unless one is named.
  Space space();
  /// 1 unless there is a `.v2`, `.v4` or `.v8`.
  int vector_size();
  /// Takes what concerns caches, which changes nothing here, and notes how the access is ordered.
  void take_memory_hints();

  // Operands, by position. For the rest of an operand such as `[image, {x, y}]` there is `term`.
  [[nodiscard]] std::size_t operands() const { return source_.operands.size(); }
  const syntax::Term& term(std::size_t index);
  /// A register, a special register, a literal as this type, or a variable's address.
  Row source(std::size_t index, Type type) { return source(term(index), type); }
  Row source(const syntax::Term& term, Type type);
  /// A register, or `_`. Of `d|p` it gives `d`.
  Row target(std::size_t index) { return target(term(index)); }
  Row target(const syntax::Term& term);
  /// The `p` of `d|p`.
  std::optional<Row> second_target(std::size_t index);
  /// `{a, b}`, a vector register, or a lone operand. A `count` of 0 takes any number.
  std::vector<Row> sources(std::size_t index, Type type, std::size_t count = 0) {
    return sources(term(index), type, count);
  }
  std::vector<Row> sources(const syntax::Term& term, Type type, std::size_t count = 0);
  std::vector<Row> targets(std::size_t index, std::size_t count = 0) {
    return targets(term(index), count);
  }
  std::vector<Row> targets(const syntax::Term& term, std::size_t count = 0);
  /// As it is declared, if the operand is a register.
  Type type_of(std::size_t index);
  Condition condition(std::size_t index) { return condition(term(index)); }
  std::uint64_t integer(std::size_t index);
  /// `bytes` is the least that one lane may move.
  AddressOperand address(std::size_t index, Space space, int bytes);

  Row constant(std::uint64_t value);
  /// The carry flag of `.cc`, in bit 0.
  Row carry();
  /// Has the lanes that this mask names wait for each other, as `.sync` asks.
  Row members(std::size_t index) { return *(statement_.members = source(index, kB32)); }
  void needs_whole_warp() { statement_.members = constant(kWholeWarp); }

  [[nodiscard]] std::size_t scope() const { return source_.scope; }

 private:
  Condition condition(const syntax::Term& term);
  std::vector<syntax::Term> elements(const syntax::Term& term, std::size_t count);

  Frames& frames_;
  const syntax::Statement& source_;
  Statement& statement_;
  std::vector<std::string> modifiers_;
  std::vector<bool> used_;
  bool has_address_ = false;
  /// An operand `base+offset`, which is worked out first.
  struct Sum {
    Row row, base, offset;
  };
  std::vector<Sum> sums_;
};

}  // namespace ktsim::ptx
