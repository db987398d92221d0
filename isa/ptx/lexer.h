// The tokens of a PTX file.
#pragma once

#include <string>
#include <string_view>

namespace ktsim::ptx {

/// Throws `InputError`.
[[noreturn]] void refuse(std::string_view file, int line, std::string_view cause,
                         std::string_view statement = {});

/// A name keeps its dots, as in `ld.global.u32` and `%tid.x`. A directive ends at the next dot.
class Lexer {
 public:
  /// Both must outlive it.
  Lexer(std::string_view file, std::string_view text);

  /// Empty at the end of the text.
  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] bool at_name() const;
  [[nodiscard]] bool at_number() const;

  std::string_view next();
  bool take(std::string_view token);
  void expect(std::string_view token);
  std::string_view expect_name();
  /// The text from the token `first` up to the last one taken, on one line.
  [[nodiscard]] std::string text_from(std::string_view first) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void skip_space();

  std::string_view file_;
  std::string_view rest_;
  std::string_view token_;
  const char* taken_until_ = nullptr;
  int line_ = 1;
};

}  // namespace ktsim::ptx
