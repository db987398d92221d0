// Feeds JSON text to a parser, with each unsigned integer cut down to one digit.
#pragma once

#include <cstddef>
#include <iterator>
#include <string_view>

namespace ktsim {

/// Nine tenths of a capture is the digits of flits. nlohmann's lexer would copy each digit twice,
/// then try the number as an integer and as a double, which takes a sixth of a fast replay's time.
/// So it is shown a stand-in, and its SAX handler takes the real digits from `integer`.
class IntegerLifter {
 public:
  /// Single pass, and to be read once a position, which is how the parser uses it.
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    IntegerLifter* source;

    char operator*() const { return source->next(); }
    Iterator& operator++() { return *this; }
    bool operator==(const Iterator& /*end*/) const { return source->at_ == source->text_.size(); }
  };

  explicit IntegerLifter(std::string_view text) : text_(text) {}

  Iterator begin() { return {this}; }
  Iterator end() { return {this}; }

  /// The digits of the latest unsigned integer.
  [[nodiscard]] std::string_view integer() const { return integer_; }
  /// The text that the parser has read.
  [[nodiscard]] std::string_view consumed() const { return text_.substr(0, at_); }
  /// The whole of the word in which it has stopped, or which it has just passed.
  [[nodiscard]] std::string_view last_word() const {
    constexpr std::string_view kBreaks = " \t\r\n,:[]{}";
    const std::string_view rest = text_.substr(text_.substr(0, at_ - 1).find_last_of(kBreaks) + 1);
    return rest.substr(0, rest.find_first_of(kBreaks));
  }

 private:
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }

  char next() {
    const std::size_t start = at_++;
    const char c = text_[start];
    if (escaped_) {
      escaped_ = false;
    } else if (c == '"') {
      in_string_ = !in_string_;
    } else if (in_string_) {
      escaped_ = c == '\\';
    } else if (is_digit(c) && !continues_number(start)) {
      lift(start);
    }
    return c;
  }

  [[nodiscard]] bool continues_number(std::size_t at) const {
    const char c = at == 0 ? ' ' : text_[at - 1];
    return is_digit(c) || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E';
  }

  /// Floats and leading zeros are left as they are, for the parser to read or to refuse.
  void lift(std::size_t start) {
    std::size_t end = start + 1;
    if (text_[start] != '0') {
      while (end < text_.size() && is_digit(text_[end])) ++end;
    }
    const char after = end < text_.size() ? text_[end] : ' ';
    if (after == '.' || after == 'e' || after == 'E') return;
    integer_ = text_.substr(start, end - start);
    at_ = end;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::string_view integer_;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace ktsim
