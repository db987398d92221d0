// No semicolon ends these directives, so a name is theirs only after a comma.
#include "isa/ptx/source_places.h"

#include <charconv>

namespace ktsim::ptx::syntax {
namespace {

/// Those that are missing are zero.
std::array<std::uint32_t, 3> read_numbers(Lexer& lexer) {
  std::array<std::uint32_t, 3> numbers{};
  for (std::size_t index = 0; lexer.at_number(); ++index) {
    const std::string_view digits = lexer.next();
    if (index < numbers.size())
      std::from_chars(digits.data(), digits.data() + digits.size(), numbers[index]);
  }
  return numbers;
}

}  // namespace

void SourcePlaces::read_file(Lexer& lexer, Module& module) {
  std::string& name = module.source_files[read_numbers(lexer).front()];
  // LLVM puts a directory first. A time and a size may follow.
  for (name.clear(); lexer.peek().starts_with('"'); lexer.next()) {
    const std::string_view part = lexer.peek().substr(1, lexer.peek().size() - 2);
    if (part.starts_with('/')) name.clear();
    if (!name.empty()) name += '/';
    for (std::size_t at = 0; at < part.size(); at += part.substr(at, 2) == R"(\\)" ? 2 : 1)
      name += part[at];
  }
  while (lexer.take(",")) read_numbers(lexer);
}

void SourcePlaces::read_place(Lexer& lexer) {
  const Position own = read_numbers(lexer);
  place_ = {{own[0], own[1]}, {own[0], own[1]}};
  while (lexer.take(",")) {
    if (lexer.take("function_name")) {
      lexer.next();
      if (lexer.take("+")) lexer.next();
    } else if (lexer.take("inlined_at")) {
      const Position call = read_numbers(lexer);
      place_.outermost =
          outermost_.try_emplace(call, SourcePlace::Line{call[0], call[1]}).first->second;
    }
  }
  outermost_[own] = place_.outermost;
}

}  // namespace ktsim::ptx::syntax
