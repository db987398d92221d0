// Reads `$scope`, `$upscope`, `$var`, and changes of bits and vectors.
#include "testbench/cosim/dump_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "isa/base/lines.h"
#include "testbench/io/text.h"

namespace ktsim {

void DumpReader::read(std::string_view lines, Cycle cycle) {
  while (!lines.empty()) {
    const std::string_view line = trim(take_line(lines));
    if (line.starts_with('$')) declare(line);
    if (line.empty() || std::string_view("b01xz").find(line[0]) == std::string_view::npos) continue;
    const bool is_vector = line[0] == 'b';
    const std::size_t split = is_vector ? std::min(line.find(' '), line.size()) : 1;
    const auto signal = signals_.find(std::string(trim(line.substr(split))));
    if (signal == signals_.end()) continue;
    context_.emit(SignalChanged{cycle, unit_, signal->second,
                                line.substr(0, split).substr(is_vector ? 1 : 0)});
  }
}

void DumpReader::declare(std::string_view line) {
  std::istringstream words{std::string(line)};
  std::string command;
  std::string type;
  words >> command >> type;
  if (command == "$scope") words >> scopes_.emplace_back();
  if (command == "$upscope" && !scopes_.empty()) scopes_.pop_back();
  int bits = 0;
  std::string code;
  std::string name;
  std::string range;
  if (command != "$var" || !(words >> bits >> code >> name >> range) || bits < 1) return;
  if (type.starts_with("real") || name == "clk" || name == "clk2x") return;
  const std::string_view low = std::string_view(range).substr(range.find(':') + 1);
  // The outermost scope is the simulator's own.
  const std::string scope =
      fmt::format("{}", fmt::join(std::span(scopes_).subspan(scopes_.empty() ? 0 : 1), "."));
  context_.emit(SignalDeclared{unit_, signals_.try_emplace(code, signals_.size()).first->second,
                               scope, name, bits,
                               to_number<int>(low.substr(0, low.find(']'))).value_or(0)});
}

}  // namespace ktsim
