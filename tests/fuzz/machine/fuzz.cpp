// All that describes machines: machine files, maps, boards, and a sweep's axes and stored points.
#include <nlohmann/json.hpp>

#include "testbench/engine/host_bus.h"
#include "testbench/input/machine_file.h"
#include "testbench/io/text.h"
#include "testbench/sweep/grid.h"
#include "testbench/sweep/point.h"
#include "tests/fuzz/harness.h"

namespace ktsim::fuzz {
namespace {

void expect_to_load_back(const Machine& machine) {
  const std::string text = to_json(machine).dump();
  try {
    if (load_machine(scratch_file("again", text)) == machine) return;
  } catch (const InputError& error) {
    throw InternalError(error.what());
  }
  throw InternalError("a machine has changed: " + text);
}

/// An axis a line. Its values go the way of those of `--set`.
void try_axes(std::string_view text) {
  std::vector<Axis> axes;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    axes.push_back(Axis::parse(line));
    // Its value could name any file. The machine files' key `map` reads the same rows.
    if (same_name(axes.back().key, "map")) return;
  }
  const Grid grid(axes);
  expect_to_load_back(grid.machine(grid.size() - 1, {}));
}

}  // namespace

/// The first character says what the rest is.
void try_input(std::string_view input) {
  if (input.empty()) return;
  const std::string_view text = input.substr(1);
  switch (input.front()) {
    case 'a': try_axes(text); break;
    case 'p': point_from_text(text); break;
    case 'w': load_windows(scratch_file("board", text), {}); break;
    default: expect_to_load_back(load_machine(scratch_file("machine", text)));
  }
}

}  // namespace ktsim::fuzz
