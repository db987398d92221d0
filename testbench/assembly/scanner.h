// One line of assembly, read from left to right, and errors that point into it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "isa/base/error.h"

namespace ktsim::assembly {

/// An error that already shows its line.
class PlacedError : public InputError {
 public:
  using InputError::InputError;
};

class Scanner {
 public:
  /// Both views must outlive it.
  Scanner(std::string_view file, int number, std::string_view text)
      : file_(file), number_(number), text_(text) {}

  [[nodiscard]] int line() const { return number_; }
  [[nodiscard]] std::size_t length() const { return text_.size(); }
  /// Of the next token.
  std::size_t column();
  void rewind(std::size_t column) { at_ = column; }
  /// A `#` starts a comment.
  bool done() { return peek() == '\0'; }
  char peek();

  /// Each of these takes the next token if it is of its kind.
  bool take(std::string_view symbol);
  bool take_word(std::string_view word);
  std::optional<std::string_view> name();
  /// A name and the `=` after it.
  std::optional<std::string_view> key();
  std::optional<std::string> quoted();
  /// Letters, digits and what else a number can have.
  std::string_view numeral();
  /// All up to the next space, or a quoted text.
  std::string raw();

  void expect(std::string_view symbol);
  std::string_view expect_name(std::string_view what);
  void expect_end();

  [[noreturn]] void fail(std::string_view cause);
  [[noreturn]] void fail(std::size_t column, std::string_view cause) const;
  /// Says that `name`, at `column`, is none of `known`, and which of them is nearest.
  [[noreturn]] void fail_unknown(std::size_t column, std::string_view what, std::string_view name,
                                 std::span<const std::string> known) const;

  /// Calls `action`, and points at `column` if it throws `InputError`.
  template <class Action>
  auto blaming(std::size_t column, const Action& action) const {
    try {
      return action();
    } catch (const PlacedError&) {
      throw;
    } catch (const InputError& error) {
      fail(column, error.what());
    }
  }

 private:
  std::string_view file_;
  int number_;
  std::string_view text_;
  std::size_t at_ = 0;
};

/// The inverse of `Scanner::quoted`.
std::string quote(std::string_view text);

}  // namespace ktsim::assembly
