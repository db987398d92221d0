// Quotes words for the shell.
#include "testbench/sweep/command_line.h"

#include <algorithm>
#include <string_view>

namespace ktsim {
namespace {

bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         std::string_view("_-+=.,:/").find(c) != std::string_view::npos;
}

std::string shell_word(const std::string& word) {
  // zsh expands a leading `=`.
  if (!word.empty() && word.front() != '=' && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char each : word) text += each == '\'' ? "'\\''" : std::string(1, each);
  return text + "'";
}

}  // namespace

std::string command_line(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    line += shell_word(word);
  }
  return line;
}

}  // namespace ktsim
